"""Shares take turns in a lane, and a lane may cap the slots of each."""

import random
from collections import Counter

import pytest

from laneway_queue.rules import limits
from tests.support.queue import flood, submission

pytestmark = pytest.mark.parametrize("replica", [{"poll_seconds": 3600}], indirect=True)


@pytest.fixture
def ann(queue):
    return queue.seen_by("client", "ann")


@pytest.fixture
def bob(queue):
    return queue.seen_by("client", "bob")


async def share_of(queue, message):
    run = await queue.run(message.run_id)
    return run.share, run.subshare


async def test_shares_take_turns_and_each_is_first_in_first_out(queue, ann, bob):
    await flood(ann, "a", 4)
    await flood(bob, "b", 2)
    await flood(queue, "c", 1)
    worker = await queue.worker(slots=1)
    assert await worker.answer(7) == ["a0", "b0", "c0", "a1", "b1", "a2", "a3"]


async def test_subshares_take_turns_within_their_share_and_do_not_enlarge_it(queue, ann, bob):
    await flood(ann, "x", 2, share="x")
    await flood(ann, "y", 2, share="y")
    await flood(bob, "b", 3)
    worker = await queue.worker(slots=1)
    assert await worker.answer(7) == ["x0", "b0", "y0", "b1", "x1", "b2", "y1"]


@pytest.mark.parametrize("subshares", [1, 100])
async def test_behind_a_flood_at_most_twice_the_slots_start_first(ann, bob, worker, subshares):
    await ann.submit(*(submission(f"a{n}", f"a{n}", share=f"{n % subshares}") for n in range(100)))
    await bob.send("b")
    assert "b" in await worker.answer(2 * 4 + 1)


async def test_a_share_gets_no_more_turns_for_using_more_agents(queue, ann, bob):
    await flood(ann, "a", 3)
    await flood(ann, "o", 3, agent="other")
    await flood(bob, "b", 3)
    worker = await queue.worker("bot", "other", slots=1)
    assert await worker.answer(7) == ["a0", "b0", "a1", "b1", "a2", "b2", "o0"]


async def test_a_share_keeps_its_order_across_agents_when_many_start_at_once(queue, ann, bob):
    await flood(ann, "a", 3)
    await flood(ann, "o", 1, agent="other")
    await flood(bob, "b", 1)
    worker = await queue.worker("bot", "other")
    assert await worker.answer(5) == ["a0", "b0", "a1", "a2", "o0"]


async def test_slots_that_small_shares_leave_are_divided_evenly(queue, ann, bob):
    await queue.configure(lanes={"main": 12})
    await flood(ann, "a", 12)
    await flood(bob, "b", 12, agent="other")
    for name in "cdef":
        await flood(queue.seen_by("client", name), name, 1)
    worker = await queue.worker("bot", "other")
    started = Counter([(await worker.take()).prompt[0] for _ in range(12)])
    assert (started["a"], started["b"]) == (4, 4)


async def test_a_share_whose_agent_is_absent_holds_up_nobody(queue, ann, bob):
    await flood(ann, "a", 5, agent="absent")
    await flood(bob, "b", 2)
    assert await (await queue.worker(slots=1)).answer(2) == ["b0", "b1"]


async def test_shares_take_turns_among_the_sessions_of_a_limited_worker(queue, ann, bob):
    await flood(queue, "elsewhere", 3)
    await flood(ann, "elsewhere/a", 3)
    await flood(ann, "team/a", 2)
    await flood(bob, "team/b", 2)
    worker = await queue.worker(slots=1, identity={"session_prefix": "team/"})
    assert await worker.answer(4) == ["team/a0", "team/b0", "team/a1", "team/b1"]


async def test_a_route_names_a_connectors_share_only_on_a_services_word(queue, ann):
    route = {"binding": "slack"}
    relayed = await queue.seen_by("service", "connector").send("a", "a", route=route, share="x")
    assert await share_of(queue, relayed) == ("connector:slack", "x")
    assert await share_of(queue, await ann.send("b", "b", route=route)) == ("ann", "")


async def test_a_child_is_in_its_parents_share(queue, ann, worker):
    await ann.send("parent", share="x")
    parent = {"token": (await worker.take()).token}
    plain = await worker.queue.send("plain", "s/plain", parent=parent)
    named = await worker.queue.send("named", "s/named", parent=parent, share="y")
    assert [await share_of(queue, child) for child in (plain, named)] == [
        ("ann", "x"),
        ("ann", "y"),
    ]


async def test_a_retry_is_in_its_originals_share_whoever_asks_for_it(queue, ann, worker):
    failed = await ann.send("a", share="x")
    await worker.complete(await worker.take(), result="failed")
    retried = await queue.call("RetryRun", id=failed.run_id)
    assert await share_of(queue, retried.message) == ("ann", "x")


@pytest.mark.parametrize("role", ["client", "service"])
async def test_the_longest_names_fit_in_the_indexes(queue, role):
    def noise(size):  # which PostgreSQL cannot compress
        return random.Random(size).randbytes(size).hex()[:size]

    agent, lane = noise(limits.NAME_BYTES), noise(limits.LANE_BYTES)
    await queue.call("UpdateLane", name=lane, sender_rate={"runs": 1, "period": {"seconds": 60}})
    await queue.seen_by(role, noise(3000)).send(
        "a",
        noise(limits.SESSION_BYTES),
        agent=agent,
        lane=lane,
        share=noise(limits.NAME_BYTES),
        route={"binding": noise(limits.LABEL_BYTES)},
    )
    assert await (await queue.worker(agent)).answer(1) == ["a"]


async def test_a_cap_holds_a_whole_share_back_and_leaves_the_slots_to_others(
    queue, ann, bob, worker
):
    await queue.call("UpdateLane", name="main", share_cap=2)
    await flood(ann, "x", 1, share="x")
    await flood(ann, "y", 3, share="y")
    await flood(bob, "b", 1)
    assert (await worker.waiting(), await queue.why("y1")) == (["x0", "y0", "b0"], "share_cap")
    await worker.complete(await worker.take())
    assert await worker.waiting() == ["y0", "b0", "y1"]


async def test_lifting_a_cap_starts_runs_at_once(queue, ann, worker):
    await queue.call("UpdateLane", name="main", share_cap=1)
    await flood(ann, "a", 3)
    await queue.call("UpdateLane", name="main", share_cap=0)
    assert [(await worker.take()).prompt for _ in range(3)] == ["a0", "a1", "a2"]


async def test_a_lane_whose_only_share_is_at_its_cap_hides_no_other_lane(queue, ann):
    await queue.call("UpdateLane", name="main", share_cap=1)
    worker = await queue.worker(slots=1)
    await flood(ann, "a", 2)
    await flood(ann, "side", 1, lane="side")
    await worker.say(slots=2)
    assert [(await worker.take()).prompt for _ in range(2)] == ["a0", "side0"]
