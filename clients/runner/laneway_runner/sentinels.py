"""The shells that found the commands' process groups, and kill them if we die.

A *sentinel* waits on a pipe from us, and kills its group when that pipe closes. The kernel closes
it however we die. The sentinel exists before the command does and is outside our own group, so
there is no moment at which a SIGKILL of us, or of our group, leaves the command behind.

A group holds one command at a time. If that leaves nothing behind, the group takes the next.
"""

import os
import signal
import subprocess
from collections.abc import Iterable
from contextlib import suppress

_SCRIPT = """
trap '' HUP INT QUIT TERM USR1 USR2 ALRM PIPE TSTP TTIN TTOU
while read -r line; do groups=$line; done
for group in $groups; do kill -s KILL -- "-$group"; done
kill -s KILL 0
"""


class Sentinel:
    """One shell, and the group that it has founded. Raises `OSError` if it cannot start."""

    def __init__(self) -> None:
        self._shell = subprocess.Popen(
            ["/bin/sh", "-c", _SCRIPT],
            bufsize=0,
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            env={},
            process_group=0,
        )
        assert self._shell.stdin
        self._pipe = self._shell.stdin
        os.set_blocking(self._pipe.fileno(), False)
        self.group = self._shell.pid

    @property
    def is_alive(self) -> bool:
        return self._shell.poll() is None

    def follow(self, groups: Iterable[int]) -> None:
        """Name the other groups that it is to kill, in place of those named before."""
        with suppress(BrokenPipeError):  # it was killed with its group
            self._pipe.write(" ".join(map(str, groups)).encode() + b"\n")

    def wake(self) -> None:
        """Call this after stopping its group."""
        with suppress(ProcessLookupError):
            os.kill(self.group, signal.SIGCONT)

    def end(self) -> None:
        """Kill the group. The wait is brief, as the shell does nothing that could hold it up."""
        self._pipe.close()
        if self._shell.returncode is None:  # once it is reaped, its number may be another's
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(self.group, signal.SIGKILL)
            self._shell.wait()


class Sentinels:
    """Keeps up to `most_idle` sentinels whose groups are empty, to spare a command a shell."""

    def __init__(self, most_idle: int = 0) -> None:
        self._most_idle = most_idle
        self._idle: list[Sentinel] = []

    def take(self) -> Sentinel:
        while self._idle:
            if (sentinel := self._idle.pop()).is_alive:
                return sentinel
            sentinel.end()
        return Sentinel()

    def put_back(self, sentinel: Sentinel) -> None:
        """Its group must hold no other process."""
        if len(self._idle) < self._most_idle:
            sentinel.follow([])
            self._idle.append(sentinel)
        else:
            sentinel.end()

    def close(self) -> None:
        self._most_idle = 0
        while self._idle:
            self._idle.pop().end()
