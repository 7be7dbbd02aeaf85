"""No replica polls or hears of another here, so nothing mends a forecast or hides a fault."""

import pytest

from laneway_kit.wakeups import Wakeups
from tests.support.optimistic import Commits
from tests.support.queue import Queue

QUIET = {"poll_seconds": 3600}


@pytest.fixture
def commits(monkeypatch):
    monkeypatch.setattr(Wakeups, "announce", lambda *_, **__: None)
    return Commits(monkeypatch)


@pytest.fixture
async def replica(commits, start_replica, request):
    return await start_replica(**QUIET | getattr(request, "param", {}))


@pytest.fixture
async def queue(deployment, replica):
    """Its lane `main` has one slot."""
    queue = Queue(deployment, replica=replica)
    await queue.configure(lanes={"main": 1})
    return queue


@pytest.fixture
async def worker(queue, replica, commits):
    """It has done a run in the session "s", so its replica knows that session and `main`."""
    worker = await queue.worker(replica=replica)
    await queue.send("known")
    await worker.answer(1)
    await commits.verdicts()
    return worker


@pytest.fixture
async def second(start_replica, commits):
    return await start_replica(**QUIET)


@pytest.fixture
async def there(deployment, second):
    """The queue, as its second replica serves it."""
    return Queue(deployment, replica=second)
