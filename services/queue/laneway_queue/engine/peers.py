"""Leaving a slot to another replica, for a share whose turn it is and whose worker is there.

The replica that frees a slot fills it in the same transaction. So a flood could keep a lane from a
share whose runs only another replica's workers can take. Handing a slot over costs a wake-up, in
which the slot is idle, so it is done only for a share that holds no slot in that lane.

What is known of other replicas' workers may be out of date. So a slot is left to a run only
briefly, and not again for a while.
"""

import math
import time
from collections.abc import Collection, Iterable
from dataclasses import dataclass

from cachetools import TTLCache

from laneway_queue.rules import limits
from laneway_queue.rules.admission import WaitingRun
from laneway_queue.rules.overview import WorkerInfo
from laneway_queue.store.waitlist import Scope, merged

HAND_OVER_SECONDS = 2.0
_REMEMBERED_SECONDS = 60


class Peers:
    """The room that other replicas' workers last had, and the runs that were left to them."""

    def __init__(self) -> None:
        self.lanes: TTLCache[str, None] = TTLCache(limits.BATCH, _REMEMBERED_SECONDS)
        """Those in which a slot has been left lately."""
        self._scopes: list[Scope] = []
        self._left_until: TTLCache[str, float] = TTLCache(limits.BATCH, _REMEMBERED_SECONDS)

    def follow(self, workers: Iterable[WorkerInfo]) -> None:
        self._scopes = merged(
            Scope(pool, worker.session_prefix, worker.project, worker.slots - worker.busy)
            for worker in workers
            if not worker.frozen
            for pool in worker.agents
        )

    def scopes_beyond(self, own: Collection[Scope]) -> list[Scope]:
        return [scope for scope in self._scopes if not any(each.covers(scope) for each in own)]

    def may_take(self, run: WaitingRun) -> bool:
        return time.monotonic() < self._left_until.get(run.run_id, math.inf)

    def leave(self, runs: Iterable[WaitingRun]) -> bool:
        """Says if any of them has a slot left to it for the first time."""
        new = [run for run in runs if run.run_id not in self._left_until]
        for run in new:
            self._left_until[run.run_id] = time.monotonic() + HAND_OVER_SECONDS
            self.lanes[run.lane] = None
        return bool(new)


@dataclass(eq=False)
class Elsewhere:
    """Stands in admission for the other replicas' workers. It serves only the given runs."""

    runs: Collection[WaitingRun]

    @property
    def room(self) -> int:
        return len(self.runs)

    def serves(self, run: WaitingRun) -> bool:
        return run in self.runs
