"""A dead man's switch: while the runner stands still, so do its commands.

A runner that is frozen, as by Ctrl-Z or a debugger, renews no lease and can suspend nothing. So a
second process listens for its pulse, and stops the commands' groups when that fails.
"""

import asyncio
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NoReturn

import structlog

from laneway._shared.concurrency import Supervisor
from laneway_runner.child import Child
from laneway_runner.pipes import InputPipe
from laneway_runner.process import Process

log = structlog.get_logger()

# Well within any usable lease. Tripping by mistake only pauses the commands.
_PATIENCE_SECONDS = 1.0
_PULSE_SECONDS = 0.2
_LISTENER = Path(__file__).with_name("dead_man_listener.py")


class DeadMansSwitch:
    """Sends the pulse, with the process groups to stop if the next one is late."""

    def __init__(self) -> None:
        self._processes: list[Process] = []
        self._pipe: InputPipe | None = None
        self._has_commands = asyncio.Event()

    @contextmanager
    def guarding(self, process: Process) -> Iterator[None]:
        """The listener hears of a start at once, and of an end with the next pulse."""
        self._processes.append(process)
        self._has_commands.set()
        self._send_groups()
        try:
            yield
        finally:
            self._processes.remove(process)

    async def run(self) -> NoReturn:
        while True:
            with suppress(OSError):
                await self._keep_listener()
            log.error("the dead man's switch has failed; starting it again")
            await asyncio.sleep(_PATIENCE_SECONDS)

    async def _keep_listener(self) -> None:
        command = sys.executable, "-I", "-S", str(_LISTENER), str(_PATIENCE_SECONDS)
        # A session of its own is out of reach of the terminal's Ctrl-Z.
        listener = Child(command, start_new_session=True)
        self._pipe = listener.stdin
        try:
            async with Supervisor() as supervisor:
                supervisor.start(self._pulse(listener.stdin))
                async for _ in listener.stdout.as_stream():
                    await self._wake_commands()
        finally:
            listener.close()
            await asyncio.wait([listener.exited])

    async def _pulse(self, pipe: InputPipe) -> NoReturn:
        while True:
            self._send_groups()
            if not self._processes:
                self._has_commands.clear()
            await pipe.drain()
            await self._has_commands.wait()
            await asyncio.sleep(_PULSE_SECONDS)

    def _send_groups(self) -> None:
        if self._pipe and not self._pipe.is_full:
            line = " ".join(",".join(map(str, each.groups)) for each in self._processes)
            self._pipe.write(line.encode() + b"\n")

    async def _wake_commands(self) -> None:
        # Let the overdue check of the leases run first. It suspends the commands whose leases are
        # in doubt, and those are then not woken.
        await asyncio.sleep(_PULSE_SECONDS)
        log.warning("the runner stood still, and its commands were stopped meanwhile")
        for process in self._processes:
            process.wake()
