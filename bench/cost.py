"""What one message of the yardstick costs in CPU time, log and disk: the basis for sizing."""

import asyncio
import time
from typing import Any, NamedTuple

import psutil

from bench import rig, workload, yardstick
from bench.contenders import with_laneway
from bench.workload import Sighting
from bench.yardstick import Report

MESSAGES = 5 * workload.MESSAGES
# One message every 8 ms, so that few share a batch.
SINGLE_MESSAGES, SINGLE_RATE = 2 * workload.SESSIONS, 125


class _Clocks(NamedTuple):
    """In seconds: the time, this process's CPU, and what all the cores have spent idle."""

    wall: float
    cpu: float
    idle: float

    @classmethod
    def read(cls) -> "_Clocks":
        cores = psutil.cpu_times()
        # A core that waits for the disk is idle too. Only Linux counts that apart.
        return cls(time.monotonic(), time.process_time(), cores.idle + getattr(cores, "iowait", 0))


async def _work(report: Report, address: dict[str, Any], count: int) -> list[Sighting]:
    """Reports its clocks when it is ready, and again at the last handler."""
    seen: list[tuple[str, float]] = []
    enough = asyncio.Event()

    def handle(text: str) -> None:
        seen.append((text, time.monotonic()))
        if len(seen) == count:
            enough.set()

    async with with_laneway.serving(address, handle):
        report(_Clocks.read())
        await enough.wait()
        report(_Clocks.read())
    return [Sighting.of(text, seen_at) for text, seen_at in seen]


async def _send(
    _: Report, address: dict[str, Any], count: int, rate: float | None
) -> tuple[_Clocks, _Clocks]:
    async with with_laneway.sending(address) as send:
        began = _Clocks.read()
        await (workload.send_at(send, rate, count) if rate else workload.send_flat_out(send, count))
        return began, _Clocks.read()


def per_message(
    server_url: str, count: int = MESSAGES, rate: float | None = None
) -> dict[str, float]:
    """Without a `rate` the senders go flat out, and so make full batches."""
    with rig.fresh_database(server_url) as url, rig.stack(url) as stack:
        (queue,) = stack.processes()["queue"]
        postgres = rig.postmaster(url)

        def totals() -> dict[str, float]:
            return {
                "log bytes": float(rig.query(url, "SELECT pg_current_wal_lsn() - '0/0'")),
                "stored bytes": rig.query(url, "SELECT pg_database_size(current_database())"),
                "queue µs": 1e6 * rig.cpu_seconds([queue]),
                "postgres µs": 1e6 * rig.cpu_seconds([postgres, *postgres.children()]),
            }

        address = with_laneway.prepared(stack)
        with rig.Actor(_work, address, count) as worker:
            ready = worker.next()
            before = totals()
            with rig.Actor(_send, address, count, rate) as sender:
                first_send, last_send = sender.next()
            last_handler, sightings = worker.next(), worker.next()
        spent = {name: total - before[name] for name, total in totals().items()}
    workload.check(sightings, count, ordered=True)
    spent["sender µs"] = 1e6 * (last_send.cpu - first_send.cpu)
    spent["worker µs"] = 1e6 * (last_handler.cpu - ready.cpu)
    idle_cores = (last_handler.idle - first_send.idle) / (last_handler.wall - first_send.wall)
    return {
        "per second": yardstick.per_second(sightings),
        **{name: total / count for name, total in spent.items()},
        "percent idle": 100 * idle_cores / len(psutil.cpu_times(percpu=True)),
    }
