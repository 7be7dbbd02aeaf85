"""Lanes: their locks, their settings and their free slots.

Lanes can be named without limit and need no row, so each is locked by one of 64 advisory locks,
taken in rising order. Held slots are counted, never kept as a total that could drift, and only
with a snapshot that is taken after the lock is granted.
"""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable
from typing import NamedTuple

from laneway_kit.database import Row, Sql
from laneway_queue.rules.lanes import DEFAULT_CONCURRENCY, LaneSettings
from laneway_queue.rules.model import Rate

# Takes the advisory lock of each lane in `wanted`, until the transaction ends.
LOCK_EACH = """
    SELECT pg_advisory_xact_lock(hashtext('laneway.queue.lane'), stripe)
    FROM (SELECT DISTINCT hashtext(lane) & 63 AS stripe FROM wanted ORDER BY 1) stripes
"""
# Shares the lock of each lane in `wanted`. Then, for those in which runs are `started`, it takes a
# second lock alone, from another 64.
SHARE_EACH = """
    SELECT CASE WHEN stripe < 64
        THEN pg_advisory_xact_lock_shared(hashtext('laneway.queue.lane'), stripe)
        ELSE pg_advisory_xact_lock(hashtext('laneway.queue.lane'), stripe) END
    FROM (
        SELECT hashtext(lane) & 63 AS stripe FROM wanted
        UNION SELECT (hashtext(lane) & 63) + 64 FROM wanted WHERE started > 0 ORDER BY 1
    ) stripes
"""
# For each of the lanes $1, how many slots each share holds.
_ACTIVE_SHARES = """
    SELECT held_lane, (SELECT share FROM queue.runs WHERE id = run_id), count(*)
    FROM queue.sessions WHERE held_lane = ANY($1) GROUP BY 1, 2
"""
# A page of lanes from the name $1 on, with their settings and their numbers of active and waiting
# runs. A lane is listed if it has a row or any such run.
_DESCRIBE = """
    WITH waiting AS (
        SELECT lane AS name, count(*) FROM queue.runs WHERE state = 'queued' GROUP BY 1
    ), active AS (
        SELECT held_lane AS name, count(*) FROM queue.sessions
        WHERE held_lane IS NOT NULL GROUP BY 1
    )
    SELECT name, concurrency, paused, share_cap, rate_runs, rate_period,
           coalesce(active.count, 0) AS active, coalesce(waiting.count, 0) AS waiting
    FROM queue.lanes FULL JOIN active USING (name) FULL JOIN waiting USING (name)
    WHERE name >= $1 AND ($3::text[] IS NULL OR name = ANY($3)) ORDER BY name LIMIT $2
"""
_SAVE = """
    INSERT INTO queue.lanes (name, concurrency, paused, share_cap, rate_runs, rate_period)
    VALUES ($1, $2, $3, $4, $5, $6)
    ON CONFLICT (name) DO UPDATE
    SET concurrency = $2, paused = $3, share_cap = $4, rate_runs = $5, rate_period = $6
"""


class LaneState(NamedTuple):
    settings: LaneSettings
    held: int
    pools: list[str]
    """Those that have a run ready to start in it."""

    @property
    def free(self) -> int:
        return self.settings.free_slots(self.held)


def settings_in(row: Row) -> LaneSettings:
    rate = Rate(row["rate_runs"], row["rate_period"]) if row["rate_runs"] else None
    concurrency = row["concurrency"] or DEFAULT_CONCURRENCY
    return LaneSettings(concurrency, bool(row["paused"]), row["share_cap"], rate)


def states_in(rows: Iterable[Row]) -> dict[str, LaneState]:
    return {r["name"]: LaneState(settings_in(r), r["held"], r["waiting_pools"]) for r in rows}


async def lock(sql: Sql, lanes: Collection[str]) -> None:
    await sql.execute(f"WITH wanted (lane) AS (SELECT unnest($1::text[])) {LOCK_EACH}", list(lanes))


async def states(sql: Sql, lanes: Collection[str]) -> dict[str, LaneState]:
    return states_in(await sql.fetch("SELECT * FROM queue.lane_states($1)", list(lanes)))


async def state(sql: Sql, lane: str) -> LaneState:
    return (await states(sql, [lane]))[lane]


async def active_shares(sql: Sql, lanes: Collection[str]) -> defaultdict[str, Counter[str]]:
    active: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for lane, share, count in await sql.fetch(_ACTIVE_SHARES, list(lanes)) if lanes else ():
        active[lane][share] = count
    return active


async def describe(sql: Sql, first: str, limit: int, among: list[str] | None = None) -> list[Row]:
    return await sql.fetch(_DESCRIBE, first, limit, among)


async def save(sql: Sql, name: str, settings: LaneSettings) -> None:
    concurrency, paused, share_cap, rate = settings
    await sql.execute(_SAVE, name, concurrency, paused, share_cap, *(rate or (None, None)))


async def delete(sql: Sql, names: Collection[str]) -> None:
    await sql.execute("DELETE FROM queue.lanes WHERE name = ANY($1)", list(names))
