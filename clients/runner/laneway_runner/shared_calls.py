"""One call for all who wait for the same thing, without ever giving any of them an old answer."""

import asyncio
from collections.abc import Awaitable, Callable, Hashable
from dataclasses import dataclass, field
from typing import Generic, TypeVar

from laneway.errors import LanewayError

Key = TypeVar("Key", bound=Hashable)
Answer = TypeVar("Answer")


@dataclass
class _Waiters(Generic[Answer]):
    """Those who wait on one key, numbered as they arrive."""

    turn: asyncio.Lock = field(default_factory=asyncio.Lock)
    present: int = 0
    arrived: int = 0
    answered: int = 0
    """All up to this number had arrived when the call that gave `outcome` began."""
    outcome: Answer | LanewayError = field(init=False)


class SharedCalls(Generic[Key, Answer]):
    """Makes one call at a time for each key. Whoever arrives during a call shares the next one."""

    def __init__(self, function: Callable[[Key], Awaitable[Answer]]) -> None:
        self._function = function
        self._waiters: dict[Key, _Waiters[Answer]] = {}

    async def call(self, key: Key) -> Answer:
        """The outcome of a call of the function that began after this caller arrived."""
        waiters = self._waiters.setdefault(key, _Waiters())
        waiters.present += 1
        number = waiters.arrived = waiters.arrived + 1
        try:
            async with waiters.turn:
                if waiters.answered < number:
                    await self._call_for_all(key, waiters)
        finally:
            waiters.present -= 1
            if not waiters.present:
                del self._waiters[key]
        if isinstance(waiters.outcome, LanewayError):
            raise waiters.outcome
        return waiters.outcome

    async def _call_for_all(self, key: Key, waiters: _Waiters[Answer]) -> None:
        await asyncio.sleep(0)  # for those that were started in the same turn of the event loop
        arrived = waiters.arrived
        try:
            waiters.outcome = await self._function(key)
        except LanewayError as error:
            waiters.outcome = error
        waiters.answered = arrived
