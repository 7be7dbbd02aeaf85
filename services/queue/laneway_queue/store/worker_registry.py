"""Each replica's list of its workers: for operators, and as a hint to `engine/peers`."""

from collections.abc import Sequence
from datetime import timedelta

from laneway_kit.database import Sql
from laneway_queue.rules.overview import WorkerInfo
from laneway_queue.store.columns import from_json, to_json

# Stores the list of replica $1 for the time $2, and deletes other replicas' expired lists if it can
# lock them without waiting.
_PUBLISH = """
    WITH expired AS (
        DELETE FROM queue.rosters WHERE replica = ANY(ARRAY(
            SELECT replica FROM queue.rosters
            WHERE expires_at < (SELECT queue.now()) AND replica <> $1 FOR UPDATE SKIP LOCKED
        ))
    )
    INSERT INTO queue.rosters VALUES ($1, queue.now() + $2, $3)
    ON CONFLICT (replica) DO UPDATE SET expires_at = excluded.expires_at, workers = excluded.workers
"""
# The unexpired lists of all replicas but $1.
_OF_OTHERS = """
    SELECT workers FROM queue.rosters
    WHERE replica <> $1 AND expires_at > (SELECT queue.now()) ORDER BY expires_at
"""


async def publish(
    sql: Sql, replica: str, workers: Sequence[WorkerInfo], lifetime: timedelta
) -> None:
    if workers:
        await sql.execute(_PUBLISH, replica, lifetime, to_json(workers))
    else:
        await sql.execute("DELETE FROM queue.rosters WHERE replica = $1", replica)


async def of_others(sql: Sql, replica: str) -> list[WorkerInfo]:
    """The workers of the most recently published list come last."""
    rows = await sql.fetch(_OF_OTHERS, replica)
    return [worker for (workers,) in rows for worker in from_json(workers, list[WorkerInfo])]
