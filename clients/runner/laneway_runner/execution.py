"""Runs a command to its end: its input in, its output out, and what became of it."""

import asyncio
import signal
from collections.abc import Callable, Sequence
from contextlib import closing
from dataclasses import dataclass

from laneway_runner.capture import Capture
from laneway_runner.process import Command, Process, Start, started

MAX_REPLY_BYTES = 1024 * 1024
JOB_REPLY_BYTES = 64 * 1024
ERROR_BYTES = 4 * 1024

# How long the pipes may stay open after the command has exited. A `tee` needs a moment.
_LINGER_SECONDS = 1.0


@dataclass(frozen=True)
class Ending:
    """How a command ended."""

    exit_status: int
    reply: str = ""
    error: str = ""
    """Empty if, and only if, the command succeeded."""
    timed_out: bool = False


@dataclass(frozen=True)
class Execution:
    """One command, with its input and its limits, ready to be run."""

    command: Command
    stdin: bytes
    secrets: Sequence[bytes]
    timeout: float | None
    whole_reply: bool
    """Someone waits for the reply, so one that is too long fails. Otherwise its end is kept."""
    on_stdout: Callable[[str], None]
    on_stderr: Callable[[str], None]
    on_exit: Callable[[int], None]
    """Hears the exit status, also when the execution is cancelled."""
    grace: Callable[[], float]
    """Asked, when the group is to be ended, how many seconds it has between TERM and KILL."""
    start: Start = started

    async def run(self) -> Ending:
        """Raises `CannotStart`. When it returns or is cancelled, the command's group is gone."""
        too_long: asyncio.Future[int] = asyncio.Future()

        def on_stdout(text: str) -> None:
            live.pass_on(self.on_stdout, text)
            if self.whole_reply and stdout.omitted and not too_long.done():
                too_long.set_result(stdout.omitted)

        # The final line break is no part of the reply.
        keep = MAX_REPLY_BYTES + len("\r\n") if self.whole_reply else JOB_REPLY_BYTES
        stdout = Capture(self.secrets, keep, on_stdout)
        stderr = Capture(self.secrets, ERROR_BYTES, lambda text: live.pass_on(self.on_stderr, text))
        async with self.start(self.command) as process:
            live = _LiveOutput(process)
            process.stdin.write(self.stdin)
            process.stdin.close()
            process.stdout.deliver_to(stdout.receive)
            process.stderr.deliver_to(stderr.receive)
            try:
                with closing(live):
                    in_time = await process.wait([process.exited, too_long], self.timeout)
                if process.exited.done():
                    await process.wait_for_output(_LINGER_SECONDS)
            finally:
                # Reading goes on, or a command that prints as it cleans up would block.
                status = await process.end(self.grace())
                self.on_exit(status)
                await process.wait_for_output(_LINGER_SECONDS)
        return self._ending(status, stdout, stderr, timed_out=not in_time)

    def _ending(self, status: int, stdout: Capture, stderr: Capture, *, timed_out: bool) -> Ending:
        reply = stdout.text
        if timed_out:
            cause = f"was stopped at its timeout of {self.timeout:g} s"
        elif self.whole_reply and (stdout.omitted or len(reply.encode()) > MAX_REPLY_BYTES):
            cause = "wrote more than 1 MiB to standard output, which is the limit for a reply"
        elif status:
            cause = describe_exit(status)
        else:
            cut = f"[{stdout.omitted} earlier bytes are left out]\n" if stdout.omitted else ""
            return Ending(status, reply=cut + reply)
        error = f"{self.command.argv[0]} {with_last_words(cause, stderr)}"
        return Ending(status, error=error, timed_out=timed_out)


class _LiveOutput:
    """Passes output on as it comes, unless the command is found to have exited already.

    Then the text waits for `close`, a few turns of the event loop later. So it reaches the queue
    with the run's result, in one transaction instead of two.
    """

    def __init__(self, process: Process) -> None:
        self._process = process
        self._held: list[tuple[Callable[[str], None], str]] = []
        self._closed = False

    def pass_on(self, listener: Callable[[str], None], text: str) -> None:
        if not self._closed and self._process.has_exited():
            self._held.append((listener, text))
        else:
            listener(text)

    def close(self) -> None:
        self._closed = True
        for listener, text in self._held:
            listener(text)


def describe_exit(status: int) -> str:
    if status < 0:
        return f"was ended by signal {-status} ({signal.strsignal(-status)})"
    return f"exited with status {status}"


def with_last_words(cause: str, stderr: Capture) -> str:
    last_words = stderr.text.strip()
    return f"{cause}: {'...' if stderr.omitted else ''}{last_words}" if last_words else cause
