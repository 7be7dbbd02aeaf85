"""Puts back on the waitlist any waiting run that is missing from it.

A replica of version 0.1 keeps no waitlist, and it serves beside this one during an upgrade. A clock
that is set back can also hide a run for a while.
"""

from laneway_kit.database import Database
from laneway_queue.engine.engine import Engine
from laneway_queue.engine.operations import Operation
from laneway_queue.engine.workers import Workers
from laneway_queue.rules.timers import tick
from laneway_queue.store import lanes, waitlist

_SUBSHARES_PER_STEP = 50


class WaitlistRepairer:
    """Goes round all that waits, a few subshares at each step, while a worker here has room."""

    def __init__(self, database: Database, engine: Engine, workers: Workers) -> None:
        self._database = database
        self._engine = engine
        self._workers = workers
        self._after = waitlist.BEFORE_ALL

    async def repair(self) -> bool:
        if not self._workers.have_room():
            return False
        async with self._database.connection(indexes_only=True) as sql:
            found = await waitlist.inspect(sql, self._after, _SUBSHARES_PER_STEP)
            closed = {each.subshare.lane for each in found if each.is_closed}
            states = await lanes.states(sql, closed) if closed else {}
        has_more = len(found) == _SUBSHARES_PER_STEP
        self._after = found[-1].subshare if has_more else waitlist.BEFORE_ALL
        # Any change to a session whose run is ready puts that run on the waitlist.
        ticks = [
            Operation(each.session, tick)
            for each in found
            if each.is_missing or (each.is_closed and states[each.subshare.lane].free > 0)
        ]
        if ticks:
            await self._engine.enqueue(ticks)
        return has_more and bool(ticks)
