"""The queues that run the yardstick. Each is a module with the parts of `Contender`."""

import importlib
from collections.abc import Callable
from contextlib import AbstractAsyncContextManager, AbstractContextManager
from typing import Any, Protocol, cast

from bench.workload import Send

NAMES = ("laneway", "pgqueuer", "restate", "dbos", "procrastinate")


class Contender(Protocol):
    TITLE: str
    KEEPS_ORDER: bool
    OFFLINE: bool
    """Whether it must be kept from the network."""

    def installed(self, database_url: str) -> AbstractContextManager[Any]:
        """Make it ready on an empty database, and give what the other two need to reach it."""

    def sending(self, address: Any) -> AbstractAsyncContextManager[Send]: ...

    def serving(
        self, address: Any, handle: Callable[[str], None]
    ) -> AbstractAsyncContextManager[None]: ...


def load(name: str) -> Contender:
    return cast(Contender, importlib.import_module(f"bench.contenders.with_{name}"))
