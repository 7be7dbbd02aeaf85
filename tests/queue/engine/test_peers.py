"""A share gets its turn though only another replica has a worker for it."""

import pytest

from laneway_queue.engine import peers
from tests.support.queue import Queue, flood
from tests.support.waiting import until


@pytest.fixture
async def pair(start_replica, request):
    settings = {"poll_seconds": 0.05} | getattr(request, "param", {})
    return [await start_replica(**settings) for _ in range(2)]


@pytest.fixture
def queue(deployment, pair):
    return Queue(deployment, replica=pair[0])


@pytest.fixture
def bob(queue):
    return queue.seen_by("client", "bob")


@pytest.fixture
def connect(queue, pair, monkeypatch):
    """Connects a worker to each replica. What those first learn of each other stays as it is."""
    informed, follow = set(), peers.Peers.follow

    def follow_once(self, workers):
        if self not in informed and any(worker.slots for worker in workers):
            informed.add(self)
            follow(self, workers)

    async def connect(here, there, **options):
        workers = [await queue.worker(here, replica=pair[0], **options)]
        workers.append(await queue.worker(there, replica=pair[1]))
        await until(lambda: len(informed) == 2)
        return workers

    monkeypatch.setattr(peers.Peers, "follow", follow_once)
    monkeypatch.setattr(peers, "HAND_OVER_SECONDS", 3600)
    return connect


@pytest.mark.parametrize(
    "pair",
    [{}, pytest.param({"database_pooler": True}, marks=pytest.mark.real)],
    indirect=True,
    ids=["wake-ups", "polling"],
)
async def test_a_flood_leaves_a_slot_to_a_share_on_another_replica(queue, bob, connect):
    await queue.configure(lanes={"main": 1})
    here, there = await connect("bot", "other")
    await flood(queue, "a", 5)
    await flood(bob, "b", 2, agent="other")
    turns = [await worker.answer(1) for worker in (here, here, there, here, there, here)]
    assert turns == [["a0"], ["a1"], ["b0"], ["a2"], ["b1"], ["a3"]]


async def test_the_same_holds_for_one_agent_whose_worker_here_has_a_limited_token(
    queue, bob, connect
):
    await queue.configure(lanes={"main": 1})
    here, there = await connect("bot", "bot", identity={"session_prefix": "a"})
    await flood(queue, "a", 5)
    await bob.send("b")
    assert (await here.answer(2), await there.answer(1)) == (["a0", "a1"], ["b"])


async def test_a_share_that_holds_a_slot_is_left_none_and_hides_no_other(queue, bob, connect):
    await queue.configure(lanes={"main": 2})
    here, there = await connect("bot", "other")
    await flood(bob, "b", 1, agent="other")
    await there.take()
    await flood(queue, "a", 9)
    await bob.send("more", "more", agent="other")
    assert await here.answer(4) == ["a0", "a1", "a2", "a3"]
    await queue.seen_by("client", "eve").send("e", agent="other")
    await here.answer(2)
    assert (await there.take()).prompt in ("more", "e")


async def test_a_slot_that_is_left_to_another_replica_hides_no_other_lane(queue, bob, connect):
    await queue.configure(lanes={"main": 1})
    here, there = await connect("bot", "other", slots=1)
    await there.disconnect()
    await flood(queue, "a", 5)
    await bob.send("b", agent="other")
    for lane in ("left", "right"):
        await queue.send(lane, lane, lane=lane)
    # A poll may give the worker's room to another lane before the end of a0 frees a slot in main.
    assert sorted(await here.answer(4)) == ["a0", "a1", "left", "right"]


async def test_a_slot_that_the_other_replica_does_not_take_is_taken_back(
    queue, bob, connect, monkeypatch
):
    monkeypatch.setattr(peers, "HAND_OVER_SECONDS", 0.05)
    await queue.configure(lanes={"main": 1})
    here, there = await connect("bot", "other")
    await there.disconnect()
    await flood(queue, "a", 5)
    await bob.send("b", agent="other")
    await here.answer(3)
    await here.complete(await here.take())
    assert await here.waiting() == ["a4"]
