"""PgQueuer on asyncpg pools, with large batches. It keeps no order within a session."""

import asyncio
from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import asynccontextmanager, contextmanager

import asyncpg
from pgqueuer import AsyncpgDriver, AsyncpgPoolDriver, Job, Queries, QueueManager

from bench.workload import SLOTS, Send

TITLE = "PgQueuer"
KEEPS_ORDER = False
OFFLINE = False

_SENDER_CONNECTIONS = 16


@contextmanager
def installed(database_url: str) -> Iterator[str]:
    async def install() -> None:
        connection = await asyncpg.connect(database_url)
        await Queries(AsyncpgDriver(connection)).install()
        await connection.close()

    asyncio.run(install())
    yield database_url


@asynccontextmanager
async def sending(url: str) -> AsyncIterator[Send]:
    size = _SENDER_CONNECTIONS
    async with asyncpg.create_pool(url, min_size=size, max_size=size) as pool:
        queries = Queries(AsyncpgPoolDriver(pool))
        yield lambda _session, text: queries.enqueue("bench", text.encode())


@asynccontextmanager
async def serving(url: str, handle: Callable[[str], None]) -> AsyncIterator[None]:
    manager = QueueManager(Queries(AsyncpgDriver(await asyncpg.connect(url))))

    @manager.entrypoint("bench")
    async def answer(job: Job) -> None:
        handle((job.payload or b"").decode())

    running = asyncio.create_task(manager.run(batch_size=SLOTS // 2, max_concurrent_tasks=SLOTS))
    yield
    manager.shutdown.set()
    await running
