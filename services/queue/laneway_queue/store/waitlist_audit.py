"""Where the waitlist differs from the queued runs. Each is read a page at a time, with no lock."""

from typing import NamedTuple

from laneway_kit.database import Sql
from laneway_queue.store import lanes
from laneway_queue.store.waitlist import FIRST_RUN, Node

# The $5 subshares with queued runs that follow the given one. It hops from one to the next in the
# index. Each comes with whether its oldest run is ready and a node above that run is missing, and
# whether that run is ready and its lane is closed.
_SUBSHARES = """
    WITH RECURSIVE hop (nth, pool, lane, share, subshare, queued_at) AS (
        SELECT 0, $1::text COLLATE "C", $2::text COLLATE "C", $3::text COLLATE "C",
               $4::text COLLATE "C", NULL::timestamptz
        UNION ALL
        SELECT nth + 1, following.* FROM hop, LATERAL (
            SELECT pool, lane, share, subshare, queued_at FROM queue.runs r
            WHERE state < 'running' AND (r.pool, r.lane, r.share, r.subshare)
                                      > (hop.pool, hop.lane, hop.share, hop.subshare)
            ORDER BY pool, lane, share, subshare, queued_at, id LIMIT 1
        ) following WHERE nth < $5
    )
    SELECT lane, 'subshare', pool, share, subshare,
           is_ready AND nodes < 3 AS is_missing, is_ready AND is_closed AS is_closed
    FROM (SELECT *, queued_at <= (SELECT queue.now()) AS is_ready FROM hop WHERE nth > 0) h,
    LATERAL (
        SELECT count(*) AS nodes, coalesce(bool_or(since IS NULL), false) AS is_closed
        FROM (VALUES ('lane', '', ''), ('share', h.share, ''), ('subshare', h.share, h.subshare))
             AS path (level, share, subshare),
        LATERAL (
            SELECT since FROM queue.waitlist w
            WHERE (w.lane, w.level, w.pool, w.share, w.subshare)
                = (h.lane, path.level::queue.waitlist_level, h.pool, path.share, path.subshare)
            LIMIT 1
        ) node
    ) found ORDER BY nth
"""
# The $6 nodes that follow the given one, each with whether no ready run waits under it.
_NODES = f"""
    WITH clock AS MATERIALIZED (SELECT queue.now())
    SELECT given.*, first.id IS NULL AS is_empty FROM (
        SELECT lane, level, pool, share, subshare FROM queue.waitlist
        WHERE (lane, level, pool, share, subshare) > ($1, $2, $3, $4, $5)
        ORDER BY lane, level, pool, share, subshare LIMIT $6
    ) given LEFT JOIN LATERAL ({FIRST_RUN}) first ON true
    ORDER BY lane, level, pool, share, subshare
"""

START = Node("", "lane", "")


class Page(NamedTuple):
    wrong: list[Node]
    resume_after: Node
    """`START`, after the last page."""


async def find_hidden(sql: Sql, after: Node, limit: int) -> Page:
    """The nodes above ready runs that admission would not find."""
    rows = await sql.fetch(_SUBSHARES, after.pool, after.lane, after.share, after.subshare, limit)
    closed = {row["lane"] for row in rows if row["is_closed"]}
    states = await lanes.states(sql, closed) if closed else {}
    wrong = []
    for lane, _, pool, share, subshare, is_missing, is_closed in rows:
        if is_missing or (is_closed and states[lane].free > 0):
            wrong.append(Node(lane, "lane", pool))
            wrong.append(Node(lane, "share", pool, share))
            wrong.append(Node(lane, "subshare", pool, share, subshare))
    return Page(wrong, Node(*rows[-1][:5]) if len(rows) == limit else START)


async def find_empty(sql: Sql, after: Node, limit: int) -> Page:
    """The nodes under which no ready run waits."""
    rows = await sql.fetch(_NODES, *after, limit)
    wrong = [Node(*row[:5]) for row in rows if row["is_empty"]]
    return Page(wrong, Node(*rows[-1][:5]) if len(rows) == limit else START)
