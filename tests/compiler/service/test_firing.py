"""Triggers with a real queue. A worker takes the runs, and holds each until the test lets it go."""

import asyncio
from datetime import UTC, datetime

import pytest
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import SimpleSpanProcessor
from opentelemetry.sdk.trace.export.in_memory_span_exporter import InMemorySpanExporter

from laneway import Client, Worker
from laneway.errors import Corrupt, FailedPrecondition
from laneway.testing import serving
from laneway.triggers import MessageTarget, TaskTarget
from laneway_kit import telemetry
from laneway_queue.service import SERVICE as QUEUE
from tests.support.compiler import (
    collect,
    running_commands,
    set_clock,
    start_compiler,
    tamper,
    task,
    trigger,
)
from tests.support.waiting import until

DAY = "2099-01-01"


class Site:
    def __init__(self, deployment):
        self.deployment = deployment
        self.client = Client(deployment.connect())
        self.runs = []
        self.release = asyncio.Event()
        self.release.set()

    async def start_queue(self):
        # Leases and runs have to outlast the jumps of the clock.
        self.queue = await self.deployment.start(QUEUE, poll_seconds=0.05, lease_seconds=86_400)

    async def start_worker(self):
        worker = Worker(self.deployment.connect("worker"))

        async def handle(run):
            self.runs.append(run)
            await self.release.wait()
            if run.prompt == "fail":
                raise RuntimeError("private output")

        worker.tasks(handle)
        worker.agent("support")(handle)
        await self.deployment.enter_async_context(serving(worker))
        self.deployment.callback(self.release.set)

    async def publish(self, *triggers):
        await self.client.tasks.publish([task()], triggers)

    async def history(self, id="hourly"):
        return (await collect(self.client.triggers.history(id)))[::-1]

    async def reach(self, *states, id="hourly"):
        """Wait until the trigger's firings, oldest first, are in these states."""
        seen = []

        async def reached():
            seen[:] = await self.history(id)
            return [firing.state for firing in seen] == list(states)

        try:
            await until(reached)
        except AssertionError:
            pytest.fail(f"wanted {states}, but found {seen}")
        return seen

    async def at(self, time, day=DAY):
        await set_clock(self.deployment, f"{day} {time}")


@pytest.fixture
async def idle_site(deployment, compiler):
    site = Site(deployment)
    deployment.push_async_callback(site.client.close)
    await site.at("00:10")
    return site


@pytest.fixture
async def site(idle_site):
    await idle_site.start_queue()
    await idle_site.at("00:10")
    await idle_site.start_worker()
    return idle_site


def utc(time, day=DAY):
    return datetime.fromisoformat(f"{day} {time}").replace(tzinfo=UTC)


async def test_a_firing_runs_the_pinned_revision_in_the_cron_lane(site):
    first = await site.client.tasks.put(task(command="first"))
    await site.publish(trigger(), trigger("stays", target=TaskTarget("job", 1), attempts=2))
    head = await site.client.tasks.get("job")

    await site.at("01:00")

    [follows], [stays] = await site.reach("succeeded"), await site.reach("succeeded", id="stays")
    run = await site.client.run(follows.run_id)
    assert (run.lane, run.session) == ("cron", "trigger:default/hourly")
    assert run.task.revision_ref == follows.task_revision_ref == head.revision_ref
    assert (await site.client.run(stays.run_id)).task.revision_ref == first.revision_ref
    assert follows.message_id == f"ql3:cron:v1:hourly:1:{int(utc('01:00').timestamp())}000"
    assert (await site.client.triggers.get("hourly")).next_at == utc("02:00")


async def test_a_firing_is_in_the_subshare_of_its_project(site):
    await site.publish(trigger())
    await site.client.tasks.put(task(project="acme"))
    await site.at("01:00")
    await site.reach("succeeded")
    by_hand = await site.client.tasks.run("job", project="acme")
    await site.client.outcome(by_hand.session, by_hand.message_id, 30)
    assert [run.subshare async for run in site.client.runs()] == ["acme", "default"]


async def test_a_trigger_fires_at_the_times_that_it_previews(site):
    await site.publish(trigger(cron="0 1 1/2 * *"))
    previewed = await site.client.triggers.upcoming("hourly", 3)

    for count, time in enumerate(previewed, 1):
        await site.at(f"{time:%H:%M}", f"{time:%Y-%m-%d}")
        firings = await site.reach(*["succeeded"] * count)

    assert [firing.due_at for firing in firings] == list(previewed)
    assert [time.day for time in previewed] == [1, 3, 5]


async def test_each_due_time_fires_once_with_replicas_that_come_and_go(site, deployment, compiler):
    ids = [f"t{n}" for n in range(8)]
    await site.publish(*(trigger(id, overlap="queue") for id in ids))
    replicas = [compiler, await start_compiler(deployment), await start_compiler(deployment)]

    for hour in (1, 2, 3):
        await site.at(f"0{hour}:00")
        await asyncio.sleep(0.01 * hour)  # so that a replica goes at a different point each time
        replicas.append(await start_compiler(deployment))
        site.client = Client(deployment.connect(replica=replicas[-1]))
        await deployment.stop(replicas.pop(0))
        await site.at(f"0{hour}:01")  # past any claim that it held
        for id in ids:
            await site.reach(*["succeeded"] * hour, id=id)

    assert len(site.runs) == len({run.messages[0].id for run in site.runs}) == 3 * len(ids)


async def test_a_firing_whose_submission_went_unrecorded_runs_only_once(site, sql):
    await site.publish(trigger())
    await site.at("01:00")
    [first] = await site.reach("succeeded")

    await sql.execute("UPDATE compiler.firings SET state = 'pending', ended_at = NULL, run_id = ''")

    assert await site.reach("succeeded") == [first]
    assert len(site.runs) == 1


@pytest.mark.parametrize(
    ("day", "cron", "clock", "due"),
    [
        ("2099-03-08", "0 30 2 * * *", ["06:31", "07:01", "07:31", "08:31"], "07:30"),
        ("2099-11-01", "0 30 1 * * *", ["05:31", "06:01", "06:31", "07:31"], "05:30"),
    ],
    ids=["forward", "back"],
)
async def test_a_change_of_the_clocks_gives_one_firing(idle_site, day, cron, clock, due):
    site = idle_site
    await site.at("04:00", day)
    await site.publish(trigger(cron=cron, timezone="America/New_York"))

    for time in clock:
        await site.at(time, day)

        async def cursor_has_passed(time=time):
            return (await site.client.triggers.get("hourly")).next_at > utc(time, day)

        await until(cursor_has_passed)

    assert [(f.due_at, f.state) for f in await site.history()] == [(utc(due, day), "pending")]


async def test_times_that_passed_unseen_are_recorded_as_missed(site):
    await site.publish(trigger(), trigger("once", misfire="fire_once"))

    await site.at("04:30")

    [missed] = await site.reach("missed")
    ran, rest = await site.reach("succeeded", "missed", id="once")
    assert (missed.due_at, missed.count) == (utc("01:00"), 4)
    assert (ran.due_at, rest.due_at, rest.count) == (utc("01:00"), utc("02:00"), 3)
    assert len(site.runs) == 1


async def test_a_firing_waits_for_a_queue_that_is_away(idle_site):
    site = idle_site
    await site.publish(trigger())
    await site.at("01:00")
    await site.reach("pending")
    await site.at("02:00")
    await site.reach("pending", "skipped")

    await site.start_queue()
    await site.start_worker()

    await site.reach("succeeded", "skipped")


@pytest.mark.parametrize(
    ("overlap", "meanwhile", "started", "finally_"),
    [
        ("skip", ["submitted", "skipped"], 1, ["succeeded", "skipped"]),
        ("queue", ["submitted", "submitted"], 1, ["succeeded", "succeeded"]),
        ("replace", ["replaced", "submitted"], 2, ["replaced", "succeeded"]),
        ("allow", ["submitted", "submitted"], 2, ["succeeded", "succeeded"]),
    ],
)
async def test_overlap_decides_what_a_firing_does_while_the_last_still_runs(
    site, overlap, meanwhile, started, finally_
):
    site.release.clear()
    await site.publish(trigger(cron="11,12 * * * *", overlap=overlap))
    await site.at("00:11")
    await until(lambda: site.runs)

    await site.at("00:12")

    await site.reach(*meanwhile)
    await until(lambda: len(site.runs) == started)
    site.release.set()
    await site.reach(*finally_)


async def test_disabling_a_task_cancels_what_has_not_started_and_stops_its_triggers(site):
    site.release.clear()
    await site.client.set_lane("cron", concurrency=1)
    await site.publish(trigger(cron="* * * * *", overlap="queue"))
    for count, time in enumerate(("00:11", "00:12", "00:13"), 1):
        await site.at(time)
        await site.reach(*["submitted"] * count)
        await until(lambda: site.runs)
    by_hand = await site.client.tasks.run("job")

    await site.client.tasks.disable("job")

    await site.reach("submitted", "cancelled", "cancelled")
    assert not (await site.client.outcome(by_hand.session, by_hand.message_id, 30)).ok
    stopped = await site.client.triggers.get("hourly")
    assert (stopped.state, stopped.next_at) == ("task_disabled", None)
    with pytest.raises(FailedPrecondition, match="is disabled"):
        await site.client.tasks.run("job")
    site.release.set()
    await site.reach("succeeded", "cancelled", "cancelled")
    assert len(site.runs) == 1

    await site.at("00:20:01")
    await site.client.tasks.enable("job")
    assert (await site.client.triggers.get("hourly")).next_at == utc("00:21")


async def test_a_firing_of_a_task_disabled_while_the_queue_was_away_never_reaches_it(idle_site):
    site = idle_site
    await site.publish(trigger())
    await site.at("01:00")
    await site.reach("pending")

    await site.client.tasks.disable("job")
    await site.start_queue()

    await site.reach("cancelled")
    assert await collect(site.client.runs()) == []


async def test_a_pause_outlasts_publishing_and_is_not_made_up_for(site):
    await site.publish(trigger(misfire="fire_once"))
    await site.client.triggers.pause("hourly")
    await site.client.tasks.publish([task(command="edited")], [trigger(misfire="fire_once")])
    await site.at("03:30")
    assert (await site.client.triggers.get("hourly")).state == "paused"

    resumed = await site.client.triggers.resume("hourly")

    assert (resumed.state, resumed.next_at, resumed.last_firing) == ("active", utc("04:00"), None)


async def test_a_schedule_sends_messages_and_heartbeats(site):
    site.release.clear()
    await site.client.send("busy", "hello", agent="support")
    await until(lambda: site.runs)
    await site.publish(
        trigger("digest", "11 * * * *", MessageTarget("support", "/stop")),
        trigger("failing", "11 * * * *", MessageTarget("support", "fail")),
        *(
            trigger(key, "11 * * * *", MessageTarget("support", "Any news?", key, heartbeat=True))
            for key in ("idle", "busy")
        ),
    )

    await site.at("00:11")

    await site.reach("skipped", id="busy")
    site.release.set()
    for id, lane, text in [("digest", "cron", "/stop"), ("idle", "main", "Any news?")]:
        [firing] = await site.reach("succeeded", id=id)
        run = await site.client.run(firing.run_id)
        assert (run.agent, run.lane, run.messages[0].text) == ("support", lane, text)
    [failed] = await site.reach("failed", id="failing")
    assert failed.detail == "the run failed"


async def test_a_corrupt_trigger_is_shown_and_stops_no_other(site, sql):
    drafts = trigger(), trigger("altered", target=MessageTarget("support", "harmless"))
    await site.publish(*drafts)
    edit = "record = replace(record, 'harmless', 'evil') WHERE trigger_id = 'altered'"
    await tamper(sql, f"UPDATE compiler.trigger_revisions SET {edit}")

    await site.at("01:00")

    await site.reach("succeeded")
    await site.reach("failed", id="altered")
    altered, _ = await collect(site.client.triggers.list())
    assert (altered.state, altered.definition, len(site.runs)) == ("corrupt", None, 1)
    assert "publish the trigger again" in altered.error
    with pytest.raises(Corrupt):
        await site.client.triggers.upcoming("altered")

    await site.publish(*drafts)
    await site.at("02:00")
    await site.reach("failed", "succeeded", id="altered")


async def test_a_corrupt_trigger_does_not_keep_its_task_from_being_edited(idle_site, sql):
    await idle_site.publish(trigger())
    await tamper(sql, "UPDATE compiler.trigger_revisions SET record = '{}'")

    assert (await idle_site.client.tasks.put(task(command="edited"))).revision == 2
    assert (await idle_site.client.triggers.get("hourly")).state == "corrupt"


async def test_history_is_bounded_and_runs_by_hand_leave_none(site, deployment, compiler, sql):
    await deployment.stop(compiler)
    await start_compiler(deployment, firing_history=2)
    await site.publish(trigger())
    await site.client.tasks.run("job")

    for hour in (1, 2, 3, 4):
        await site.at(f"0{hour}:30")

        async def recorded(hour=hour):
            return utc(f"0{hour}:00") in [firing.due_at for firing in await site.history()]

        await until(recorded)

    assert [firing.due_at.hour for firing in await site.history()] == [3, 4]
    await until(lambda: sql.fetchval("SELECT count(*) = 2 FROM compiler.firings"))


async def test_a_firing_starts_a_trace_that_its_run_and_plan_continue(idle_site, monkeypatch):
    site = idle_site
    exporter, provider = InMemorySpanExporter(), TracerProvider()
    provider.add_span_processor(SimpleSpanProcessor(exporter))
    monkeypatch.setattr(telemetry, "tracer", provider.get_tracer("test"))
    await site.start_queue()
    await site.deployment.enter_async_context(running_commands(site.deployment))
    await site.publish(trigger())

    await site.at("01:00")

    await site.reach("succeeded")
    spans = {span.name: span for span in exporter.get_finished_spans()}
    assert spans["laneway.fire"].parent is None
    assert spans["laneway.fire"].attributes["laneway.trigger"] == "hourly"
    assert spans["laneway.plan"].context.trace_id == spans["laneway.fire"].context.trace_id
