"""A child process with three pipes, on the event loop.

It starts without an `await`, so no cancellation can come between the start and whatever is to end
it. `subprocess` starts it with vfork where it can, at a cost that does not grow with our memory.
"""

import asyncio
import os
import subprocess
import threading
import time
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from laneway_runner.pipes import InputPipe, OutputPipe


class Child:
    """Takes the options of `subprocess.Popen`, and raises `OSError` as that does."""

    def __init__(self, argv: Sequence[str], **options: Any) -> None:
        self.started_at = time.monotonic()
        ends: list[int] = []
        try:
            for _ in range(3):
                ends += os.pipe()
            self._popen = subprocess.Popen(
                argv, stdin=ends[0], stdout=ends[3], stderr=ends[5], **options
            )
        except BaseException:
            _close(ends)
            raise
        _close([ends[0], ends[3], ends[5]])
        self._loop = asyncio.get_running_loop()
        self.pid = self._popen.pid
        self.stdin = InputPipe(ends[1])
        self.stdout = OutputPipe(ends[2])
        self.stderr = OutputPipe(ends[4])
        self.exited: asyncio.Future[int] = self._loop.create_future()
        """The exit status, or the negated signal number, even while others hold the pipes."""
        self._watch_for_exit()

    def has_exited(self) -> bool:
        """Asks the kernel, which may know sooner than `exited` does."""
        if not self.exited.done() and (status := self._popen.poll()) is not None:
            self.exited.set_result(status)
        return self.exited.done()

    def close(self) -> None:
        """Close the pipes, and kill it if it still runs."""
        with suppress(PermissionError):  # it has changed its user
            self._popen.kill()
        self.stdin.abort()
        self.stdout.close()
        self.stderr.close()

    def _watch_for_exit(self) -> None:
        def on_exit() -> None:
            if self.has_exited():
                self._loop.remove_reader(descriptor)
                os.close(descriptor)

        try:
            descriptor = os.pidfd_open(self.pid)
        except (AttributeError, OSError):  # macOS, or a Linux before 5.3
            threading.Thread(target=self._wait_in_thread, daemon=True).start()
        else:
            self._loop.add_reader(descriptor, on_exit)

    def _wait_in_thread(self) -> None:
        self._popen.wait()
        with suppress(RuntimeError):  # the loop has closed
            self._loop.call_soon_threadsafe(self.has_exited)


def _close(descriptors: list[int]) -> None:
    for descriptor in descriptors:
        os.close(descriptor)
