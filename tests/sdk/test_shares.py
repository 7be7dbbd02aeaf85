"""Subshares, and a lane's limits on each share and each sender."""

import asyncio
from datetime import timedelta

import pytest

from laneway import BlockingClient, Client, LaneConfig
from laneway.errors import InvalidArgument
from laneway.models import Rate, WaitReason
from laneway.testing import Harness
from tests.support.sdk import Gate, echo

TEN_A_MINUTE = Rate(10, timedelta(minutes=1))


async def main_lane(client):
    (lane,) = (lane for lane in await client.lanes() if lane.name == "main")
    return lane.concurrency, lane.share_cap, lane.sender_rate


async def test_each_limit_stays_until_it_is_changed_or_lifted(scene):
    client = scene.client
    assert await main_lane(client) == (4, None, None)
    await client.set_lane("main", share_cap=2, sender_rate="10/m")
    await client.set_lane("main", concurrency=8)
    assert await main_lane(client) == (8, 2, TEN_A_MINUTE)
    await client.set_lane("main", share_cap="off")
    assert await main_lane(client) == (8, None, TEN_A_MINUTE)
    await client.set_lane("main", sender_rate="off")
    assert await main_lane(client) == (8, None, None)


@pytest.mark.parametrize("share_cap", [0, -1, True, 2.5, "many", 2**40])
async def test_a_cap_that_is_not_a_positive_number_is_refused(scene, share_cap):
    with pytest.raises(InvalidArgument, match="share_cap must be a number from 1 to"):
        await scene.client.set_lane("main", share_cap=share_cap)


async def test_a_lane_config_replaces_the_limits_and_a_number_leaves_them(scene):
    client = scene.client
    limited = LaneConfig(concurrency=16, share_cap=8, sender_rate=TEN_A_MINUTE)
    await client.apply_config(lanes={"main": limited})
    await client.apply_config(lanes={"main": 12})
    assert await main_lane(client) == (12, 8, TEN_A_MINUTE)
    await client.apply_config(lanes={"main": LaneConfig(share_cap=2)})
    assert await main_lane(client) == (4, 2, None)


async def test_a_blocking_client_sets_limits_too(scene):
    def set_rate():
        with BlockingClient(data_dir=scene.deployment.data_dir) as client:
            return client.set_lane("main", sender_rate="10/m")

    assert (await asyncio.to_thread(set_rate)).sender_rate == TEN_A_MINUTE


async def parent(run):
    await run.ask("inherits", agent="echo")
    await run.ask("asked", agent="echo", share="asked")
    await (await run.spawn("spawned", agent="echo", share="spawned")).outcome()


async def test_a_heartbeat_and_its_children_name_their_subshares(scene):
    await scene.serve(parent, echo)
    async with Client(scene.deployment.connect("client", "shop")) as shop:
        assert (await (await shop.heartbeat("s", "hi", agent="parent", share="eu")).outcome(30)).ok
    runs = [(run.share, run.subshare) async for run in scene.client.runs()]
    assert runs[::-1] == [("shop", name) for name in ("eu", "eu", "asked", "spawned")]


async def test_the_harness_takes_children_with_subshares():
    assert (await Harness(parent, children={"echo": echo}).run("hi")).state == "succeeded"


async def test_a_session_names_the_limit_that_holds_its_run(scene):
    gate = Gate()

    async def slow(run):
        await gate

    await scene.client.set_lane("main", share_cap=1, sender_rate="2/h")
    await scene.serve(slow)
    for session in "abc":
        await scene.client.send(session, "hello", agent="slow")
    await gate.reached()
    first, capped, paced = [await scene.client.session(key) for key in "abc"]
    assert [(s.wait_reason, s.share_cap, s.sender_rate) for s in (first, capped, paced)] == [
        (None, None, None),
        (WaitReason.SHARE_CAP, 1, None),
        (WaitReason.SENDER_RATE, None, Rate(2, timedelta(hours=1))),
    ]
    assert paced.wait_end_time == first.run.queue_time + timedelta(hours=1)
    gate.open()
