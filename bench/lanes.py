"""Whether a message costs more CPU when many lanes have runs waiting."""

import asyncio
from collections.abc import Callable, Coroutine
from functools import partial
from typing import Any

import psutil

from bench import rig, workload
from bench.contenders.with_laneway import AGENT, FOLLOW_UP
from bench.workload import text_for
from bench.yardstick import Report
from laneway import Client, Run, Worker, testing

FEW, MANY = 500, 5000
MESSAGES = 240

_SLOTS = 4
_WARM_UP_MESSAGES = 20
_PATIENCE_SECONDS = 300

Meter = Callable[[], float]
Scene = Callable[[Report, dict[str, Any], Meter, int], Coroutine[Any, Any, float]]


async def _send_to_each_lane(client: Client, lanes: int, text: str) -> None:
    """Each message has a session of its own, so it waits for nothing but its lane or a worker."""
    await asyncio.gather(
        *(client.send(f"{text}{n}", text, agent=AGENT, lane=f"nested:{n}") for n in range(lanes))
    )


async def _check_waiting(client: Client, lanes: int) -> None:
    waiting = sum(lane.waiting > 0 for lane in await client.lanes())
    if waiting != lanes:
        raise AssertionError(f"{waiting} lanes have a run waiting, and not {lanes}")


async def _past_full_lanes(_: Report, address: dict[str, Any], cpu: Meter, lanes: int) -> float:
    """Each lane has a run that never ends and one behind it. Other messages pass through `main`."""
    rig.hush_advice()
    worker, held, all_held = Worker(**address), set[str](), asyncio.Event()

    @worker.agent(AGENT)
    async def answer(run: Run) -> str:
        if run.prompt == "hold":
            held.add(run.session)
            if len(held) == lanes:
                all_held.set()
            await asyncio.Event().wait()
        return run.prompt

    async def converse(session: str, count: int) -> None:
        for turn in range(count):
            text = text_for(session, turn)
            sent = await client.send(session, text, agent=AGENT, **FOLLOW_UP)
            if (await sent.outcome()).reply != text:
                raise AssertionError("a message was not answered")

    async def pass_through(count: int) -> None:
        await asyncio.gather(*(converse(f"s{n}", count // _SLOTS) for n in range(_SLOTS)))

    async with (
        asyncio.timeout(_PATIENCE_SECONDS),
        Client(**address) as client,
        testing.serving(worker, concurrency=lanes + workload.SLOTS),
    ):
        await _send_to_each_lane(client, lanes, "hold")
        await all_held.wait()
        await _send_to_each_lane(client, lanes, "wait")
        await pass_through(_WARM_UP_MESSAGES)
        before = cpu()
        await pass_through(MESSAGES)
        spent = cpu() - before
        await _check_waiting(client, lanes)
    return spent


async def _from_open_lanes(_: Report, address: dict[str, Any], cpu: Meter, lanes: int) -> float:
    """Each lane has a free slot and two runs waiting, for a worker that has few slots."""
    rig.hush_advice()
    worker, started, enough = Worker(**address), list[str](), asyncio.Event()
    readings: list[float] = []
    count = _WARM_UP_MESSAGES + MESSAGES

    @worker.agent(AGENT)
    async def answer(run: Run) -> str:
        started.append(run.session)
        if len(started) in (_WARM_UP_MESSAGES, count):
            readings.append(cpu())
        if len(started) == count:
            enough.set()
        return "ok"

    async with asyncio.timeout(_PATIENCE_SECONDS), Client(**address) as client:
        await _send_to_each_lane(client, lanes, "first")
        await _send_to_each_lane(client, lanes, "second")
        await _check_waiting(client, lanes)
        async with testing.serving(worker, concurrency=_SLOTS):
            await enough.wait()
    if len(set(started)) != len(started):
        raise AssertionError("a message ran twice")
    before, after = readings
    return after - before


def _microseconds(server_url: str, scene: Scene, lanes: int) -> float:
    """Of the queue process and PostgreSQL, for each message."""
    with rig.fresh_database(server_url) as url, rig.stack(url) as stack:
        (queue,) = stack.processes()["queue"]
        meter = partial(_cpu_seconds, queue.pid, rig.postmaster(url).pid)
        with rig.Actor(scene, {"data_dir": stack.data_dir}, meter, lanes) as actor:
            return 1e6 * float(actor.next()) / MESSAGES


def _cpu_seconds(queue_pid: int, postmaster_pid: int) -> float:
    postmaster = psutil.Process(postmaster_pid)
    return rig.cpu_seconds([psutil.Process(queue_pid), postmaster, *postmaster.children()])


def measure(server_url: str) -> dict[str, float]:
    figures: dict[str, float] = {}
    for kind, scene in (("full", _past_full_lanes), ("open", _from_open_lanes)):
        few, many = (_microseconds(server_url, scene, lanes) for lanes in (FEW, MANY))
        figures |= {
            f"µs with {FEW:,} {kind}": few,
            f"µs with {MANY:,} {kind}": many,
            f"{kind} ratio": many / few,
        }
    return figures
