"""A command in a process group of its own, which cannot outlive the process that started it.

This module knows nothing of runs, tasks or replies. Invariants:

- Each group is founded by a sentinel, which kills it if we die: see `sentinels`.
- A command that founds another group at once, as `timeout` does, is followed there. So are
  the groups that `follow_descendants` finds.
- A suspended command runs no instruction until it is resumed, not even to clean up as it is
  ended. The sentinel is never left suspended.
- When `started` is left, by any path, no process of the group is left but a sentinel.
"""

import asyncio
import errno
import os
import signal
import time
from collections.abc import AsyncIterator, Callable, Collection, Iterable, Mapping, Sequence
from contextlib import AbstractAsyncContextManager, asynccontextmanager, closing, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import psutil

from laneway._shared.backoff import Backoff
from laneway_runner.child import Child
from laneway_runner.pids import pids_since
from laneway_runner.sentinels import Sentinel, Sentinels

# The queue revokes an attempt 15 s after cancelling it.
GRACE_SECONDS = 5.0
# A process can found a group between our look and our signal, so we look again, this often at most.
_SUSPENSION_PASSES = 5
_STEP_SECONDS = 0.25
_LONGEST_STEP_SECONDS = 1.0


class CannotStart(Exception):
    """The command never ran. The text names the cause, and holds no value of its environment."""


@dataclass(frozen=True)
class Command:
    """What to start, where, and with which environment."""

    argv: Sequence[str]
    environment: Mapping[str, str] = field(repr=False)
    directory: str | None = None


class Process:
    """A running command, with the process groups that it and its descendants are in."""

    def __init__(self, child: Child, sentinel: Sentinel) -> None:
        self.stdin, self.stdout, self.stderr = child.stdin, child.stdout, child.stderr
        self.exited, self.has_exited = child.exited, child.has_exited
        self.groups: tuple[int, ...] = sentinel.group, child.pid
        """The sentinel's, the one that the command may found, and those of its descendants."""
        self.suspended = False
        self.left_nothing = False
        """It exited by itself, and no other process was in its groups."""
        self._sentinel = sentinel
        self._started_at = child.started_at
        self._ended = False
        self._groups_before_suspension: tuple[int, ...] = ()
        sentinel.follow(self.groups[1:])

    def set_suspended(self, suspended: bool) -> None:
        """Stop the command and all its descendants where they are, or let them go on."""
        was_suspended, self.suspended = self.suspended, suspended
        if self.left_nothing:
            return
        if suspended and not was_suspended:
            self._groups_before_suspension = self.groups
            self._stop_descendants()
        elif was_suspended and not suspended:
            self.wake()
            self._follow(self._groups_before_suspension[2:])  # a daemon is still to be left alone

    def wake(self) -> None:
        """Let it go on if anything has stopped it, unless it is meant to be suspended."""
        if not self.suspended:
            self._signal(signal.SIGCONT)

    async def wait(self, endings: Sequence[asyncio.Future[Any]], timeout: float | None) -> bool:
        """Whether any of these is done before the command has run for `timeout`.

        Time is counted in short steps, to leave out that in which it or the machine stands still.
        """
        while timeout is None or timeout > 0:
            began, step = time.monotonic(), timeout and min(timeout, _STEP_SECONDS)
            done, _ = await asyncio.wait(endings, timeout=step, return_when="FIRST_COMPLETED")
            if done:
                return True
            if timeout and not self.suspended:
                timeout -= min(time.monotonic() - began, _LONGEST_STEP_SECONDS)
        return any(ending.done() for ending in endings)

    async def wait_for_output(self, seconds: float) -> None:
        """Until both output pipes have ended, but no longer than this."""
        pipes = self.stdout, self.stderr
        for pipe in pipes:
            pipe.read_now()
        if still_open := [pipe.ended for pipe in pipes if not pipe.ended.done()]:
            await asyncio.wait(still_open, timeout=seconds)

    def follow_descendants(self) -> None:
        """Take in the groups that the command's descendants are in now. Call it often.

        That also forgets each group that has emptied, before its number can come round again.
        """
        sentinel, command, *followed = self.groups
        found = set(filter(_exists, followed))
        with suppress(psutil.Error):
            for child in [] if self.exited.done() else psutil.Process(command).children(True):
                with suppress(OSError):
                    found.add(os.getpgid(child.pid))
        self._follow(found - {sentinel, command, os.getpgrp()})

    async def end(self, grace: float = GRACE_SECONDS) -> int:
        """SIGTERM for whatever is left of the group, SIGKILL after the grace. Gives the status."""
        first_call, self._ended = not self._ended, True
        # The signal that ended a command may have been for its whole group, sentinel and all.
        if first_call and self.exited.done() and self.exited.result() >= 0:
            self.left_nothing = self._is_surely_empty()
        if first_call and not self.left_nothing and self._anyone_left():
            self._signal(signal.SIGTERM)
            self.wake()  # a stopped process cannot act on SIGTERM
            try:
                await self._wait_until_empty(grace)
            finally:
                self._signal(signal.SIGKILL)
            await self._wait_until_empty(1)
        if not self.exited.done():  # even SIGKILL waits for a disk that does not answer
            await asyncio.wait([self.exited], timeout=1)
        return self.exited.result() if self.exited.done() else -signal.SIGKILL

    def _follow(self, groups: Collection[int]) -> None:
        if set(groups) != set(self.groups[2:]):
            self.groups = (*self.groups[:2], *groups)
            self._sentinel.follow(self.groups[1:])

    def _stop_descendants(self) -> None:
        for _ in range(_SUSPENSION_PASSES):
            stopped = set(self.groups)
            self._signal(signal.SIGSTOP)
            self._sentinel.wake()
            self.follow_descendants()
            if stopped.issuperset(self.groups):
                return

    async def _wait_until_empty(self, seconds: float) -> None:
        backoff = Backoff(0.005, 0.1)
        with suppress(TimeoutError):
            async with asyncio.timeout(seconds):
                while self._anyone_left():
                    await backoff.wait()

    def _is_surely_empty(self) -> bool:
        """The groups are stopped first, or a process that forks and exits could slip past."""
        self._signal(signal.SIGSTOP)
        self._sentinel.wake()
        return not self._anyone_among(pids_since(self.groups[1], self._started_at))

    def _anyone_left(self) -> bool:
        return self._anyone_among(psutil.pids())

    def _anyone_among(self, pids: Iterable[int]) -> bool:
        for pid in pids:
            try:
                member = os.getpgid(pid) in self.groups and pid not in (0, self._sentinel.group)
                if member and psutil.Process(pid).status() != psutil.STATUS_ZOMBIE:
                    return True
            except (OSError, psutil.Error):
                continue
        return False

    def _signal(self, number: signal.Signals) -> None:
        for group in self.groups:
            # macOS answers EPERM for a group of zombies.
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(group, number)


Start = Callable[[Command], AbstractAsyncContextManager[Process]]
"""`started`, or something that wraps it."""


def _exists(group: int) -> bool:
    try:
        os.killpg(group, 0)
    except OSError:
        return False
    return True


@asynccontextmanager
async def started(command: Command, sentinels: Sentinels | None = None) -> AsyncIterator[Process]:
    """Start a command with three pipes, or raise `CannotStart`. Leaving ends its whole group."""
    sentinels = sentinels or Sentinels()
    try:
        sentinel = sentinels.take()
    except OSError as error:
        raise CannotStart(f"the runner cannot start /bin/sh: {error.strerror}") from None
    process = None
    try:
        with closing(_start(command, sentinel.group)) as child:
            process = Process(child, sentinel)
            try:
                yield process
            finally:
                await process.end()
    finally:
        if process and process.left_nothing:
            sentinels.put_back(sentinel)
        else:
            sentinel.end()


def _start(command: Command, group: int) -> Child:
    try:
        return Child(
            command.argv, env=command.environment, cwd=command.directory, process_group=group
        )
    except OSError as error:
        raise CannotStart(_explain(error, command)) from None


def _explain(error: OSError, command: Command) -> str:
    program = Path(command.argv[0])
    if command.directory is not None and error.filename == command.directory:
        if error.errno == errno.ENOENT:
            return f"the working directory {command.directory} does not exist"
        return f"cannot enter the working directory {command.directory}: {error.strerror}"
    if error.errno == errno.ENOEXEC:
        return f"{program} is not a program for this machine; a script needs a #! line"
    # A file that is there and executable was refused for the interpreter that it names.
    if error.errno in (errno.ENOENT, errno.EACCES) and os.access(program, os.X_OK):
        return _explain_interpreter(program)
    if error.errno == errno.ENOENT:
        return f"the program {program} does not exist"
    if error.errno == errno.EACCES:
        return f"{program} is not executable by the runner's user; try chmod +x"
    return f"cannot start {program}: {error.strerror}"


def _explain_interpreter(program: Path) -> str:
    try:
        with program.open("rb") as file:
            line = file.readline(256)
    except OSError as error:
        return f"cannot start {program}: {error.strerror}"
    if not line.startswith(b"#!"):
        return f"cannot start {program}: its loader is missing, or its disk forbids programs"
    if line.endswith(b"\r\n"):
        return f"{program} has a bad interpreter: it was saved with Windows line endings"
    interpreter = line[2:].decode(errors="replace").strip()
    return f"{program} has a bad interpreter: {interpreter} is missing or not executable"
