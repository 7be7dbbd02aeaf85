"""What a transaction has to tell this replica's workers.

It is worked out by comparing each session with what its worker has been sent, so the same code
serves a new steer, one that another replica stored, and a worker that has just reconnected.
"""

from collections.abc import Iterable

from msgspec import Struct

from laneway.api.queue.v1.work_pb2 import WorkResponse
from laneway.errors import LanewayError
from laneway_queue.engine.batch import Batch
from laneway_queue.engine.workers import HeldAttempt, WorkerLink, Workers, may_hold
from laneway_queue.rules import attempts, limits, prompts
from laneway_queue.rules.model import Attempt, Content, Message, Run
from laneway_queue.rules.session import Session
from laneway_queue.wire import work
from laneway_queue.wire.enums import END_CAUSE

# An assignment holds its text twice, as the prompt and as parts, and a stock gRPC client accepts
# frames of only 4 MiB.
_INPUT_BYTES_PER_FRAME = limits.MIB


class Start(Struct):
    """An attempt that this transaction has started, and the worker that gets it."""

    session: Session
    run: Run
    attempt: Attempt
    link: WorkerLink
    lane_concurrency: int


class Delivery:
    """The frames for workers that one transaction composes, and sends once it has committed."""

    def __init__(self, workers: Workers) -> None:
        self.starts: list[Start] = []
        self.contents: dict[Message, Content] = {}
        self._workers = workers
        self._frames: dict[WorkerLink, list[WorkResponse]] = {}
        self._filled: dict[WorkerLink, int] = {}

    def assign(self, start: Start) -> None:
        """Note a started attempt. It takes one of its worker's slots from now on."""
        self._workers.hold(start.link, start.attempt.token)
        self.starts.append(start)

    async def stage_assignments(self, batch: Batch) -> None:
        wanted = [
            (start.session, message)
            for start in self.starts
            for message in start.run.messages
            if prompts.needs_content(message)
        ]
        self.contents = await batch.contents(wanted)
        try:
            for start in self.starts:
                self._stage_assignment(start, batch)
        except Exception:
            self.withdraw()  # nothing will be committed, so no stream has to end
            raise

    async def stage_signals(self, batch: Batch) -> None:
        """Add steers, cancels and revocations, which from now on count as sent."""
        steers = [
            (held, session, attempt, steer)
            for key, session in batch.sessions.items()
            for held in self._workers.by_session.get(key, ())
            if (attempt := self._signal(held, session))
            for steer in session.steers
            if (steer.steer_number or 0) > held.steers_sent and not steer.withdrawn
        ]
        contents = await batch.contents([(session, steer) for _, session, _, steer in steers])
        for held, _, attempt, steer in steers:
            held.steers_sent = steer.steer_number or 0
            work.write_steer(self._frame(held.link, steer.size), attempt, steer, contents[steer])

    def send(self) -> list[str]:
        """Returns the tokens of assignments whose stream has ended meanwhile."""
        undelivered: list[str] = []
        for link, frames in self._frames.items():
            if link.failure:
                undelivered += assigned_in(frames)
            else:
                link.send(*frames)
        return undelivered

    def withdraw(self) -> None:
        """Nothing was committed, and no signal was staged. Give the workers their room back."""
        for start in self.starts:
            self._workers.drop(start.link, start.attempt.token)
        for link, frames in self._frames.items():
            if any(frame.notices for frame in frames):
                link.told_of_lane_limit = False
        self.starts.clear()
        self._frames.clear()

    def abandon(self, error: LanewayError) -> None:
        """The commit failed, or may have. End the affected streams, so that they reconnect."""
        for link in self._frames:
            link.fail(error)
        self.withdraw()

    def _signal(self, held: HeldAttempt, session: Session) -> Attempt | None:
        """Add any revocation, cancel or withdrawal. Returns the attempt if it can take steers."""
        current = attempts.current(session, held.token)
        if not current or not may_hold(held.link.caller, session):
            if not held.revoked:
                held.revoked = True
                self._frame(held.link).revoked_tokens.append(held.token)
            return None
        run, attempt = current
        if run.cause and not held.cancel_sent:
            held.cancel_sent = True
            self._frame(held.link).cancels.add(token=held.token, cause=END_CAUSE.to_wire[run.cause])
        for steer in session.steers:
            number = steer.steer_number
            if number and steer.withdrawn and number not in held.withdrawals_sent:
                held.withdrawals_sent |= {number}
                self._frame(held.link).withdrawals.add(token=held.token, number=number)
        return None if run.cause else attempt

    def _stage_assignment(self, start: Start, batch: Batch) -> None:
        link, run = start.link, start.run
        frame = self._frame(link, run.size)
        work.write_assignment(
            frame, start.session, run, start.attempt, self.contents, batch.moment.config
        )
        # Work that is spread over many `nested:KEY` lanes can use every slot, at one run in each.
        is_limited = link.slots > start.lane_concurrency and not run.lane.startswith("nested:")
        if is_limited and not link.told_of_lane_limit:
            link.told_of_lane_limit = True
            frame.notices.append(
                f"this worker offers {link.slots} slots, but lane {run.lane!r} runs at most "
                f"{start.lane_concurrency} at a time: raise that with `laneway lanes set`"
            )

    def _frame(self, link: WorkerLink, size: int = 0) -> WorkResponse:
        frames = self._frames.setdefault(link, [])
        filled = self._filled.get(link, 0) + size
        if not frames or (size and filled > _INPUT_BYTES_PER_FRAME):
            frames.append(WorkResponse())
            filled = size
        self._filled[link] = filled
        return frames[-1]


def assigned_in(frames: Iterable[WorkResponse]) -> list[str]:
    return [assignment.token for frame in frames for assignment in frame.assignments]
