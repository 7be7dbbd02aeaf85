"""Which revision a run executes, and when it executes none."""

import asyncio
from dataclasses import replace

import pytest
from structlog.testing import capture_logs

from laneway import Connection
from laneway._worker.work_protocol import WorkProtocol
from laneway.tasks import Tasks
from laneway_compiler.rules.leases import LEASE
from laneway_compiler.service import SERVICE as COMPILER
from laneway_queue.wire import work
from tests.support.commands import pids_in, secret_variable
from tests.support.compiler import tamper
from tests.support.waiting import until


async def test_a_run_queued_before_an_edit_executes_the_revision_that_it_pinned(site):
    first = await site.define("echo one")
    queued = await site.client.tasks.run("job")
    await site.define("echo two")
    site.start_runner()
    run = await site.ended(queued.session, queued.message_id)
    assert (run.reply, run.task.revision_ref) == ("one", first)
    assert (await site.run_job()).reply == "two"


async def test_a_retry_executes_what_the_first_attempt_pinned(site, tmp_path):
    script = f"[ $LANEWAY_ATTEMPT = 2 ] && echo one || {{ echo $$ > {tmp_path}/pid; sleep 600; }}"
    first = await site.define(script, {"attempts": 2})
    stop = site.start_runner()
    sent = await site.send()
    await pids_in(tmp_path / "pid")
    assert (await site.client.session("alice")).run.task.revision_ref == first
    await site.define("echo two", {"attempts": 2})
    await stop()
    site.start_runner()
    run = await site.ended("alice", sent.id)
    assert (run.reply, run.attempt, run.task.revision_ref) == ("one", 2, first)


@pytest.mark.parametrize("columns", [["definition"], ["execution"], ["definition", "execution"]])
async def test_a_row_altered_in_the_database_is_never_executed(site, tmp_path, columns):
    await site.define(f"touch {tmp_path}/ran-original")
    changes = ", ".join(
        f"{name} = replace({name}, 'ran-original', 'ran-forged')" for name in columns
    )
    await tamper(site.deployment.sql, f"UPDATE compiler.task_revisions SET {changes}")
    site.start_runner()
    run = await site.ask()
    assert (run.state, list(tmp_path.glob("ran-*"))) == ("failed", [])
    assert "TASK_DEFINITION_UNAVAILABLE" in run.error


async def test_the_runner_checks_for_itself_what_the_compiler_sends(site, tmp_path, monkeypatch):
    first = await site.define(f"touch {tmp_path}/ran-pinned")
    queued = await site.client.tasks.run("job")
    await site.define(f"touch {tmp_path}/ran-other")
    other = replace(await site.client.tasks.execution("job"), revision_ref=first)

    async def a_valid_revision_under_the_wrong_name(*_, **__):
        return other

    monkeypatch.setattr(Tasks, "execution", a_valid_revision_under_the_wrong_name)
    site.start_runner()
    run = await site.ended(queued.session, queued.message_id)
    assert (run.state, list(tmp_path.glob("ran-*"))) == ("failed", [])


async def test_the_run_of_a_disabled_task_ends_cancelled(site, tmp_path):
    await site.define(f"touch {tmp_path}/ran")
    sent = await site.send()
    await site.client.tasks.disable("job")
    site.start_runner()
    run = await site.ended("alice", sent.id)
    assert (run.state, (tmp_path / "ran").exists()) == ("cancelled", False)
    assert "disabled" in run.error


async def test_a_runner_that_knows_the_plan_still_obeys_each_change_at_once(site):
    await site.define("echo one")
    site.start_runner()
    assert (await site.ask()).reply == "one"
    second = await site.define("echo two")
    run = await site.ask()
    assert (run.reply, run.task.revision_ref) == ("two", second)
    await site.client.tasks.disable("job")
    assert (await site.ask()).state == "cancelled"
    await site.client.tasks.enable("job")
    assert (await site.ask()).reply == "two"
    forgery = "UPDATE compiler.task_revisions SET execution = replace(execution, 'two', 'six')"
    await tamper(site.deployment.sql, forgery)
    await asyncio.sleep(LEASE.total_seconds())
    assert "TASK_DEFINITION_UNAVAILABLE" in (await site.ask()).error


async def test_the_runner_checks_anew_an_answer_that_differs_from_the_last(site, monkeypatch):
    await site.define("echo one")
    site.start_runner()
    assert (await site.ask()).reply == "one"
    forged = await site.client.tasks.execution("job")
    forged.execution["command"]["command"] = "echo forged"

    async def the_forgery(*_, **__):
        return forged

    monkeypatch.setattr(Tasks, "execution", the_forgery)
    await asyncio.sleep(LEASE.total_seconds())
    assert "TASK_DEFINITION_UNAVAILABLE" in (await site.ask()).error


async def test_a_command_that_cannot_start_still_shows_its_revision(site):
    revision = await site.define("true", environment=[secret_variable("KEY", "missing")])
    site.start_runner()
    run = await site.ask()
    assert (run.state, run.task.revision_ref) == ("failed", revision)


async def test_a_queue_too_old_to_take_the_pin_with_the_start_is_asked_by_a_call(site, monkeypatch):
    def as_from_an_old_queue(protocol, frame):
        if frame.HasField("welcome"):
            frame.welcome.pins_in_progress = False
        receive(protocol, frame)

    def as_an_old_queue_reads(progress):
        progress.ClearField("revision_ref")
        return read(progress)

    receive, read = WorkProtocol.receive, work.read_progress
    monkeypatch.setattr(WorkProtocol, "receive", as_from_an_old_queue)
    monkeypatch.setattr(work, "read_progress", as_an_old_queue_reads)
    revision = await site.define("echo one")
    site.start_runner()
    run = await site.ask()
    assert (run.reply, run.task.revision_ref) == ("one", revision)


@pytest.mark.parametrize("runner_stops", [False, True])
async def test_a_compiler_that_is_away_does_not_cost_the_only_attempt(site, runner_stops):
    deployment = site.deployment
    await site.define("echo attempt $LANEWAY_ATTEMPT")
    await deployment.stop(site.compiler)
    impatient = Connection(
        token=deployment.token("worker"), data_dir=deployment.data_dir, patience=0
    )
    with capture_logs() as logs:
        stop = site.start_runner(await deployment.enter_async_context(impatient))
        sent = await site.send()
        await until(lambda: any("releasing the run" in entry["event"] for entry in logs))
    if runner_stops:
        await stop()
        site.start_runner()
    await deployment.start(COMPILER)
    run = await site.ended("alice", sent.id)
    assert (run.state, run.reply) == ("succeeded", "attempt 1")
