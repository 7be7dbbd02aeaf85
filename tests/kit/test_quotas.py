"""One principal's flood meets a limit, and leaves the others alone."""

import asyncio
from functools import partial

import grpc
import pytest
from google.protobuf.wrappers_pb2 import StringValue

from laneway.errors import Overloaded
from laneway_kit import quotas
from tests.support.sample_service import call, endpoint
from tests.support.waiting import are_blocked, until


@pytest.fixture
def ask(deployment, sample):
    return lambda who, *request: call(sample.address, deployment.token("admin", who), *request)


async def test_open_calls_and_streams_are_limited_for_each_principal(
    deployment, sample, ask, monkeypatch
):
    monkeypatch.setattr(quotas, "OPEN_CALLS", 3)
    async with endpoint(sample.address, deployment.token("client", "flood")) as api:
        streams = [api.stub.Watch(StringValue(), metadata=api.metadata()) for _ in range(3)]
        for stream in streams:
            await stream.read()
        with pytest.raises(grpc.aio.AioRpcError) as raised:
            await api.stub.Watch(StringValue(), metadata=api.metadata()).read()
        assert raised.value.code() is grpc.StatusCode.RESOURCE_EXHAUSTED
        with pytest.raises(Overloaded, match="3 calls and streams"):
            await ask("flood", "WhoAmI")
        assert await ask("ann", "WhoAmI") == "ann"
        streams[0].cancel()
        await until(partial(is_served, ask, "flood"))


async def test_the_bytes_of_unanswered_requests_are_limited_for_each_principal(
    sql, ask, monkeypatch
):
    monkeypatch.setattr(quotas, "HELD_BYTES", 1000)
    async with sql.transaction():
        await sql.execute("LOCK TABLE sample.notes")
        storing = asyncio.create_task(ask("flood", "Store", "x" * 1000))
        await until(lambda: are_blocked(sql))
        assert not await is_served(ask, "flood")
        assert await is_served(ask, "ann")
    await storing
    assert await is_served(ask, "flood")


async def test_a_flood_leaves_half_of_the_database_connections_to_others(sql, sample, ask):
    async with sql.transaction():
        await sql.execute("LOCK TABLE sample.notes")
        flood = asyncio.gather(*(ask("flood", "Store", str(number)) for number in range(30)))
        await until(lambda: are_blocked(sql, 5))
        other = asyncio.create_task(ask("ann", "Store", "mine"))
        await until(lambda: are_blocked(sql, 6))
        assert await sample.database.fetchval("SELECT true")
        assert not await are_blocked(sql, 7)
    assert len(await flood) == 30
    assert await other == "mine"


async def is_served(ask, who):
    try:
        return await ask(who, "WhoAmI")
    except Overloaded:
        return False
