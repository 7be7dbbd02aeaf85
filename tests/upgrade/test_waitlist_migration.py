"""The runs that 0.1 left waiting are on the waitlist before any duty has looked for them."""

from laneway_kit.database import Database
from laneway_queue.service import SERVICE
from tests.support import dumps
from tests.support.releases import STORED
from tests.support.waitlist import differences


async def test_every_ready_run_is_listed_and_a_full_or_paused_lane_is_closed(sql, postgres_url):
    await dumps.run("psql", "-Xq1", "-v", "ON_ERROR_STOP=1", "-f", STORED / "0.1.sql", postgres_url)
    async with Database.open(postgres_url) as database:
        await SERVICE.prepare_schema(database, migrate=True)

    assert await differences(sql) == []
    lanes = await sql.fetch("SELECT since IS NOT NULL FROM queue.waitlist WHERE level = 'lane'")
    assert {is_open for (is_open,) in lanes} == {True, False}
