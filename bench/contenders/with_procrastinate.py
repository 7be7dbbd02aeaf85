"""Procrastinate, with a lock for each session, deleting jobs as they succeed."""

import asyncio
from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import asynccontextmanager, contextmanager

from procrastinate import App, PsycopgConnector

from bench.workload import SLOTS, Send

TITLE = "Procrastinate"
KEEPS_ORDER = True
OFFLINE = False


def _app(url: str) -> App:
    return App(connector=PsycopgConnector(conninfo=url, min_size=8, max_size=8))


@contextmanager
def installed(database_url: str) -> Iterator[str]:
    async def install() -> None:
        async with _app(database_url).open_async() as app:
            await app.schema_manager.apply_schema_async()

    asyncio.run(install())
    yield database_url


@asynccontextmanager
async def sending(url: str) -> AsyncIterator[Send]:
    async with _app(url).open_async() as app:
        yield lambda session, text: app.configure_task("answer", lock=session).defer_async(
            text=text
        )


@asynccontextmanager
async def serving(url: str, handle: Callable[[str], None]) -> AsyncIterator[None]:
    async with _app(url).open_async() as app:

        @app.task(name="answer")
        async def answer(text: str) -> None:
            handle(text)

        running = asyncio.create_task(
            app.run_worker_async(
                concurrency=SLOTS,
                fetch_job_polling_interval=0.02,
                delete_jobs="successful",
                install_signal_handlers=False,
            )
        )
        yield
        running.cancel()
        await asyncio.wait([running])
