"""Restate, with a virtual object for each session. It has its own store in place of PostgreSQL."""

import asyncio
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import asynccontextmanager, contextmanager
from pathlib import Path

import aiohttp
import restate
from granian.constants import HTTPModes, Interfaces
from granian.log import LogLevels
from granian.server.embed import Server

from bench import offline
from bench.workload import SENDERS, Send

TITLE = "Restate"
KEEPS_ORDER = True
# The server looks for a newer release of itself, and has no setting that stops it.
OFFLINE = True

_PROGRAM = Path(sys.executable).with_name("restate-server")  # `make bench` puts it there
_SETTINGS = {
    "RESTATE_DISABLE_TELEMETRY": "true",
    "RESTATE_BIND_IP": "127.0.0.1",
    "RESTATE_ADVERTISED_HOST": "127.0.0.1",
    "RESTATE_LISTEN_MODE": "tcp",
    "RESTATE_LOG_FILTER": "error",
}
# On a small machine one partition is faster than the default 24. The environment may overrule it.
_TUNING = {"RESTATE_DEFAULT_NUM_PARTITIONS": "1"}
# The usual ports are free, since the network is its own.
_INGRESS, _ADMIN, _WORKER_PORT = "http://127.0.0.1:8080", "http://127.0.0.1:9070", 9080
_START_UP_SECONDS = 30
_WARM_UP_SESSIONS = 256


@contextmanager
def installed(_database_url: str) -> Iterator[str]:
    if not offline.is_in_force():
        raise RuntimeError("Restate must be started through `offline.call`")
    environment = {**_TUNING, **os.environ, **_SETTINGS}
    with (
        tempfile.TemporaryDirectory() as folder,
        subprocess.Popen([_PROGRAM, "--base-dir", folder], env=environment) as server,
    ):
        try:
            yield _INGRESS
        finally:
            server.kill()


@asynccontextmanager
async def sending(ingress: str) -> AsyncIterator[Send]:
    connections = aiohttp.TCPConnector(limit=SENDERS)  # one for each, kept alive
    async with aiohttp.ClientSession(ingress, connector=connections, raise_for_status=True) as http:

        async def send(session: str, text: str) -> None:
            async with http.post(f"/Session/{session}/answer/send", json=text) as response:
                await response.read()

        yield send


@asynccontextmanager
async def serving(ingress: str, handle: Callable[[str], None]) -> AsyncIterator[None]:
    session = restate.VirtualObject("Session")

    @session.handler()
    async def answer(_: restate.ObjectContext, text: str) -> str:
        handle(text)
        return "ok"

    @session.handler()
    async def echo(_: restate.ObjectContext, text: str) -> str:
        return text

    server = Server(
        restate.app([session]),
        address="127.0.0.1",
        port=_WORKER_PORT,
        interface=Interfaces.ASGINL,
        http=HTTPModes.http2,
        log_level=LogLevels.error,
    )
    running = asyncio.create_task(server.serve())
    async with aiohttp.ClientSession() as http:
        await _insist(http, f"{_ADMIN}/deployments", {"uri": f"http://127.0.0.1:{_WORKER_PORT}"})
        # Partitions find their leaders one by one, and the timing should begin after that.
        urls = (f"{ingress}/Session/warm{n}/echo" for n in range(_WARM_UP_SESSIONS))
        await asyncio.gather(*(_insist(http, url, "ready?") for url in urls))
    yield
    server.stop()  # type: ignore[no-untyped-call]
    await asyncio.wait([running], timeout=1)  # it waits for Restate to close its connections


async def _insist(http: aiohttp.ClientSession, url: str, body: object) -> None:
    """Post until a server that is still starting accepts it."""
    deadline = time.monotonic() + _START_UP_SECONDS
    while time.monotonic() < deadline:
        try:
            async with http.post(url, json=body) as response:
                if response.ok:
                    return
                refusal = await response.text()
        except aiohttp.ClientConnectionError as error:
            refusal = str(error)
        await asyncio.sleep(0.1)
    raise TimeoutError(f"{url}: {refusal}")
