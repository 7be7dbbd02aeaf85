"""Saving in one round trip: a statement that writes only if all that was assumed is still true.

It takes the locks of any other transaction, in the same order, and holds them until it commits.
Lanes are the exception. It changes no waitlist, so it shares a lane's lock with others of its kind,
and if it starts runs there it takes a second lock against those that would count the same slots.
"""

from collections.abc import Collection, Mapping, Sequence
from datetime import datetime, timedelta
from functools import cache
from typing import NamedTuple
from uuid import UUID

import asyncpg

from laneway_kit.database import Sql
from laneway_queue.rules.lanes import DEFAULT_CONCURRENCY
from laneway_queue.store import lanes, loading, saving
from laneway_queue.store.columns import Columns, to_json
from laneway_queue.store.heartbeat import DOWNTIME

_LANE_USE = Columns(lane="text", started="integer", freed="integer")

# Locks the sessions whose stamps are the JSON object $3, and says whether all have those stamps and
# were last written no later than the assumed time. Then the snapshot has their latest rows too.
_SESSIONS = f"""
    locked AS (
        SELECT key, stamp, updated_at FROM queue.sessions
        WHERE key = ANY(ARRAY(SELECT jsonb_object_keys($3))) ORDER BY key FOR UPDATE
    ), sessions_hold AS MATERIALIZED (
        SELECT count(*) = $4 AS ok FROM locked
        WHERE stamp = ($3->key)::bigint AND updated_at <= {saving.NOW}
    )
"""
# Locks the lanes $8, and gives a row for each in which the runs could not simply start and end.
_LANES = f"""
    wanted AS MATERIALIZED ({_LANE_USE.select("$8")} WHERE (SELECT ok FROM sessions_hold)),
    locks AS ({lanes.SHARE_EACH}),
    hindered AS (
        SELECT FROM queue.lane_states(
            ARRAY(SELECT lane FROM wanted WHERE (SELECT count(*) FROM locks) >= 0)
        ) state, LATERAL (SELECT * FROM wanted WHERE lane = state.name LIMIT 1) use
        WHERE paused OR share_cap IS NOT NULL OR rate_runs IS NOT NULL OR waiting_pools <> '{{}}'
           OR started > 0 AND held - freed + started > coalesce(concurrency, {DEFAULT_CONCURRENCY})
    )
"""
# No lane is hindered, and no run of the pools $9 waits elsewhere for the workers' room.
_LANES_HOLD = """
    NOT EXISTS (SELECT FROM hindered) AND NOT EXISTS (
        SELECT FROM queue.waitlist WHERE level = 'lane' AND since IS NOT NULL AND pool = ANY($9)
    )
"""
# None of the sessions in the first parameter filled in exists, and the second is the event floor.
_NEW_SESSIONS_HOLD = """
    NOT EXISTS (SELECT FROM queue.sessions WHERE key = ANY({}))
    AND (SELECT event_floor FROM queue.config) = {}
"""
# A rival may be creating the same session, and waiting for a lane that this statement has locked.
_GIVE_UP_SOON = "set_config('lock_timeout', '20ms', true) <> ''"
# The CASE makes PostgreSQL read the clock only after the last lock is granted.
_VERDICT = f"""
    verdict AS MATERIALIZED (
        SELECT CASE WHEN (SELECT ok FROM sessions_hold) AND {{}} THEN
            (SELECT stamp FROM queue.config) = $5 AND {DOWNTIME} = $6
            AND queue.now() - {saving.NOW} BETWEEN '-1 ms' AND $7 AND {{}}
        END AS ok
    )
"""


class LaneUse(NamedTuple):
    lane: str
    started: int
    freed: int


class Assumptions(NamedTuple):
    """What a batch was worked out from, apart from the time."""

    stamps: Mapping[str, int]
    new_sessions: Collection[str]
    event_floor: int
    config_stamp: UUID
    downtime: timedelta
    clock_error: timedelta
    """How far the database's clock may be ahead of the batch's time."""
    lanes: Sequence[LaneUse]
    """These have no cap, rate or pause, nothing waits in them, and the started runs fit."""
    pools: Collection[str]
    """No run of these waits beside a free slot. It matters only with `lanes`."""
    arriving: loading.Arriving
    """None of these has been seen before."""


@cache
def _statement(
    parts: tuple[str, ...], with_lanes: bool, with_arrivals: bool, with_new: bool
) -> str:
    checks, conditions, parameters = [_SESSIONS], ["true"], 7
    if with_lanes:
        checks.append(_LANES)
        conditions.append(_LANES_HOLD)
        parameters += 2
    if with_arrivals:
        parameters += 1
        conditions.append(f"{loading.SEEN.format(f'${parameters}')} IS NULL")
    if with_new:
        parameters += 2
        conditions.append(_NEW_SESSIONS_HOLD.format(f"${parameters - 1}", f"${parameters}"))
    checks.append(_VERDICT.format(" AND ".join(conditions), _GIVE_UP_SOON if with_new else "true"))
    rows = "(SELECT ${}::jsonb FROM verdict WHERE ok)"
    writes = saving.writes({name: rows.format(n) for n, name in enumerate(parts, parameters + 1)})
    return f"WITH {', '.join([*checks, *writes])} SELECT ok, {saving.STAMP} FROM verdict"


async def save_if(
    sql: Sql, assumed: Assumptions, rows: Mapping[str, str], stamp: int, now: datetime
) -> bool:
    """Write what `saving.rows_of` gave, or else nothing. Says which."""
    arguments = [now, stamp, to_json(assumed.stamps), len(assumed.stamps)]
    arguments += [assumed.config_stamp, assumed.downtime, assumed.clock_error]
    if assumed.lanes:
        arguments += [to_json(assumed.lanes), list(assumed.pools)]
    if assumed.arriving:
        arguments.append(loading.ids_and_keys(assumed.arriving))
    if assumed.new_sessions:
        arguments += [list(assumed.new_sessions), assumed.event_floor]
    checked = assumed.lanes, assumed.arriving, assumed.new_sessions
    statement = _statement(tuple(rows), *map(bool, checked))
    try:
        return bool(await sql.fetchval(statement, *arguments, *rows.values()))
    except asyncpg.LockNotAvailableError:
        return False
    except (asyncpg.IntegrityConstraintViolationError, asyncpg.DataError):
        return False  # a locking transaction meets it again, and finds the session at fault
