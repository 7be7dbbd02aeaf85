"""Watching which of the queue's commits are optimistic, what they cost, and holding them up."""

from contextlib import asynccontextmanager
from datetime import timedelta

from laneway_kit.database import _Connection
from laneway_queue.store import lanes, optimistic
from tests.support.queue import engine_transactions, in_engine_transaction
from tests.support.waiting import until


class Commits:
    """Of every replica in this process."""

    def __init__(self, monkeypatch):
        self._verdicts, self._statements = [], []
        # Neither a busy machine nor a lock that a test holds may make a forecast wrong by itself.
        monkeypatch.setattr("laneway_queue.engine.optimistic._CLOCK_ERROR", timedelta(minutes=1))
        save_if = optimistic.save_if

        async def watched(*arguments):
            self._verdicts.append(None)
            verdicts, position = self._verdicts, len(self._verdicts) - 1
            verdicts[position] = await save_if(*arguments)
            return verdicts[position]

        monkeypatch.setattr(optimistic, "save_if", watched)
        for name in ("execute", "fetch", "fetchrow", "fetchval"):
            monkeypatch.setattr(_Connection, name, self._counted(getattr(_Connection, name)))

    async def verdicts(self):
        """Whether each optimistic statement since the last call saved. None if it raised."""
        await until(lambda: not engine_transactions())
        verdicts, self._verdicts = self._verdicts, []
        return verdicts

    async def statements(self):
        """How many the engine has sent since the last call."""
        await until(lambda: not engine_transactions())
        count, self._statements = len(self._statements), []
        return count

    def _counted(self, method):
        async def counted(connection, statement, *arguments, **options):
            # Setting up a connection depends on who had it last, which may be a duty.
            is_set_up = statement.startswith(("SET SESSION", "SELECT pg_backend_pid"))
            if in_engine_transaction() and not is_set_up:
                self._statements.append(statement)
            return await method(connection, statement, *arguments, **options)

        return counted


@asynccontextmanager
async def holding_main(sql):
    async with sql.transaction():
        await lanes.lock(sql, ["main"])
        yield
