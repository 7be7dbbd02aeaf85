"""What happens to a message as it arrives."""

from collections.abc import Iterable
from dataclasses import replace
from enum import Enum, auto

from msgspec import Struct, structs

from laneway._shared.limits import Limits
from laneway.errors import LanewayError, Overloaded, PermissionDenied
from laneway_queue.rules import backlog, limits, steering
from laneway_queue.rules.abort import abort_session, displaced_by_interrupt, interrupt, with_prefix
from laneway_queue.rules.intent import Configure, Intent, Refuse, Say, Stop
from laneway_queue.rules.model import (
    NO_SHARE,
    Content,
    Disposition,
    Envelope,
    Event,
    EventKind,
    Message,
    MessageState,
    Moment,
    Owner,
    Requester,
    Share,
)
from laneway_queue.rules.ownership import Senders, after_message
from laneway_queue.rules.session import Arrival, Session
from laneway_queue.rules.settings import UNSET, Drop, InForce, Mode, Settings

_WITHOUT_LIMITS = Senders()


class Submission(Struct):
    id: str
    envelope: Envelope
    intent: Intent
    content: Content
    size: int
    requester: Requester
    owner: Owner | None
    lane: str = "main"
    settings: Settings = UNSET
    channel_debounce_ms: int | None = None
    duplicate_key: bytes | None = None
    skip_if_busy: bool = False
    hold_if_full: bool = False
    never_steer: bool = False
    kept: bool = False
    max_attempts: int | None = None
    share: Share = NO_SHARE
    awaited: bool = False
    is_retry: bool = False
    senders: Senders = _WITHOUT_LIMITS
    limits: frozenset[Limits] = frozenset()
    """Its run's children and retries keep to each of these."""


class Accepted(Struct, frozen=True):
    """A message as it stood once it was taken in."""

    state: MessageState
    disposition: Disposition | None
    run_id: str | None
    detail: str
    command_reply: str | None


class _Placement(Enum):
    """Where an arriving message goes."""

    RUN = auto()
    SKIP = auto()
    INTERRUPT = auto()
    STEER = auto()
    JOIN = auto()
    REFUSE = auto()


def submit(
    session: Session, submissions: Iterable[Submission], seen: set[str | bytes], moment: Moment
) -> list[Accepted | LanewayError | None]:
    """Take one request's messages for one session. None stands for an id that was known.

    `seen` holds those of their ids and duplicate keys that the session has, and gains the rest.
    """
    results: list[Accepted | LanewayError | None] = []
    holding = False
    for submission in submissions:
        if submission.id in seen:
            results.append(None)
            continue
        try:
            message = _take(session, submission, seen, holding, moment)
        except Overloaded as error:
            holding = True
            results.append(error)
        except PermissionDenied as error:
            results.append(error)
        else:
            backlog.start_next(session, moment)
            disposition = message.disposition if message.ended_at else None
            results.append(
                Accepted(
                    message.state,
                    disposition,
                    message.run_id,
                    message.detail,
                    message.command_reply,
                )
            )
    return results


def _take(
    session: Session, submission: Submission, seen: set[str | bytes], holding: bool, moment: Moment
) -> Message:
    _check_and_update_ownership(session, submission)
    message = Message(
        submission.id,
        session.last_event + 1,
        submission.envelope,
        submission.lane,
        submission.owner,
        submission.size,
        moment.now,
        submission.max_attempts,
        submission.awaited,
        submission.share,
    )
    key, intent = submission.duplicate_key, submission.intent
    if key in seen:
        _accept(session, message, MessageState.FINAL)
        session.discard(message, Disposition.DUPLICATE, moment.now)
    elif isinstance(intent, Say):
        _place(session, message, submission, intent, holding, moment)
    else:
        _accept(session, message, MessageState.FINAL)
        _run_command(session, message, submission, intent, moment)

    # A refused message was never accepted, so its sender may try it again.
    if message.disposition in (Disposition.DUPLICATE, Disposition.REFUSED):
        key = None
    seen.update((message.id, key) if key else (message.id,))
    session.channel = submission.envelope.route.channel
    session.changes.arrivals[message] = Arrival(
        submission.content, key, submission.kept, submission.limits
    )
    return message


def _check_and_update_ownership(session: Session, submission: Submission) -> None:
    """Raises, having changed nothing, if the session is closed to the sender."""
    before, senders, envelope = session.ownership, submission.senders, submission.envelope
    if senders.unprefixed and not submission.is_retry:
        senders.require(session.key, before)
    is_new_work = not (envelope.parent_run_id or submission.is_retry)
    after = after_message(before, envelope.work, senders, is_new_work=is_new_work)
    if before and after.taken and not before.taken and not after.settings_hold_for(envelope.work):
        # A token with a prefix takes the session over, so settings stored by other work must go.
        session.stored = UNSET
    if after is not before and after != before:
        session.set_ownership(after)
    if senders.has_prefix:
        submission.requester = with_prefix(submission.requester, session)


def _place(
    session: Session,
    message: Message,
    submission: Submission,
    say: Say,
    holding: bool,
    moment: Moment,
) -> None:
    if holding and submission.hold_if_full and not say.steer:
        raise _backlog_full()
    if session.idle:
        placement, settings = _Placement.RUN, None
    else:
        settings = _settings_for(submission, say.settings, session, moment)
        placement = _choose(session, message, submission, say, settings)

    _accept(session, message, _FIRST_STATE[placement])
    if placement is _Placement.SKIP:
        session.discard(message, Disposition.DROPPED, moment.now, "the session was busy")
    elif placement is _Placement.REFUSE:
        session.discard(message, Disposition.REFUSED, moment.now, "the backlog was full")
    else:
        session.report_message(EventKind.TYPING, message)
        if settings is None:
            backlog.queue_alone(session, message, moment)
        elif placement is _Placement.INTERRUPT:
            interrupt(session, message, moment)
        elif placement is _Placement.STEER:
            steering.offer(session, message, settings, at_once=say.steer)
        else:
            backlog.make_room(session, settings, moment)
            backlog.join(session, message, settings)


_FIRST_STATE = {
    _Placement.RUN: MessageState.IN_RUN,
    _Placement.SKIP: MessageState.FINAL,
    _Placement.INTERRUPT: MessageState.NEXT,
    _Placement.STEER: MessageState.STEERING,
    _Placement.JOIN: MessageState.BACKLOG,
    _Placement.REFUSE: MessageState.FINAL,
}


def _choose(
    session: Session, message: Message, submission: Submission, say: Say, settings: InForce
) -> _Placement:
    """For a session that is not idle. Raises if the message is not to be stored."""
    if submission.skip_if_busy:
        return _Placement.SKIP
    steers = say.steer or (settings.mode is Mode.STEER and not submission.never_steer)
    if steers and steering.can_take(session, message, settings):
        return _Placement.STEER
    requester = submission.requester
    if settings.mode is Mode.INTERRUPT and requester.covers(displaced_by_interrupt(session)):
        return _Placement.INTERRUPT
    crowded = session.depth >= limits.WAITING_PER_SESSION
    full = len(session.backlog) >= settings.cap
    if submission.hold_if_full and (full or crowded):
        raise _backlog_full()
    if full and (
        settings.drop is Drop.NEW or not requester.covers(backlog.excess(session, settings))
    ):
        return _Placement.REFUSE
    if crowded:
        raise Overloaded(
            f"{limits.WAITING_PER_SESSION:,} messages wait in this session, which is the limit",
            limit=limits.WAITING_PER_SESSION,
        )
    return _Placement.JOIN


def _settings_for(
    submission: Submission, in_text: Settings, session: Session, moment: Moment
) -> InForce:
    ownership = session.ownership
    holds = not ownership or ownership.settings_hold_for(submission.envelope.work)
    return moment.config.resolve(
        submission.envelope.route.channel,
        submission.settings if in_text is UNSET else in_text.over(submission.settings),
        session.stored if holds else UNSET,
        submission.channel_debounce_ms,
    )


def _accept(session: Session, message: Message, state: MessageState) -> None:
    session.accept(message, state)
    session.last_event += 1
    session.changes.events.append(
        Event(message.number, EventKind.ACCEPTED, message.envelope.agent, message.id, None, state)
    )
    if session.attempt:
        session.attempt.warned_at_age = None


def _run_command(
    session: Session,
    message: Message,
    submission: Submission,
    command: Configure | Stop | Refuse,
    moment: Moment,
) -> None:
    answer = command
    if isinstance(command, Configure):
        reply = _configure(session, submission, command, moment)
    elif isinstance(command, Stop):
        try:
            stopped = abort_session(session, submission.requester, moment)
            reply = stopped.describe()
        except PermissionDenied as error:
            answer = Refuse(error.message, "Nothing was stopped: this work is someone else's.")
    if isinstance(answer, Refuse):
        message.command_reply = answer.reply
        session.discard(message, Disposition.REFUSED, moment.now, answer.detail)
    else:
        message.command_reply = reply
        session.discard(message, Disposition.RAN, moment.now)


def _configure(session: Session, submission: Submission, command: Configure, moment: Moment) -> str:
    if session.ownership and command.settings != UNSET:
        unprefixed = bool(submission.senders.unprefixed)
        session.set_ownership(replace(session.ownership, unprefixed_settings=unprefixed))
    if command.reset:
        session.stored, heading = UNSET, "Queue settings reset"
    elif command.settings != UNSET:
        session.stored, heading = command.settings.over(session.stored), "Queue settings saved"
    else:
        heading = "Queue settings"
    now = _settings_for(structs.replace(submission, settings=UNSET), UNSET, session, moment)
    return (
        f"{heading}: mode {now.mode}, debounce {now.debounce_ms}ms, cap {now.cap}, drop {now.drop}."
    )


def _backlog_full() -> Overloaded:
    return Overloaded("the session's backlog is full; send this again later", "BACKLOG_FULL")
