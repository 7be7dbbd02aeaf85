"""The runs that count toward their senders' rates. They are written under their lane's lock."""

from collections.abc import Collection, Mapping, Sequence
from datetime import datetime, timedelta
from typing import NamedTuple

from laneway_kit.database import Sql
from laneway_queue.rules.model import Rate
from laneway_queue.store.columns import Columns, to_json

_PACED = Columns(
    run_id="text",
    session="text",
    lane="text",
    sender="bytea",
    joins_at="timestamptz",
    expires_at="timestamptz",
)
# For each given lane and sender, by its position from 1: the `most` latest expiries after $4.
_LATEST = """
    SELECT position, ARRAY(
        SELECT expires_at FROM queue.paced_runs p
        WHERE p.lane = given.lane AND p.sender = given.sender AND NOT outdated AND expires_at > $4
        ORDER BY expires_at DESC LIMIT most
    )
    FROM unnest($1::text[], $2::bytea[], $3::integer[]) WITH ORDINALITY
         AS given (lane, sender, most, position)
"""
# The runs of lane $1 that have joined it count for the new period $2, and the others are outdated.
_FOLLOW_CHANGE = """
    UPDATE queue.paced_runs
    SET outdated = joins_at > (SELECT queue.now()), expires_at = joins_at + $2
    WHERE lane = $1 AND NOT outdated
"""
_OUTDATED = """
    SELECT run_id, session, joins_at FROM queue.paced_runs
    WHERE outdated ORDER BY expires_at, run_id LIMIT $1
"""
# Deletes the rows that match the condition filled in. Without a lane's lock, it must not wait.
_DELETE_FREE = """
    DELETE FROM queue.paced_runs WHERE ctid = ANY(ARRAY(
        SELECT ctid FROM queue.paced_runs WHERE {} FOR UPDATE SKIP LOCKED
    )) RETURNING true
"""
# A row with another time than was read is from a later change of the rate, and has to stay.
_DELETE_OUTDATED = _DELETE_FREE.format(
    "run_id = ANY($1) AND outdated AND joins_at = ($2::timestamptz[])[array_position($1, run_id)]"
)
_DELETE_EXPIRED = _DELETE_FREE.format(
    "NOT outdated AND expires_at < (SELECT queue.now()) ORDER BY expires_at LIMIT $1"
)

LaneSender = tuple[str, bytes]


class PacedRun(NamedTuple):
    run_id: str
    session: str
    lane: str
    sender: bytes
    joins_at: datetime
    expires_at: datetime


class Outdated(NamedTuple):
    """A run that is held back by a rate which has changed since."""

    run_id: str
    session: str
    joins_at: datetime


async def latest_expiries(
    sql: Sql, counts: Mapping[LaneSender, int], now: datetime
) -> dict[LaneSender, list[datetime]]:
    """Up to so many for each sender, in rising order."""
    senders = list(counts)
    rows = await sql.fetch(_LATEST, *zip(*senders, strict=True), list(counts.values()), now)
    return {senders[position - 1]: expiries[::-1] for position, expiries in rows}


async def add(sql: Sql, runs: Sequence[PacedRun]) -> None:
    await sql.execute(_PACED.insert("queue.paced_runs", "$1"), to_json(runs))


async def remove(sql: Sql, run_ids: Collection[str]) -> None:
    await sql.execute("DELETE FROM queue.paced_runs WHERE run_id = ANY($1)", list(run_ids))


async def follow_change(sql: Sql, lane: str, rate: Rate | None) -> None:
    await sql.execute(_FOLLOW_CHANGE, lane, rate.period if rate else timedelta())


async def outdated(sql: Sql, limit: int) -> list[Outdated]:
    """Those that would have joined first."""
    return [Outdated(*row) for row in await sql.fetch(_OUTDATED, limit)]


async def delete_outdated(sql: Sql, runs: Sequence[Outdated]) -> None:
    ids, times = [run.run_id for run in runs], [run.joins_at for run in runs]
    await sql.execute(_DELETE_OUTDATED, ids, times)


async def delete_expired(sql: Sql, limit: int) -> bool:
    """Says if more may wait."""
    return len(await sql.fetch(_DELETE_EXPIRED, limit)) == limit
