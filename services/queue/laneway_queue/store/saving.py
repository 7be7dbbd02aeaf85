"""Writing back what the rules changed, in one statement."""

from collections.abc import Mapping
from datetime import datetime
from typing import Any

from laneway_kit.database import Sql
from laneway_queue.rules.model import Message, Route, Run
from laneway_queue.rules.session import Arrival, Session
from laneway_queue.rules.settings import UNSET
from laneway_queue.store.columns import Columns, to_json
from laneway_queue.store.feed import STRETCH, stretches

_NO_ROUTE = Route()

_SESSION = Columns(
    key="text",
    stamp="bigint",
    last_event="bigint",
    depth="integer",
    updated_at="timestamptz",
    wake_at="timestamptz",
    joined_at="timestamptz",
    aborts="jsonb",
    run_id="text",
    held_lane="text",
    attempt="jsonb",
    channel="text",
    stored="jsonb",
    governing="jsonb",
    checkpoints="jsonb",
    ownership="jsonb",
)
_MESSAGE_STATE = Columns(
    id="text",
    session="text",
    state="queue.message_state",
    disposition="queue.disposition",
    run_id="text",
    steer_number="integer",
    withdrawn="boolean",
    has_line="boolean",
    ended_at="timestamptz",
    detail="text",
)
_MESSAGE = Columns(
    **_MESSAGE_STATE.types,
    number="bigint",
    accepted_at="timestamptz",
    size="integer",
    max_attempts="integer",
    awaited="boolean",
    kept="boolean",
    parent_run_id="text",
    agent="text",
    lane="text",
    owner="text",
    on_behalf_of="text",
    task="jsonb",
    settings="jsonb",
    duplicate_key="bytea",
    traceparent="text",
    route="jsonb",
    sender="text",
    extras="jsonb",
    command_reply="text",
    text="text",
    limits="jsonb",
    share="text",
    subshare="text",
)
_RUN_STATE = Columns(
    id="text",
    state="queue.run_state",
    cause="queue.end_cause",
    attempts="integer",
    queued_at="timestamptz",
    started_at="timestamptz",
    ended_at="timestamptz",
    first_event="bigint",
    last_event="bigint",
    size="integer",
    exit_status="integer",
    worker_id="text",
    task="jsonb",
    message_ids="jsonb",
    reply="text",
    error="text",
    hand_backs="integer",
    timed_from="timestamptz",
)
_RUN = Columns(
    **_RUN_STATE.types,
    session="text",
    kind="queue.run_kind",
    agent="text",
    lane="text",
    pool="text",
    parent_run_id="text",
    share="text",
    subshare="text",
)

# Updates sessions, messages and runs, and inserts new messages, runs and events. Each parameter is
# a JSON array of rows. The caller holds the lock of every session concerned.
_SAVE = f"""
    WITH sessions AS ({_SESSION.update("queue.sessions", "$1", "key")}),
    messages AS ({_MESSAGE_STATE.update("queue.messages", "$2", "id", "session")}),
    arrivals AS ({_MESSAGE.insert("queue.messages", "$3")}),
    runs AS ({_RUN_STATE.update("queue.runs", "$4", "id")} RETURNING true),
    -- The count waits for that update, so that a session's old run makes way for its new one.
    new_runs AS ({_RUN.insert("queue.runs", "$5")} WHERE (SELECT count(*) FROM runs) >= 0)
    {STRETCH.insert("queue.events", "$6")}
"""


async def save(
    sql: Sql, wakes: Mapping[Session, datetime | None], stamp: int, now: datetime
) -> None:
    """Store the changes of each session, with the time at which it next needs a tick."""
    sessions, messages, arrivals, runs, new_runs = [], [], [], [], []
    events: list[tuple[Any, ...]] = []
    for session, wake_at in wakes.items():
        key, changes = session.key, session.changes
        sessions.append(_session(session, stamp, now, wake_at))
        for message in changes.messages:
            if arrival := changes.arrivals.get(message):
                arrivals.append(_message_state(key, message) + _message(message, arrival))
            else:
                messages.append(_message_state(key, message))
        runs += [_run_state(run) for run in changes.runs if run not in changes.new_runs]
        new_runs += [_run_state(run) + _run(key, run) for run in changes.new_runs]
        events += stretches(key, changes.events, now)

    if sessions:
        await sql.execute(
            _SAVE, *map(to_json, (sessions, messages, arrivals, runs, new_runs, events))
        )


def _session(
    session: Session, stamp: int, now: datetime, wake_at: datetime | None
) -> tuple[Any, ...]:
    run = session.run
    return (
        session.key,
        stamp,
        session.last_event,
        session.depth,
        now,
        wake_at,
        session.joined_at,
        session.aborts or None,
        run and run.id,
        run.lane if run and session.attempt else None,
        session.attempt,
        session.channel,
        None if session.stored is UNSET else session.stored,
        session.governing,
        session.checkpoints or None,
        session.ownership,
    )


def _message_state(session: str, message: Message) -> tuple[Any, ...]:
    return (
        message.id,
        session,
        message.state,
        message.disposition,
        message.run_id,
        message.steer_number,
        message.withdrawn,
        message.has_line,
        message.ended_at,
        message.detail,
    )


def _message(message: Message, arrival: Arrival) -> tuple[Any, ...]:
    agent, route, task, parent_run_id = message.envelope
    content = arrival.content
    has_extras = content.attachments or content.context
    return (
        message.number,
        message.accepted_at,
        message.size,
        message.max_attempts,
        message.awaited,
        arrival.kept,
        parent_run_id,
        agent,
        message.lane,
        *(message.owner or (None, "")),
        task,
        message.settings,
        arrival.duplicate_key,
        content.traceparent,
        None if route == _NO_ROUTE else route,
        content.sender,
        (content.attachments, content.context) if has_extras else None,
        message.command_reply,
        content.text,
        arrival.limits or None,
        *message.share,
    )


def _run_state(run: Run) -> tuple[Any, ...]:
    return (
        run.id,
        run.state,
        run.cause,
        run.attempts,
        run.queued_at,
        run.started_at,
        run.ended_at,
        run.first_event,
        run.last_event,
        run.size,
        run.exit_status,
        run.worker_id,
        run.task,
        [message.id for message in run.messages],
        run.reply,
        run.error,
        run.hand_backs,
        run.timed_from,
    )


def _run(session: str, run: Run) -> tuple[Any, ...]:
    parent_run_id = run.messages[0].envelope.parent_run_id if run.messages else None
    return session, run.kind, run.agent, run.lane, run.pool, parent_run_id, *run.share
