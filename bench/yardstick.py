"""Throughput and idle latency, with a sending process and a working process for every contender."""

import asyncio
import time
from collections.abc import Callable, Sequence
from functools import partial
from statistics import median
from typing import Any

from bench import contenders, offline, rig, workload
from bench.workload import Sighting

Report = Callable[[Any], None]

_START_UP_SECONDS = 1.5
_LINGER_SECONDS = 0.5
_IDLE_MESSAGES = 200
_IDLE_RATE = 40


async def work(report: Report, name: str, address: Any, count: int) -> list[Sighting]:
    seen: list[tuple[str, float]] = []
    loop, enough = asyncio.get_running_loop(), asyncio.Event()

    def handle(text: str) -> None:
        seen.append((text, time.monotonic()))
        if len(seen) == count:
            loop.call_soon_threadsafe(enough.set)

    async with contenders.load(name).serving(address, handle):
        await asyncio.sleep(_START_UP_SECONDS)
        report("ready")
        await enough.wait()
        await asyncio.sleep(_LINGER_SECONDS)  # for any message that runs twice
    return [Sighting.of(text, seen_at) for text, seen_at in seen]


async def send(_: Report, name: str, address: Any, count: int, rate: float | None) -> None:
    async with contenders.load(name).sending(address) as send_one:
        await (
            workload.send_at(send_one, rate, count)
            if rate
            else workload.send_flat_out(send_one, count)
        )


def play(name: str, address: Any, count: int, rate: float | None = None) -> list[Sighting]:
    with rig.Actor(work, name, address, count) as worker:
        worker.next()
        with rig.Actor(send, name, address, count, rate) as sender:
            sender.next()
        sightings: list[Sighting] = worker.next()
    workload.check(sightings, count, ordered=contenders.load(name).KEEPS_ORDER)
    return sightings


def per_second(sightings: Sequence[Sighting]) -> float:
    """From the first send to the last handler."""
    seconds = max(s.seen_at for s in sightings) - min(s.sent_at for s in sightings)
    return len(sightings) / seconds


def throughput(server_url: str, name: str, count: int = workload.MESSAGES) -> float:
    return per_second(_play_afresh(server_url, name, count))


def idle_latency_ms(server_url: str, name: str) -> float:
    """The median from send to the handler's start, with one message under way at a time."""
    return median(s.delay_ms for s in _play_afresh(server_url, name, _IDLE_MESSAGES, _IDLE_RATE))


def _play_afresh(
    server_url: str, name: str, count: int, rate: float | None = None
) -> list[Sighting]:
    with rig.fresh_database(server_url) as url:
        whole_round = partial(_install_and_play, url, name, count, rate)
        return offline.call(whole_round) if contenders.load(name).OFFLINE else whole_round()


def _install_and_play(url: str, name: str, count: int, rate: float | None) -> list[Sighting]:
    with contenders.load(name).installed(url) as address:
        return play(name, address, count, rate)
