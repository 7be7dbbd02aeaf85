"""Ticks the sessions whose time has come: quiet windows, leases, timeouts and diagnostics."""

from contextlib import suppress
from datetime import timedelta

from laneway._shared.tracing import is_tracing
from laneway.errors import Unavailable
from laneway_kit.database import Database
from laneway_kit.logs import traced
from laneway_queue.engine.engine import Engine
from laneway_queue.engine.operations import Operation
from laneway_queue.rules.diagnostics import Finding
from laneway_queue.rules.timers import tick
from laneway_queue.store import attempts, traces

_TICKS = 1000


async def tick_due_sessions(database: Database, engine: Engine, poll_seconds: float) -> bool:
    async with database.connection(indexes_only=True) as sql:
        soon = await attempts.waking_within(sql, poll_seconds, _TICKS)
    due = [Operation(key, tick) for key, seconds in soon if seconds <= 0]
    engine.alarm.set(min((seconds for _, seconds in soon if seconds > 0), default=poll_seconds))
    if due:
        await engine.enqueue(due)
    for operation in due:
        if isinstance(operation.result, Finding):
            await _report(database, operation.session, operation.result)
    ticked = sum(not isinstance(operation.result, Exception) for operation in due)
    if len(due) < _TICKS or not ticked:
        await engine.alarm.wait()
    return True


async def _report(database: Database, session: str, finding: Finding) -> None:
    parent = ""
    if is_tracing():
        with suppress(Unavailable):  # the warning matters more than its trace id
            async with database.connection(indexes_only=True) as sql:
                parent = await traces.at_head(sql, session)
    seen = finding.observed
    traced(parent).warning(
        f"session.{finding.condition}",
        session=session,
        state="processing" if seen.processing else "idle",
        age_ms=seen.age // timedelta(milliseconds=1),
        queue_depth=seen.depth,
        reason=finding.reason,
        activity=seen.activity,
        tool=seen.tool or None,
        recovering=finding.recover,
    )
