"""Puts on the waitlist any ready run that is missing from it, and takes off what has gone.

A replica of version 0.1 keeps no waitlist, and it serves beside this one during an upgrade. A clock
that is set back can also hide a run for a while.
"""

from laneway_kit.database import Database
from laneway_kit.wakeups import Wakeups
from laneway_queue import topics
from laneway_queue.engine.workers import Workers
from laneway_queue.store import lanes, waitlist, waitlist_audit

_PAGE = 50


class WaitlistRepairer:
    """Goes round the waiting runs and the waitlist, a page of each at a step."""

    def __init__(self, database: Database, wakeups: Wakeups, workers: Workers) -> None:
        self._database = database
        self._wakeups = wakeups
        self._workers = workers
        self._after_subshare = self._after_node = waitlist_audit.START

    async def repair(self) -> bool:
        """Says if it found something to repair, in which case the next page may have more."""
        # Busy workers count too: in a flood they never have room, and a hidden run would starve.
        if not self._workers.links:
            return False
        async with self._database.connection(indexes_only=True) as sql:
            hidden = await waitlist_audit.find_hidden(sql, self._after_subshare, _PAGE)
            empty = await waitlist_audit.find_empty(sql, self._after_node, _PAGE)
        if wrong := hidden.wrong + empty.wrong:
            names = {node.lane for node in wrong}
            async with self._database.transaction(indexes_only=True) as sql:
                await lanes.lock(sql, names)
                await waitlist.refresh_lanes(sql, names, wrong)
            self._wakeups.announce(topics.ADMISSION)
        self._after_subshare, self._after_node = hidden.resume_after, empty.resume_after
        return bool(wrong)
