"""Times anew the runs that an earlier sender rate holds back, and deletes what no longer counts."""

from functools import partial

from laneway_kit.database import Database
from laneway_queue.engine.engine import Engine
from laneway_queue.engine.operations import Operation
from laneway_queue.rules import limits
from laneway_queue.rules.rates import time_anew
from laneway_queue.store import rates


async def follow_rates(database: Database, engine: Engine) -> bool:
    async with database.connection(indexes_only=True) as sql:
        outdated = await rates.outdated(sql, limits.BATCH)
        if not outdated:
            return await rates.delete_expired(sql, limits.BATCH)
    operations = {
        run: Operation(run.session, partial(time_anew, run.run_id, run.joins_at))
        for run in outdated
    }
    await engine.enqueue(list(operations.values()))
    done = [run for run, operation in operations.items() if operation.result is None]
    async with database.connection(indexes_only=True) as sql:
        await rates.delete_outdated(sql, done)
    return bool(done)
