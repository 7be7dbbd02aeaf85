"""With wake-ups alone no slot idles while a run could use it, and no replica spins."""

import asyncio

import pytest

from laneway_queue.store import lanes, waitlist
from tests.support.queue import Queue
from tests.support.waiting import until

BLOCKED = "SELECT count(*) FROM pg_locks WHERE NOT granted"


@pytest.fixture
async def pair(start_replica):
    replicas = [await start_replica(poll_seconds=3600) for _ in range(2)]
    await until(lambda: all(replica.wakeups.peers for replica in replicas))
    return replicas


@pytest.fixture
def queue(deployment, pair):
    return Queue(deployment, replica=pair[0])


async def test_a_replica_that_loses_the_first_lane_to_another_takes_the_next(sql, queue, pair):
    workers = [await queue.worker(replica=replica, slots=0) for replica in pair]
    for lane in ("first", "next"):
        await queue.send(lane, lane, lane=lane)

    async def both_wait():
        return await sql.fetchval(BLOCKED) >= 2

    async with asyncio.TaskGroup() as group, sql.transaction():
        await lanes.lock(sql, ["first"])
        for worker in workers:
            group.create_task(worker.say(slots=1))
        await until(both_wait)
    assert {(await worker.take()).prompt for worker in workers} == {"first", "next"}


async def test_a_worker_that_loses_the_first_lane_to_another_agents_takes_the_next(queue):
    await queue.call("UpdateLane", name="first", paused=True)
    await queue.worker("other")
    worker = await queue.worker(slots=1)
    await queue.send("busy")
    busy = await worker.take()
    await queue.send("other", "a", lane="first", agent="other")
    await queue.send("first", "b", lane="first")
    await queue.send("next", "c", lane="next")
    sql = queue.deployment.sql
    # As `UpdateLane` does, but its wake-up is still on the way when the worker gets room.
    await sql.execute("UPDATE queue.lanes SET paused = false")
    await waitlist.refresh_lanes(sql, ["first"])
    await worker.complete(busy)
    assert (await worker.take()).prompt == "next"


async def test_a_session_that_cannot_be_written_hides_no_other_lane(sql, queue):
    for name in ("poison", "sound"):
        await queue.send(name, name, lane=name)
    await sql.execute("ALTER TABLE queue.runs ADD CHECK (session <> 'poison') NOT VALID")
    assert await (await queue.worker(slots=1)).answer(1) == ["sound"]
