"""Says why a job does not move, where that is not just a slow command, and ends one that cannot."""

import shlex
import time
from collections.abc import Callable
from contextlib import aclosing, suppress

from laneway import Client
from laneway.connectors import Status
from laneway.errors import FailedPrecondition
from laneway.models import WaitReason
from laneway_cli import output
from laneway_cli.stack.folder import DataFolder

_LOOK_SECONDS = 3
_IDLE_SECONDS = 60
_LOG_BYTES = 1024 * 1024


class StallDetector:
    """Watches a job's counts, and looks for the cause when they stop changing."""

    def __init__(
        self,
        client: Client,
        agent: str,
        folder: DataFolder,
        clock: Callable[[], float] = time.monotonic,
    ) -> None:
        self._client = client
        self._agent = agent
        self._clock = clock
        self._logs = {name: folder.log_file(name) for name in ("queue", "connector")}
        self._log_ends = {log: log.stat().st_size for log in self._logs.values() if log.exists()}
        self._counts: tuple[int, ...] = ()
        self._look_at = self._give_up_at = 0.0
        self._notes: set[str] = set()

    async def observe(self, status: Status) -> None:
        now, counts = self._clock(), (status.pending, status.acknowledged, status.unforgotten)
        if counts != self._counts:
            self._counts = counts
            self._look_at, self._give_up_at = now + _LOOK_SECONDS, now + _IDLE_SECONDS
        elif now > self._look_at:
            self._look_at = now + _LOOK_SECONDS
            self._name_failing_services()
            if await self._anything_runs() or await self._is_held_by_a_rate():
                self._give_up_at = now + _IDLE_SECONDS
            elif now > self._give_up_at:
                raise FailedPrecondition(
                    f"nothing has moved or run for {_IDLE_SECONDS} s: see `laneway lanes list`, "
                    f"and {self._logs['queue'].parent}. Nothing is lost: run it again to go on"
                )
            await self._name_blocked_sessions()

    def _name_failing_services(self) -> None:
        for name, log in self._logs.items():
            with suppress(OSError), log.open("rb") as file:
                file.seek(self._log_ends.get(log, 0))
                if b"error" in file.read(_LOG_BYTES):
                    self._note(f"the {name} reports errors: see {log}")

    async def _anything_runs(self) -> bool:
        """Others' runs count too, as they may fill the lane."""
        async with aclosing(self._client.runs(state="running")) as running:
            return await anext(running, None) is not None

    async def _is_held_by_a_rate(self) -> bool:
        async with aclosing(self._client.runs(agent=self._agent, state="queued")) as queued:
            if not (run := await anext(queued, None)):
                return False
        if rate := (await self._client.session(run.session)).sender_rate:
            self._note(
                f"the lane {run.lane} has a sender rate of {rate}: lift it with "
                f"`laneway lanes set {run.lane} --sender-rate off`"
            )
        return rate is not None

    async def _name_blocked_sessions(self) -> None:
        """Sessions are shared with whatever else was sent to this stack, however long ago."""
        async for run in self._client.runs(state="queued"):
            if run.agent == self._agent:
                continue
            session = await self._client.session(run.session)
            ours = any(message.agent == self._agent for message in session.messages)
            if ours and session.wait_reason is WaitReason.NO_WORKER:
                self._note(
                    f"the session {run.session!r} waits behind a run of {run.agent!r}, which "
                    "has no worker: start one, or cancel that run with "
                    f"`laneway abort {shlex.join([run.session, run.id])}`"
                )

    def _note(self, text: str) -> None:
        if text not in self._notes:
            self._notes.add(text)
            output.warn(f"note: {text}")
