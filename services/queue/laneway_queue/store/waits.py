"""Which runs wait for which children, and the refusals that break their cycles.

Replicas look at different moments, and could each refuse another child for the same cycle. So
refusals are decided in rounds, in one row: a replica stores its choice only if the round that it
saw is still the current one, and the next round opens only when that choice has been carried out.
"""

from collections.abc import Sequence
from typing import NamedTuple

from laneway_kit.database import Sql
from laneway_queue.rules.attempts import session_of
from laneway_queue.rules.deadlocks import Child, Place, QueuedRun, Refusal, Slot, Waits
from laneway_queue.rules.settings import InForce, Mode
from laneway_queue.store.columns import from_json, to_json
from laneway_queue.store.history import Ref
from laneway_queue.store.lanes import settings_in
from laneway_queue.store.saving import new_stamp

MOST_WAITS = 50_000

WAITERS = """coalesce(
    m.waiters,
    CASE WHEN m.awaited THEN jsonb_build_object(m.parent_run_id, m.accepted_at) ELSE '{}' END
)"""
"""Of the message `m`: by run id, since when. A wait from before a run's attempt began is void."""

# The oldest waits of running runs that have not been told to stop, each with the run that holds
# the child's session. It reads only unfinished children, and locks nothing.
_WAITS = f"""
    SELECT m.session, m.id, m.lane, m.share, m.state, home.governing,
           waiter.session AS waiter, waiter.lane AS held_lane, waiter.share AS held_share, held.*,
           run.state AS run_state, run.lane AS run_lane, run.share AS run_share,
           jsonb_array_length(run.message_ids) AS run_messages
    FROM (
        SELECT session, id, lane, share, state, run_id, since::timestamptz
        FROM (
            SELECT session, id, lane, share, state, {WAITERS} AS waiters FROM queue.messages m
            WHERE parent_run_id IS NOT NULL AND ended_at IS NULL
              AND (awaited OR waiters IS NOT NULL)
            ORDER BY accepted_at LIMIT $1
        ) awaited, jsonb_each_text(waiters) AS wait (run_id, since) LIMIT $1
    ) m
    CROSS JOIN LATERAL (SELECT * FROM queue.runs WHERE id = m.run_id LIMIT 1) waiter
    CROSS JOIN LATERAL (SELECT * FROM queue.sessions WHERE key = m.session LIMIT 1) home
    LEFT JOIN LATERAL (SELECT * FROM queue.lanes WHERE name = waiter.lane LIMIT 1) held ON true
    LEFT JOIN LATERAL (SELECT * FROM queue.runs WHERE id = home.run_id LIMIT 1) run ON true
    WHERE waiter.state = 'running' AND waiter.cause IS NULL AND waiter.started_at <= m.since
"""
# Adds a run to the waiters of child $2 if $5, and otherwise removes it. The run is that of the
# attempt with token $4, and nothing changes unless that attempt is current.
_RECORD = f"""
    UPDATE queue.messages m
    SET waiters = CASE WHEN $5 THEN {WAITERS} || jsonb_build_object(waiter.run_id, queue.now())
                       ELSE {WAITERS} - waiter.run_id END
    FROM (SELECT run_id FROM queue.sessions WHERE key = $3 AND attempt->>'token' = $4) waiter
    WHERE m.ctid = (SELECT ctid FROM queue.messages WHERE id = $2 AND session = $1 LIMIT 1)
      AND m.ended_at IS NULL AND m.parent_run_id IS NOT NULL
"""


class Round(NamedTuple):
    number: int
    refusals: list[Refusal]
    """Decided, and perhaps not yet carried out."""


async def read(sql: Sql) -> Waits:
    waits = Waits()
    for row in await sql.fetch(_WAITS, MOST_WAITS):
        session, waiter = row["session"], row["waiter"]
        run_slot = Slot(row["run_lane"], row["run_share"])
        if row["state"] != "in_run":
            governing = from_json(row["governing"], InForce)
            may_merge = row["state"] != "backlog" or governing.mode is Mode.COLLECT
            slot = None if may_merge else Slot(row["lane"], row["share"])
            child = Child(session, row["id"], Place.BEHIND, slot)
        elif row["run_state"] == "queued":
            child = Child(session, row["id"], Place.QUEUED, run_slot)
        else:
            child = Child(session, row["id"], Place.RUNNING, None)
        waits.children.setdefault(child, []).append(waiter)
        waits.holding[waiter] = Slot(row["held_lane"], row["held_share"])
        waits.lanes[row["held_lane"]] = settings_in(row)
        if row["run_state"] == "queued":
            waits.queued[session] = QueuedRun(run_slot, row["run_messages"])
    return waits


async def record(sql: Sql, child: Ref, token: str, *, waiting: bool) -> None:
    """Locks the child's session and stamps it anew, as any change to an unfinished message must."""
    await sql.execute("UPDATE queue.sessions SET stamp = $2 WHERE key = $1", child[0], new_stamp())
    await sql.execute(_RECORD, *child, session_of(token), token, waiting)


async def current_round(sql: Sql) -> Round:
    ((number, refusals),) = await sql.fetch("SELECT round, refusals FROM queue.deadlocks")
    return Round(number, from_json(refusals, list[Refusal]))


async def open_round(sql: Sql, after: int, refusals: Sequence[Refusal]) -> None:
    """Does nothing if another replica has opened that round already."""
    await sql.execute(
        "UPDATE queue.deadlocks SET round = round + 1, refusals = $2 WHERE round = $1",
        after,
        to_json(refusals),
    )
