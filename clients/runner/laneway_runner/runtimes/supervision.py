"""Sees a runtime's program through one turn, and names the cause when it does not get there.

However the turn ends, the program is first asked to stop in its own protocol, then gets the end of
its input, so that it can save the conversation, and only then is signalled. Together with the
grace, these waits fit in the 15 s that the queue gives an aborted run.
"""

import asyncio
from collections.abc import Callable
from contextlib import suppress
from importlib import import_module
from pathlib import Path
from typing import NoReturn, Protocol

from laneway import EndCause, Run, RunFailed, RunTimedOut
from laneway.errors import InvalidArgument
from laneway_runner.capture import Capture
from laneway_runner.execution import ERROR_BYTES, describe_exit, with_last_words
from laneway_runner.launch import Launch
from laneway_runner.leasing import released_if_cancelled
from laneway_runner.process import CannotStart, Process, Start
from laneway_runner.runtimes import STEERING, Options
from laneway_runner.runtimes.json_lines import JsonLines
from laneway_runner.runtimes.turn import Turn

INTERRUPT_SECONDS = 2.0
EXIT_SECONDS = 2.0
_FOLLOW_SECONDS = 1.0


class Driver(Protocol):
    """Speaks one runtime's protocol."""

    async def talk(self) -> str:
        """Hold the turn and give its answer, or report to `Turn.fail` why there is none.

        Raises `ConnectionError` when the program's streams end.
        """

    async def interrupt(self) -> None:
        """Ask the program to end a turn that has begun, which makes `talk` return."""


async def converse(run: Run, launch: Launch, start: Start, grace: Callable[[], float]) -> str:
    """Raises `CannotStart`. When it returns or is cancelled, the program's processes are gone."""
    with released_if_cancelled():
        make_driver, options = await _runtime(run)
    folder = launch.command.directory or str(Path.cwd())
    stderr = Capture(launch.secrets, ERROR_BYTES, lambda _: None)
    async with start(launch.command) as process:
        turn = Turn(run, options, launch.secrets, folder)
        driver = make_driver(JsonLines(process, turn), turn)
        talking = asyncio.create_task(driver.talk())
        watching = asyncio.create_task(_watch(process, turn))
        process.stderr.deliver_to(stderr.receive)
        try:
            in_time = await process.wait([talking, turn.fault, process.exited], launch.timeout)
            if in_time and not turn.fault.done():
                await _settle(talking, process, turn)
            fault = turn.fault.result() if turn.fault.done() else ""
        finally:
            try:
                run.close_steering()
                process.follow_descendants()
                if run.stop_cause is not EndCause.WORKER_LOST:
                    await _wind_down(driver, talking, process, turn)
                await process.end(grace())
                await asyncio.wait([process.stderr.ended], timeout=0.5)
            finally:
                for task in (talking, watching):
                    task.cancel()
                await asyncio.gather(talking, watching, return_exceptions=True)
                turn.close()
    if in_time and not fault:
        return turn.continuity.reply(turn.masked(talking.result()))
    cause = turn.masked(fault) or f"was stopped at its timeout of {launch.timeout:g} s"
    error = f"{launch.command.argv[0]} {with_last_words(cause, stderr)}"
    raise (RunFailed if in_time else RunTimedOut)(error)


async def _runtime(run: Run) -> tuple[Callable[[JsonLines, Turn], Driver], Options]:
    if run.runtime not in STEERING:
        raise CannotStart(f"the runtime {run.runtime!r} is not one of {', '.join(STEERING)}")
    try:
        options = Options.parse(run.runtime_options)
        # The ACP SDK is an extra, and takes long enough to load to hold up other runs.
        module = await asyncio.to_thread(import_module, f"{__package__}.{run.runtime}")
    except InvalidArgument as error:
        raise CannotStart(f"the agent's runtime_options: {error.message}") from None
    except ModuleNotFoundError:
        raise CannotStart(f"this runner needs: pip install 'laneway[{run.runtime}]'") from None
    return module.Driver, options


async def _watch(process: Process, turn: Turn) -> NoReturn:
    while True:
        turn.stirred.clear()
        process.follow_descendants()
        if process.suspended:
            # A suspended program cannot speak, so this time does not count as silence.
            turn.heard()
        left = turn.check_silence()
        with suppress(TimeoutError):
            async with asyncio.timeout(left if 0 < left < _FOLLOW_SECONDS else _FOLLOW_SECONDS):
                await turn.stirred.wait()


async def _settle(talking: asyncio.Task[str], process: Process, turn: Turn) -> None:
    """The talk or the program has ended. Unless there is an answer, find out which came first."""
    await asyncio.wait([talking], timeout=EXIT_SECONDS)  # its last lines may be in the pipe
    if turn.fault.done():
        return
    if talking.done():
        with suppress(ConnectionError):
            talking.result()
            return
    await asyncio.wait([process.exited], timeout=EXIT_SECONDS)
    if process.exited.done():
        turn.run.set_exit_status(process.exited.result())
        turn.fail(f"{describe_exit(process.exited.result())} before it had answered")
    else:
        turn.fail("closed its input or output before it had answered")


async def _wind_down(
    driver: Driver, talking: asyncio.Task[str], process: Process, turn: Turn
) -> None:
    if turn.begun and not (talking.done() or process.exited.done()):
        asking = asyncio.create_task(driver.interrupt())
        await asyncio.wait([talking], timeout=INTERRUPT_SECONDS)
        asking.cancel()
        await asyncio.gather(asking, return_exceptions=True)  # the pipe may be broken or full
    process.stdin.close()
    await asyncio.wait([process.exited], timeout=EXIT_SECONDS)
