"""With wake-ups alone no slot idles while a run could use it, and no replica spins."""

import asyncio
import random

import pytest

from laneway_queue.duties.waitlist import WaitlistRepairer
from laneway_queue.engine.transaction import Transactor
from laneway_queue.store import lanes, waitlist
from tests.support.queue import Queue, flood
from tests.support.seeds import each_seed
from tests.support.waiting import until
from tests.support.waitlist import differences
from tests.support.workload import Workload

BLOCKED = "SELECT count(*) FROM pg_locks WHERE NOT granted"


@pytest.fixture
async def pair(start_replica, monkeypatch, request):
    """Neither repairs the waitlist, which would hide a fault."""
    monkeypatch.setattr(WaitlistRepairer, "repair", lambda _: asyncio.sleep(0))
    settings = getattr(request, "param", {"poll_seconds": 3600})
    replicas = [await start_replica(**settings) for _ in range(2)]
    if not replicas[0].settings.database_pooler:
        await until(lambda: all(replica.wakeups.peers for replica in replicas))
    return replicas


@pytest.fixture
def at_rest(monkeypatch):
    """Await it until several probes in a row have seen no transaction begin or go on."""
    commit, under_way, quiet_probes = Transactor.commit, 0, 0

    async def counting(*arguments, **options):
        nonlocal under_way, quiet_probes
        under_way, quiet_probes = under_way + 1, 0
        try:
            return await commit(*arguments, **options)
        finally:
            under_way -= 1

    def probe():
        nonlocal quiet_probes
        quiet_probes = 0 if under_way else quiet_probes + 1
        return quiet_probes > 5

    monkeypatch.setattr(Transactor, "commit", counting)
    return lambda: until(probe, timeout=15)


@pytest.fixture
def queue(deployment, pair):
    return Queue(deployment, replica=pair[0])


async def test_a_replica_that_loses_the_first_lane_to_another_takes_the_next(
    sql, queue, pair, at_rest
):
    workers = [await queue.worker(replica=replica, slots=0) for replica in pair]
    for lane in ("first", "next"):
        await queue.send(lane, lane, lane=lane)
    await at_rest()

    async def both_wait():
        return await sql.fetchval(BLOCKED) >= 2

    async with asyncio.TaskGroup() as group, sql.transaction():
        await lanes.lock(sql, ["first"])
        for worker in workers:
            group.create_task(worker.say(slots=1))
        await until(both_wait)
    assert {(await worker.take()).prompt for worker in workers} == {"first", "next"}


async def test_a_worker_that_loses_the_first_lane_to_another_agents_takes_the_next(
    sql, queue, at_rest
):
    await queue.call("UpdateLane", name="first", paused=True)
    await queue.worker("other")
    worker = await queue.worker(slots=1)
    await queue.send("busy")
    busy = await worker.take()
    await queue.send("other", "a", lane="first", agent="other")
    await queue.send("first", "b", lane="first")
    await queue.send("next", "c", lane="next")
    await at_rest()
    # As `UpdateLane` does, but its wake-up is still on the way when the worker gets room.
    await sql.execute("UPDATE queue.lanes SET paused = false")
    await waitlist.refresh_lanes(sql, ["first"])
    await worker.complete(busy)
    assert (await worker.take()).prompt == "next"


async def test_room_under_a_cap_that_is_freed_on_one_replica_is_taken_on_the_other(
    queue, pair, at_rest
):
    await queue.call("UpdateLane", name="main", share_cap=1)
    here = await queue.worker("bot", replica=pair[0])
    there = await queue.worker("other", replica=pair[1])
    await queue.send("first")
    await queue.send("second", "t", agent="other")
    await at_rest()
    assert (await here.answer(1), await there.answer(1)) == (["first"], ["second"])


async def test_a_session_that_cannot_be_written_hides_no_other_lane(sql, queue):
    for name in ("poison", "sound"):
        await queue.send(name, name, lane=name)
    await sql.execute("ALTER TABLE queue.runs ADD CHECK (session <> 'poison') NOT VALID")
    assert await (await queue.worker(slots=1)).answer(1) == ["sound"]


async def test_runs_that_cannot_start_keep_no_replica_busy(queue, pair, at_rest):
    await queue.call("UpdateLane", name="main", share_cap=1)
    await queue.call("UpdateLane", name="paused", paused=True)
    for replica in pair:
        await queue.worker(replica=replica, slots=2, identity={"session_prefix": "team/"})
    for lane in ("main", "paused", "full"):
        await flood(queue, f"team/{lane}", 3, lane=lane)
    for lane in "abc":
        await flood(queue, f"team/{lane}", 1, lane=lane, agent="absent")
        await flood(queue, f"out of scope {lane}", 1, lane=lane)
    await at_rest()


async def play(deployment, pair, seed, load, rounds):
    workload = Workload(deployment, pair, random.Random(seed), heavy=load == "heavy")
    await workload.begin()
    for _ in range(rounds):
        await workload.act_at_once()
        assert await differences(deployment.sql) == []
        await workload.check_slots()
    await workload.finish()
    assert not await deployment.sql.fetch("SELECT * FROM queue.waitlist")


@pytest.mark.parametrize("load", ["light", "heavy"])
@each_seed(1)
async def test_a_random_workload_keeps_the_waitlist_exact_and_every_slot_in_use(
    deployment, pair, seed, load
):
    await play(deployment, pair, seed, load, rounds=20)


@pytest.mark.real
@pytest.mark.parametrize(
    "pair",
    [{"poll_seconds": 3600}, {"poll_seconds": 0.05, "database_pooler": True}],
    indirect=True,
    ids=["wake-ups", "polling"],
)
@pytest.mark.parametrize("load", ["light", "heavy"])
@each_seed(2)
async def test_so_does_a_long_one(deployment, pair, seed, load):
    await play(deployment, pair, seed, load, rounds=100)
