"""A session's live state, and the record of what the rules have changed in it.

Invariants:
- A message that is not FINAL stands in exactly one of `run.messages`, `steers`, `next`, `summary`
  and `backlog`, as its state says. The last two are in order of arrival.
- There is an `attempt` exactly while the run is RUNNING. There are `steers` or a `next` only then.
- A state changes only through `accept`, `move` and `move_run`, which check it against `states`.
- FINAL messages and ended runs leave the session, and never change again.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import NamedTuple

from msgspec import Struct

from laneway._shared.limits import Limits
from laneway_queue.rules.model import (
    Attempt,
    Content,
    Disposition,
    Event,
    EventKind,
    Message,
    MessageState,
    Run,
    RunState,
    SessionAbort,
)
from laneway_queue.rules.ownership import Ownership
from laneway_queue.rules.settings import UNSET, InForce, Settings
from laneway_queue.rules.states import MESSAGE_TRANSITIONS, RUN_TRANSITIONS, IllegalTransition


class Arrival(Struct, frozen=True):
    """What is stored once with a new message, and no rule reads afterwards."""

    content: Content
    duplicate_key: bytes | None
    kept: bool
    limits: frozenset[Limits]


class LostLease(NamedTuple):
    """An attempt as it was when its lease ran out. Its run may have started again since."""

    run: Run
    token: str
    number: int
    started_at: datetime


class Changes(Struct):
    """What has to be stored. Dictionaries serve as ordered sets."""

    session: bool = False
    ownership: bool = False
    """The next write of the session has to include its ownership."""
    arrivals: dict[Message, Arrival] = {}
    messages: dict[Message, None] = {}
    new_runs: dict[Run, None] = {}
    runs: dict[Run, None] = {}
    events: list[Event] = []
    finished: bool = False
    """Some message became FINAL."""
    concerns_children: bool = False
    """Children may have to be cancelled after an abort."""
    lost_lease: LostLease | None = None
    rate_changed: bool = False
    """Its run has to be timed anew, under its lane's present rate."""

    def __bool__(self) -> bool:
        return bool(self.session or self.events or self.messages or self.runs or self.new_runs)


@dataclass(slots=True, eq=False)
class Session:
    key: str
    last_event: int = 0
    stored: Settings = UNSET
    channel: str = ""
    """Of the latest message."""
    governing: InForce | None = None
    """The settings of the newest message to join the backlog."""
    joined_at: datetime | None = None
    aborts: Sequence[SessionAbort] = ()

    run: Run | None = None
    attempt: Attempt | None = None
    checkpoints: dict[str, str] = field(default_factory=dict)
    """By agent."""
    ownership: Ownership | None = None
    steers: list[Message] = field(default_factory=list)
    next: Message | None = None
    summary: list[Message] = field(default_factory=list)
    backlog: list[Message] = field(default_factory=list)

    changes: Changes = field(default_factory=Changes)

    @property
    def depth(self) -> int:
        """How many messages wait for a later run."""
        return len(self.backlog) + len(self.summary) + (self.next is not None)

    @property
    def idle(self) -> bool:
        return self.run is None and not self.depth

    def waiting(self) -> Iterator[Message]:
        """The messages that no run has started on."""
        if self.run and not self.run.attempts:
            yield from self.run.messages
        yield from self.steers
        if self.next:
            yield self.next
        yield from self.summary
        yield from self.backlog

    def unfinished(self) -> Iterator[Message]:
        if self.run and self.run.attempts:
            yield from self.run.messages
        yield from self.waiting()

    def set_ownership(self, ownership: Ownership) -> None:
        self.ownership = ownership
        self.changes.session = self.changes.ownership = True

    def accept(self, message: Message, state: MessageState) -> None:
        """Give an arriving message its first state."""
        if state not in MESSAGE_TRANSITIONS[None]:
            raise IllegalTransition("message", None, state)
        message.state = state
        self.changes.messages[message] = None

    def move(self, message: Message, state: MessageState) -> None:
        """Have the message stored in this state, which may be the one that it is in."""
        if state is not message.state and state not in MESSAGE_TRANSITIONS[message.state]:
            raise IllegalTransition("message", message.state, state)
        message.state = state
        self.changes.messages[message] = None

    def move_run(self, run: Run, state: RunState) -> None:
        if state not in RUN_TRANSITIONS[run.state]:
            raise IllegalTransition("run", run.state, state)
        run.state = state
        self.changes.runs[run] = None

    def finish(self, message: Message, now: datetime) -> None:
        message.ended_at, self.changes.finished = now, True
        self.move(message, MessageState.FINAL)

    def discard(
        self, message: Message, disposition: Disposition, now: datetime, detail: str = ""
    ) -> None:
        """End a message that no run consumed. The caller takes it out of its place."""
        message.disposition = disposition
        message.detail = detail
        self.finish(message, now)
        self.report_message(EventKind.DISCARDED, message)

    def report_message(self, kind: EventKind, message: Message) -> None:
        self.last_event += 1
        final = message.state is MessageState.FINAL
        self.changes.events.append(
            Event(
                self.last_event,
                kind,
                message.envelope.agent,
                message.id,
                None if final else message.run_id,
                message.state,
                message.disposition if final else None,
            )
        )

    def report_run(self, kind: EventKind, run: Run, text: str | None = None) -> None:
        self.last_event += 1
        self.changes.events.append(
            Event(
                self.last_event,
                kind,
                run.agent,
                None,
                run.id,
                None,
                None,
                run.state,
                run.cause,
                text,
            )
        )
