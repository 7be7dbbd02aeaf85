"""Real replicas of a service, whose calls to the outside happen one at a time, as a seed decides.

A replica's loops run as they do in production, until each waits for a timer, a wake-up or a turn.
Every call to the database, the queue or a provider waits for a turn. Timers follow the world's
clock, so an hour takes no time.
"""

import asyncio
import random
import sys
import time
from contextlib import asynccontextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from traceback import walk_stack
from types import SimpleNamespace

from laneway.errors import Unavailable
from laneway_kit.database import Database
from laneway_kit.wakeups import Wakeups

_REPLICA = ContextVar("replica")


@dataclass(eq=False)
class Replica:
    number: int
    wakeups: Wakeups = field(default_factory=lambda: Wakeups("simulation"))
    task: asyncio.Task = None
    stalled: bool = False
    """None of its calls gets through, but its timers run."""
    dead: bool = False


class Replicas:
    def __init__(self, world, monkeypatch):
        self.world, self.all, self.history = world, [], []
        self.in_database = False
        self._waiting = {}
        began, base = world.now, round(time.monotonic()) + 1
        monkeypatch.setattr(time, "monotonic", lambda: base + (world.now - began).total_seconds())
        monkeypatch.setattr(random, "uniform", max)  # jitter

    @property
    def living(self):
        return [each for each in self.all if not each.task.cancelling()]

    def start(self, service, settings, queue):
        """With no link to the others, so that every wake-up between them is lost."""
        self.all.append(replica := Replica(len(self.all)))
        host = SimpleNamespace(
            settings=settings,
            database=_GatedDatabase(self),
            wakeups=replica.wakeups,
            peers=SimpleNamespace(endpoint=lambda *_: queue),
            expose=lambda *_: None,
            duties=[],
            gauges=[],
        )

        async def run():
            _REPLICA.set(replica)
            async with service.assemble(host):
                await asyncio.gather(*(duty.run(host.wakeups) for duty in host.duties))

        replica.task = asyncio.create_task(run())

    async def kill(self, replica):
        replica.dead = True
        for turn, (_, owner) in list(self._waiting.items()):
            if owner is replica:
                turn.cancel()
        for _ in range(10):
            replica.task.cancel()
            await self.come_to_rest()
        assert replica.task.cancelled()

    async def turn(self, about=""):
        """Called by a replica before each call to the outside."""
        if (replica := _REPLICA.get()).dead:
            raise asyncio.CancelledError
        # Tasks that one wake-up starts arrive here in any order, so they are sorted by their place.
        frames = (frame.f_code for frame, _ in walk_stack(sys._getframe()))
        place = [code.co_qualname for code in frames if "laneway_" in code.co_filename]
        turn = asyncio.get_running_loop().create_future()
        self._waiting[turn] = (replica.number, place, about), replica
        try:
            await turn
        finally:
            del self._waiting[turn]

    def perhaps_fail(self, *errors, rarity=1):
        """With one of these, or with a cancellation that nobody asked for."""
        if self.world.random.random() < self.world.fault_rate / rarity:
            raise self.world.random.choice([asyncio.CancelledError(), *errors])

    def give_a_turn(self):
        """False if no call is waiting."""
        ready = [turn for turn, (_, replica) in self._waiting.items() if not replica.stalled]
        if ready:
            turn = self.world.random.choice(sorted(ready, key=lambda each: self._waiting[each][0]))
            self.history.append(self._waiting[turn][0])
            turn.set_result(None)
        return bool(ready)

    async def come_to_rest(self):
        await asyncio.sleep(0)
        while self.in_database or asyncio.get_running_loop()._ready:  # noqa: ASYNC110
            await asyncio.sleep(0)


class _GatedDatabase(Database):
    def __init__(self, replicas):
        self._replicas = replicas

    @asynccontextmanager
    async def _lend(self):
        await self._replicas.turn()
        self._replicas.in_database = True
        try:
            async with self._replicas.world.database._lend() as sql:
                yield sql
        finally:
            self._replicas.in_database = False
        self._replicas.perhaps_fail(Unavailable("the answer was lost"), rarity=6)

    @asynccontextmanager
    async def transaction(self, **options):
        async with super().transaction(**options) as sql:
            yield sql
            self._replicas.perhaps_fail(Unavailable("the commit failed"), rarity=6)
