"""The waitlist: who is next for a slot, found without reading what cannot start.

For each pool it is a tree with three levels: the lanes in which the pool has a run ready to start,
the shares that have one there, and their subshares. Each level is indexed by place, so admission
reads the front of each and no more, however many lanes, shares and runs wait.

Invariants, at every commit:
- A node exists exactly while a ready run waits under it. A delayed run is added by its tick.
- A lane is *open*, and has a place, exactly while it has a free slot and is not paused.
- Whoever queues, starts or cancels a run, frees a slot or changes a lane holds that lane's lock,
  and calls `refresh` before it commits. An optimistic commit need not, as nothing waits there.

No limit rests on the tree. Were it wrong, a run would only start late: see `duties/waitlist`.
"""

from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from datetime import datetime
from typing import Literal, NamedTuple

from laneway_kit.database import Sql
from laneway_queue.rules import limits
from laneway_queue.rules.admission import Place, WaitingRun
from laneway_queue.store import lanes
from laneway_queue.store.columns import Columns, to_json

_SCOPE = Columns(pool="text", prefix="text", project="text", most="integer")
_WANTED = Columns(**_SCOPE.types, lane="text", capped="jsonb", elsewhere="boolean")
_NODE = Columns(
    lane="text",
    level="queue.waitlist_level",
    pool="text",
    share="text",
    subshare="text",
    turn_at="timestamptz",
    is_open="boolean",
)

# The run `r` is in the `given` scope of a worker's token.
_IN_SCOPE = """
    starts_with(r.session, given.prefix)
    AND (given.project = '' OR r.task IS NULL OR r.task->>0 = given.project)
"""
# The queued runs `r` under a node. The two ways of testing the state choose between two indexes.
_IN_LANE = "queue.runs r WHERE state = 'queued' AND r.pool = {0}.pool AND r.lane = {0}.lane"
_IN_SHARE = """
    queue.runs r
    WHERE state < 'running' AND r.pool = {0}.pool AND r.lane = {0}.lane AND r.share = {0}.share
"""
_IN_SUBSHARE = _IN_SHARE + " AND r.subshare = {0}.subshare"

# Finds for each scope $2 its first open lanes, locks those and the lanes $1, and returns the states
# of all, each with the pools that may have more open lanes. A lane with a share cap can be open and
# yet start nothing, so for each of those one more is taken, and then $4 more.
_LOCK_LANES = f"""
    WITH first_open AS MATERIALIZED (
        SELECT pool, most + spare AS asked, ARRAY(
            SELECT lane FROM queue.waitlist w
            WHERE level = 'lane' AND w.pool = given.pool AND since IS NOT NULL AND (
                given.prefix = '' AND given.project = ''
                OR (SELECT true FROM {_IN_LANE.format("w")} AND {_IN_SCOPE}
                    AND queued_at <= $3 LIMIT 1)
            )
            ORDER BY since, run_id LIMIT most + spare
        ) AS lanes
        FROM ({_SCOPE.select("$2")}) given,
             (SELECT count(*) + $4 AS spare FROM queue.lanes WHERE share_cap IS NOT NULL) capped
    ), wanted (lane) AS (
        SELECT unnest($1::text[]) UNION SELECT unnest(lanes) FROM first_open
    ), locks AS ({lanes.LOCK_EACH})
    SELECT *, ARRAY(SELECT pool FROM first_open WHERE cardinality(lanes) = asked) AS crowded
    FROM queue.lane_states(ARRAY(SELECT lane FROM wanted WHERE (SELECT count(*) FROM locks) >= 0))
"""
_STARTABLE = f"r.queued_at <= $2 AND r.session <> ALL($3) AND {_IN_SCOPE}"
# For each `Wanted`, the runs that have the next turns, leaving out the sessions $3. The `most` are
# divided evenly among the first shares, and a share's among its first subshares. Each run comes
# with the places of its share and subshare, whether it is the last that was asked for, and whether
# there may be more shares or subshares. It locks nothing, so the engine checks each run again.
_FRONT = f"""
    WITH given AS MATERIALIZED (
        SELECT *, ARRAY(
            SELECT (SELECT share FROM queue.runs WHERE id = run_id) FROM queue.sessions
            WHERE elsewhere AND held_lane = wanted.lane
        ) AS active FROM ({_WANTED.select("$1")}) wanted
    )
    SELECT elsewhere, s.since, s.run_id, b.since, b.run_id,
           s.found = given.most OR b.found = s.each, r.*
    FROM given, LATERAL (
        SELECT *, count(*) OVER () AS found, (given.most - 1) / count(*) OVER () + 1 AS each FROM (
            SELECT * FROM queue.waitlist w
            WHERE level = 'share' AND w.pool = given.pool AND w.lane = given.lane
              AND NOT given.capped ? w.share AND w.share <> ALL(given.active)
              AND (SELECT true FROM {_IN_SHARE.format("w")} AND {_STARTABLE} LIMIT 1)
            ORDER BY since, run_id LIMIT given.most
        ) shares
    ) s, LATERAL (
        SELECT *, count(*) OVER () AS found, (s.each - 1) / count(*) OVER () + 1 AS each FROM (
            SELECT * FROM queue.waitlist w
            WHERE level = 'subshare' AND w.pool = s.pool AND w.lane = s.lane AND w.share = s.share
              AND (SELECT true FROM {_IN_SUBSHARE.format("w")} AND {_STARTABLE} LIMIT 1)
            ORDER BY since, run_id LIMIT s.each
        ) subshares
    ) b, LATERAL (
        SELECT row_number() OVER (ORDER BY queued_at, id) = b.each AS is_last, * FROM (
            SELECT queued_at, id, session, lane, pool, size, task->>0, share, subshare
            FROM {_IN_SUBSHARE.format("b")} AND {_STARTABLE}
            ORDER BY queued_at, id LIMIT b.each
        ) runs
    ) r
"""
# A ready run under the node `given`, by the time in `clock`: the oldest, unless it is a share.
FIRST_RUN = f"""
    (SELECT queued_at, id FROM {_IN_LANE.format("given")} AND given.level = 'lane'
     AND queued_at <= (SELECT now FROM clock) ORDER BY queued_at, id LIMIT 1)
    UNION ALL
    (SELECT queued_at, id FROM {_IN_SHARE.format("given")} AND given.level = 'share'
     AND queued_at <= (SELECT now FROM clock) ORDER BY subshare, queued_at, id LIMIT 1)
    UNION ALL
    (SELECT queued_at, id FROM {_IN_SUBSHARE.format("given")} AND given.level = 'subshare'
     AND queued_at <= (SELECT now FROM clock) ORDER BY queued_at, id LIMIT 1)
"""
# Brings the given nodes in line with the runs as they are stored now, and returns the open lanes
# among them. The clock is read anew, since the lock's last holder may have read it after we did.
# A lane's place is its oldest run's. Another node's is that of its first run, and then its last
# turn, which has no run's id.
_REFRESH = f"""
    WITH clock AS MATERIALIZED (SELECT queue.now()),
    nodes AS MATERIALIZED (
        SELECT given.*, first.*
        FROM clock, ({_NODE.select("$1")}) given LEFT JOIN LATERAL ({FIRST_RUN}) first ON true
    ), emptied AS (
        DELETE FROM queue.waitlist WHERE ctid = ANY(ARRAY(
            SELECT (SELECT ctid FROM queue.waitlist w
                    WHERE (w.lane, w.level, w.pool, w.share, w.subshare)
                        = (n.lane, n.level, n.pool, n.share, n.subshare))
            FROM nodes n WHERE id IS NULL
        ))
    ), placed AS (
        INSERT INTO queue.waitlist AS stored
        SELECT lane, level, pool, share, subshare,
               CASE WHEN is_open THEN coalesce(turn_at, queued_at) END,
               CASE WHEN is_open AND turn_at IS NULL THEN id ELSE '' END
        FROM nodes WHERE id IS NOT NULL
        ON CONFLICT (lane, level, pool, share, subshare) DO UPDATE
        SET since = excluded.since, run_id = excluded.run_id
        WHERE CASE WHEN stored.level = 'lane' THEN stored.run_id <> excluded.run_id
                   ELSE excluded.run_id = '' END
    )
    SELECT lane, pool FROM nodes WHERE level = 'lane' AND is_open AND id IS NOT NULL
"""


class Scope(NamedTuple):
    """The runs of one pool that some workers' tokens cover, and how many those can take."""

    pool: str
    prefix: str
    project: str
    most: int

    def covers(self, other: "Scope") -> bool:
        return (
            self.pool == other.pool
            and other.prefix.startswith(self.prefix)
            and self.project in ("", other.project)
        )


def merged(scopes: Iterable[Scope]) -> list[Scope]:
    """Those that have room, with the room of like ones added up."""
    room: Counter[tuple[str, str, str]] = Counter()
    for pool, prefix, project, most in scopes:
        room[pool, prefix, project] += max(most, 0)
    return [Scope(*scope, min(most, limits.BATCH)) for scope, most in room.items() if most]


class Wanted(NamedTuple):
    """Asks for the next runs of one scope in one lane, but none of the `capped` shares."""

    pool: str
    prefix: str
    project: str
    most: int
    lane: str
    capped: Sequence[str]
    elsewhere: bool = False
    """The scope is another replica's, and only shares that hold no slot in the lane are wanted."""


class Front(NamedTuple):
    """What was read of the front of some lanes."""

    runs: dict[str, WaitingRun]
    """By id."""
    places: dict[str, dict[str | tuple[str, str], Place]]
    """By lane, as in a `Vacancy`."""
    read_up_to: dict[str, dict[tuple[str, str], WaitingRun]]
    """By lane, as in a `Vacancy`."""
    partial: set[str]
    """The lanes in which more shares or subshares may wait than were read."""
    elsewhere: dict[tuple[str, str], tuple[Place, WaitingRun]]
    """By lane and share, its place and a run that another replica could start."""


class Node(NamedTuple):
    lane: str
    level: Literal["lane", "share", "subshare"]
    pool: str
    share: str = ""
    subshare: str = ""


async def lock_lanes(
    sql: Sql, names: Collection[str], scopes: Sequence[Scope], now: datetime, spare: int
) -> tuple[dict[str, lanes.LaneState], list[str]]:
    """Lock these lanes, and the first of those in which the scopes may start a run.

    `spare` more are taken than a scope could use. Also returns the pools that may have still more.
    """
    rows = await sql.fetch(_LOCK_LANES, list(names), to_json(scopes), now, spare)
    return lanes.states_in(rows), rows[0]["crowded"] if rows else []


async def front(
    sql: Sql, wanted: Sequence[Wanted], now: datetime, except_sessions: Collection[str]
) -> Front:
    found = Front({}, {}, {}, set(), {})
    rows = await sql.fetch(_FRONT, to_json(wanted), now, list(except_sessions)) if wanted else ()
    for elsewhere, share_since, share_run, since, first_run, has_more, is_last, *values in rows:
        run = WaitingRun(*values)
        if elsewhere:
            key, first = (run.lane, run.share), ((share_since, share_run), run)
            found.elsewhere[key] = min(first, found.elsewhere.get(key, first))
            continue
        subshare = run.share, run.subshare
        found.runs[run.run_id] = run
        places = found.places.setdefault(run.lane, {})
        # Each pool has nodes of its own, and the earliest stands for them all.
        for node, place in ((run.share, (share_since, share_run)), (subshare, (since, first_run))):
            places[node] = min(place, places.get(node, place))
        if is_last:
            read_up_to = found.read_up_to.setdefault(run.lane, {})
            read_up_to[subshare] = min(run, read_up_to.get(subshare, run))
        if has_more:
            found.partial.add(run.lane)
    return found


async def refresh(
    sql: Sql, turns: Mapping[Node, datetime | None], open_lanes: Collection[str]
) -> list[tuple[str, str]]:
    """Add, move or delete these nodes. One with a time has had its turn, and goes to the back.

    Returns each lane and pool among them in which a run waits beside a free slot.
    """
    rows = [
        (*node, turn_at, node.level != "lane" or node.lane in open_lanes)
        for node, turn_at in turns.items()
    ]
    return [(lane, pool) for lane, pool in await sql.fetch(_REFRESH, to_json(rows))]


async def refresh_lanes(sql: Sql, names: Collection[str], nodes: Collection[Node] = ()) -> None:
    """Open or close these lanes as they are stored now, and refresh these `nodes` of theirs."""
    states = await lanes.states(sql, names)
    tops = [Node(name, "lane", pool) for name, state in states.items() for pool in state.pools]
    free = {name for name, state in states.items() if state.free > 0}
    await refresh(sql, dict.fromkeys((*tops, *nodes)), free)
