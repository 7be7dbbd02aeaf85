"""Does by polling what wake-ups do sooner, so that losing one only costs time."""

from laneway_kit.database import Database
from laneway_queue.engine.engine import Engine
from laneway_queue.engine.operations import Operation
from laneway_queue.engine.workers import Workers
from laneway_queue.store import attempts


async def poll_for_workers(database: Database, engine: Engine, workers: Workers) -> None:
    if workers.have_room():
        engine.admit()
    if workers.by_session:
        async with database.connection(indexes_only=True) as sql:
            keys = await attempts.with_worker_updates(sql, list(workers.by_session))
        if keys:
            await engine.enqueue([Operation(key) for key in keys])
