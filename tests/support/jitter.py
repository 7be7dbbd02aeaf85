"""Pauses around the transactions of background duties, as on a busy machine, but far more often.

A test that waits for one commit and asserts what a later one writes passes nearly always. With
these pauses it soon fails. Calls are not slowed, as a slow observer would miss the gap again.
"""

import asyncio
import random
from contextlib import asynccontextmanager

from laneway_kit import quotas
from laneway_kit.database import Database

_CHANCE, _LONGEST_SECONDS = 0.3, 0.4


def add_jitter(monkeypatch, seed):
    dice, lend = random.Random(seed), Database._lend

    async def perhaps_pause():
        if quotas._principal.get() is None and dice.random() < _CHANCE:
            await asyncio.sleep(dice.uniform(0, _LONGEST_SECONDS))

    @asynccontextmanager
    async def unsteady(database):
        await perhaps_pause()
        async with lend(database) as sql:
            yield sql
        await perhaps_pause()

    monkeypatch.setattr(Database, "_lend", unsteady)
