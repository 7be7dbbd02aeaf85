"""Why work waits at the queue, and which runs fail or make no progress."""

from collections.abc import Iterator
from datetime import datetime, timedelta
from difflib import get_close_matches
from functools import partial

from laneway._shared.reserved_names import TASK_POOL
from laneway._shared.words import count, since
from laneway.diagnosis._commands import command
from laneway.diagnosis._results import Finding, Severity
from laneway.diagnosis._snapshot import (
    AgentLoad,
    Concern,
    Failures,
    LaneLoad,
    Load,
    Overview,
    Snapshot,
)

LONG_WAIT = timedelta(seconds=30)
"""A shorter wait for a slot is normal, and is not reported."""

_CONCERNS = {
    "slow_model_call": "has been in one model call for {silence}",
    "alive_without_progress": "is alive, but has made no progress for {age}",
    "blocked_tool_call": "has been silent for {silence}, in a call of the tool {tool}",
    "no_sign_of_life": "has given no sign of life for {silence}",
    "finished_but_holds_queued_work": "finished its turn {age} ago, but has not returned",
    "no_work_in_hand": "has had no worker for {silence}",
}


def check_queue(snapshot: Snapshot) -> Iterator[Finding]:
    if not (queue := snapshot.queue):
        return
    for agent in queue.agents:
        if agent.waiting and (not agent.workers or _waits_for_workers(agent, queue)):
            yield lack_of_workers(agent, queue)
    yield from (_failing_agent(failures, queue.time) for failures in queue.failures)
    for lane in queue.lanes:
        if lane.paused or (lane.full and _keeps_work_waiting(lane, queue)):
            yield blocked_lane(lane, queue)
    for worker in queue.workers:
        if worker.frozen:
            summary = f"The worker {worker.id} is connected, but has stopped renewing its leases."
            advice = "It is frozen, or a handler blocks its event loop. Restart it."
            yield Finding(Severity.WARNING, "worker_frozen", "agent", worker.id, summary, advice)
    yield from (lack_of_progress(concern, queue.time) for concern in queue.concerns)
    if queue.partial or queue.concern_count > len(queue.concerns):
        summary = "The queue has more lanes, agents, workers or slow runs than one overview holds."
        yield Finding(Severity.NOTE, "overview_partial", "service", "queue", summary)


def _waits_for_workers(agent: AgentLoad, queue: Overview) -> bool:
    lane = queue.lane(agent.oldest_lane)
    return _waited_long(agent, queue.time) and not (lane.paused or lane.full)


def _keeps_work_waiting(lane: LaneLoad, queue: Overview) -> bool:
    """A run that has no worker would wait in an empty lane too."""
    here = [agent for agent in queue.agents if agent.oldest_lane == lane.name]
    if any(agent.oldest_run_id == lane.oldest_run_id and not agent.workers for agent in here):
        return any(agent.workers and _waited_long(agent, queue.time) for agent in here)
    return _waited_long(lane, queue.time)


def _waited_long(load: Load, now: datetime) -> bool:
    return load.oldest_time is not None and now - load.oldest_time > LONG_WAIT


def _waiting(load: Load, now: datetime) -> str:
    runs, age = count(load.waiting, "run", capped=load.capped), since(load.oldest_time, now)
    return f"{runs} has waited {age}" if load.waiting == 1 else f"{runs} have waited up to {age}"


def near_miss(name: str, queue: Overview) -> str:
    """A sentence about the agent that was probably meant, or nothing."""
    served = {a.name.lower(): a.name for a in queue.agents if a.workers and a.name != TASK_POOL}
    close = get_close_matches(name.lower(), served, 1, cutoff=0.75)
    return f"Was {served[close[0]]!r} meant? That agent has a worker. " if close else ""


def lack_of_workers(agent: AgentLoad, queue: Overview) -> Finding:
    name, waiting = agent.name, _waiting(agent, queue.time)
    whose = "scheduled and manual tasks" if name == TASK_POOL else f"the agent {name!r}"
    finding = partial(Finding, kind="agent", subject=name)
    if not agent.workers and agent.runs_task:
        advice = "Start a runner."
        if name != TASK_POOL and queue.agent(TASK_POOL).workers:
            advice = (
                "The runners that are connected do not take it: the agent is dedicated, they lack "
                "its runtime, or their tokens do not cover it. Start one that does."
            )
        summary = f"No runner serves {whose}; {waiting}."
        commands: tuple[str, ...] = (command("worker"),)
        return finding(
            Severity.ERROR, "no_worker", summary=summary, advice=advice, commands=commands
        )
    if not agent.workers:
        guess = "" if agent.configured else near_miss(name, queue)
        return finding(
            Severity.ERROR,
            "no_worker",
            summary=f"No worker serves {whose}; {waiting}.",
            advice=f"{guess}If so, abort these runs and send again. If not, start its worker."
            if guess
            else "Start its worker. Nothing is lost meanwhile.",
            commands=(command("runs list", agent=name, state="queued"),),
        )
    if not agent.free:
        return finding(
            Severity.WARNING,
            "workers_busy",
            summary=f"No worker for {whose} has a free slot; {waiting}.",
            advice=f"It has {count(agent.workers, 'worker')} with {count(agent.slots, 'slot')}. "
            "Start more workers, or raise their concurrency.",
        )
    limited = [w for w in queue.workers if name in w.agents and (w.session_prefix or w.project)]
    return finding(
        Severity.ERROR,
        "not_taken",
        summary=f"Workers for {whose} have room, but {waiting}.",
        advice=f"The token of the worker {limited[0].id} is limited to some sessions or to one "
        "project. Start a worker whose token covers this work."
        if limited
        else "The queue should have started it. Look at the queue's log.",
        commands=(command("runs show", agent.oldest_run_id),),
    )


def _failing_agent(failures: Failures, now: datetime) -> Finding:
    agent, began = failures.agent, failures.since_time
    advice, commands = (
        "Read the last one's error, and mend that.",
        [command("runs show", failures.last_run_id)],
    )
    if failures.retryable:
        advice += " Then retry them all."
        commands.append(command("runs retry", agent=agent, since=began and f"{began:%FT%T.%fZ}"))
    finding = partial(Finding, kind="agent", subject=agent, advice=advice, commands=tuple(commands))
    if not failures.in_a_row:
        share = f"{failures.failed} of the last {failures.of_latest} runs"
        summary = f"{share} of the agent {agent!r} have failed."
        return finding(Severity.WARNING, "agent_unreliable", summary=summary)
    runs, age = (
        count(failures.in_a_row, "run", capped=failures.capped),
        since(failures.last_time, now),
    )
    summary = f"The last {runs} of the agent {agent!r} have failed, the latest {age} ago."
    return finding(Severity.ERROR, "agent_failing", summary=summary)


def blocked_lane(lane: LaneLoad, queue: Overview) -> Finding:
    name, waiting = lane.name, f"; {_waiting(lane, queue.time)}" if lane.waiting else ""
    if lane.paused:
        severity = Severity.ERROR if lane.waiting else Severity.WARNING
        summary, resume = f"The lane {name} is paused{waiting}.", command("lanes resume", name)
        return Finding(severity, "lane_paused", "lane", name, summary, "", (resume,))
    return Finding(
        Severity.WARNING,
        "lane_full",
        "lane",
        name,
        f"The lane {name} is full, at {count(lane.concurrency, 'run')}{waiting}.",
        "See what holds it. Raise its limit, or keep one share from filling it with a share cap.",
        (
            command("runs list", lane=name, state="running"),
            command("lanes set", name, 2 * lane.concurrency),
        ),
    )


def lack_of_progress(concern: Concern, now: datetime) -> Finding:
    key, age = concern.session, since(concern.progress_time, now)
    finding = partial(Finding, code=concern.condition, kind="session", subject=key)
    overdue = "The queue's timers should have seen to this. Look at its log, and restart it."
    if not concern.run_id:
        summary = f"The backlog of the session {key} should have started {age} ago."
        return finding(Severity.ERROR, summary=summary, advice=overdue)
    if concern.reason == "cycle_of_waits":
        return finding(
            Severity.ERROR,
            code=concern.reason,
            summary=f"The run of {concern.agent!r} in the session {key} is one of several that "
            "wait for each other's children.",
            advice="The queue refuses one of those children within seconds. If this stays, look "
            "at the queue's log, and abort one of the runs.",
            commands=(
                command("runs list", parent=concern.run_id),
                command("abort", key, concern.run_id),
            ),
        )
    what = _CONCERNS.get(concern.reason, "has made no progress for {age}").format(
        age=age, silence=since(concern.alive_time, now), tool=repr(concern.tool)
    )
    behind = concern.backlog_size and f", with {count(concern.backlog_size, 'message')} behind it"
    summary = f"The run of {concern.agent!r} in the session {key} {what}{behind or ''}."
    if concern.condition == "stuck":
        return finding(Severity.ERROR, summary=summary, advice=overdue)
    commands = command("runs logs", concern.run_id), command("abort", key, concern.run_id)
    if concern.condition != "stalled":
        return finding(Severity.NOTE, summary=summary, commands=commands[:1])
    left = since(now, concern.abort_time or now)
    advice = f"If it stays silent, the queue aborts it in {left}. Or stop it now."
    return finding(Severity.WARNING, summary=summary, advice=advice, commands=commands)
