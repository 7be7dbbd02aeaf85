"""How many runs start ahead of one tenant's message while another tenant floods the lane."""

import asyncio
import time
from contextlib import AsyncExitStack, ExitStack
from typing import Any, NamedTuple

from bench import rig
from bench.contenders.with_laneway import AGENT
from bench.yardstick import Report
from laneway import BlockingClient, Client, Run, Worker, testing

FLOOD_MESSAGES = 2000

_PROBES = 10
_RUNS_BETWEEN_PROBES = 50
_HANDLER_SECONDS = 0.005
_PATIENCE_SECONDS = 300

Address = dict[str, Any]


class _Probe(NamedTuple):
    runs_ahead: int
    wait_ms: float


async def _play(
    _: Report, replicas: list[Address], flooder: Address, prober: Address
) -> list[_Probe]:
    """The tenants and the workers share a process, and so see one order of events."""
    rig.hush_advice()
    starts: list[tuple[str, float]] = []
    one_more = asyncio.Condition()

    async def answer(run: Run) -> str:
        starts.append((run.session, time.monotonic()))
        async with one_more:
            one_more.notify_all()
        await asyncio.sleep(_HANDLER_SECONDS)
        return "ok"

    async def until_started(count: int) -> None:
        async with one_more:
            await one_more.wait_for(lambda: len(starts) >= count)

    async def probe(client: Client, number: int, after_runs: int) -> _Probe:
        await until_started(after_runs)
        session = f"probe{number}"
        sent = await client.send(session, "probe", agent=AGENT)
        sent_at, started_before = time.monotonic(), len(starts)
        if started_before > FLOOD_MESSAGES / 2:
            raise AssertionError("too little of the flood was left to wait behind")
        await sent.outcome()
        place = [key for key, _ in starts].index(session)
        # A run can start before its sender hears that the message is stored.
        return _Probe(max(0, place - started_before), max(0, 1000 * (starts[place][1] - sent_at)))

    async with asyncio.timeout(_PATIENCE_SECONDS), AsyncExitStack() as stack:
        flooding = await stack.enter_async_context(Client(**flooder))
        probing = await stack.enter_async_context(Client(**prober))
        for address in replicas:
            worker = Worker(**address)
            worker.agent(AGENT)(answer)
            await stack.enter_async_context(testing.serving(worker, grace=5))
        await asyncio.gather(
            *(flooding.send(f"flood{n}", "flood", agent=AGENT) for n in range(FLOOD_MESSAGES))
        )
        probes = await asyncio.gather(
            *(probe(probing, n, len(starts) + n * _RUNS_BETWEEN_PROBES) for n in range(_PROBES))
        )
        await until_started(FLOOD_MESSAGES + _PROBES)
    if len({session for session, _ in starts}) != len(starts):
        raise AssertionError("a message ran twice")
    return probes


def measure(server_url: str, *, two_replicas: bool) -> dict[str, float]:
    """With two replicas, each has a worker and a tenant."""
    with rig.fresh_database(server_url) as url, rig.stack(url) as stack, ExitStack() as others:
        replicas: list[Address] = [{"data_dir": stack.data_dir}]
        if two_replicas:
            replicas.append(replicas[0] | {"queue": others.enter_context(rig.second_queue(stack))})
        with BlockingClient(**replicas[0]) as client:
            (slots,) = (lane.concurrency for lane in client.lanes() if lane.name == "main")
        flooder = replicas[0] | {"token": stack.client_token("flooder")}
        prober = replicas[-1] | {"token": stack.client_token("prober")}
        with rig.Actor(_play, replicas, flooder, prober) as actor:
            probes: list[_Probe] = actor.next()
    return {
        "slots": slots,
        "most runs ahead": max(probe.runs_ahead for probe in probes),
        "longest wait ms": max(probe.wait_ms for probe in probes),
    }
