"""A runner reuses a plan for as long as its lease lasts, and publishing outlasts that."""

import asyncio
import time
from dataclasses import replace
from datetime import timedelta
from types import SimpleNamespace

import pytest

from laneway.tasks import Tasks
from laneway_compiler.rules import leases
from laneway_runner import pinning
from tests.support.waiting import until


@pytest.fixture
async def fetches(site, monkeypatch):
    """The answers that the runner has had. A lease is long enough to cover a test's next steps."""
    answers, fetch = [], Tasks.execution

    async def noted(*arguments, **options):
        answers.append(await fetch(*arguments, **options))
        return answers[-1]

    monkeypatch.setattr(Tasks, "execution", noted)
    monkeypatch.setattr(leases, "LEASE", timedelta(seconds=1))
    await site.define("echo one")
    site.start_runner()
    return answers


async def test_an_edit_holds_for_the_next_run(site, fetches):
    assert (await site.ask()).reply == "one"
    await site.define("echo two")
    assert (await site.ask()).reply == "two"


async def test_a_task_that_is_disabled_starts_no_further_run(site, fetches):
    await site.ask()
    await site.client.tasks.disable("job")
    assert (await site.ask()).state == "cancelled"


@pytest.mark.parametrize("how", ["disable", "put"])
async def test_nor_after_a_second_call_that_finds_it_disabled_already(site, fetches, how):
    tasks = site.client.tasks

    async def disabled():
        return not (head := await tasks.get("job")).enabled and head

    await site.ask()
    first = asyncio.create_task(tasks.disable("job"))
    head = await until(disabled)
    second = await (tasks.disable("job") if how == "disable" else tasks.put(head.draft()))
    assert (second.outcome, (await site.ask()).state) == ("unchanged", "cancelled")
    await first


@pytest.mark.parametrize("seconds", [7200, -7200], ids=["suspended", "set back"])
async def test_a_lease_ends_when_the_wall_clock_jumps(site, fetches, monkeypatch, seconds):
    monkeypatch.setattr(leases, "LEASE", timedelta(hours=1))
    await site.ask()
    await site.ask()
    assert len(fetches) == 1
    clocks = SimpleNamespace(monotonic=time.monotonic, time=lambda: time.time() + seconds)
    monkeypatch.setattr(pinning, "time", clocks)
    await site.ask()
    assert len(fetches) == 2


async def test_a_compiler_that_grants_no_lease_is_asked_for_every_run(site, fetches, monkeypatch):
    async def as_from_an_old_compiler(*arguments, **options):
        return replace(await fetch(*arguments, **options), lease=timedelta())

    fetch = Tasks.execution
    monkeypatch.setattr(Tasks, "execution", as_from_an_old_compiler)
    for _ in range(3):
        await site.ask()
    assert len(fetches) == 3
