"""The release's queue serves beside the working tree's, on one database, while runs wait."""

import pytest

from tests.operations.fleet import Fleet
from tests.operations.traffic import Traffic

pytestmark = [pytest.mark.real, pytest.mark.timeout(600)]


async def test_the_queue_is_upgraded_and_rolled_back_under_traffic(
    installed, postgres_url, sql, tmp_path
):
    async with Fleet(tmp_path / "fleet", database_url=postgres_url, migrate=True) as fleet:
        old = await fleet.start_other(installed / "laneway", "queue")
        await fleet.start("connector", "compiler")
        connections = [fleet.connect("worker") for _ in range(3)]
        traffic = await fleet.enter_async_context(
            Traffic(fleet.connect(), tmp_path, tolerates=True)
        )
        await traffic.serve(connections.pop())
        await traffic.start()
        await traffic.client.set_lane("main", concurrency=2)

        async def serve_from_both():
            """A new connection finds both replicas, so each gets messages and workers."""
            await traffic.serve(connections.pop())
            await traffic.flows()

        (new,) = await fleet.start("queue")
        await serve_from_both()
        await fleet.stop(old)
        await traffic.flows()
        await fleet.start_other(installed / "laneway", "queue")
        await serve_from_both()
        await fleet.stop(new)
        await traffic.finish()
        assert await sql.fetchval("SELECT count(DISTINCT share = '') FROM queue.runs") == 2
