"""A sender's rate: at most so many of its runs join a lane in any period.

A run beyond that is not refused. It is given the time at which it will join, and until then it
holds its session, as a run that waits to be tried again does.
"""

import hashlib
from datetime import datetime, timedelta

from laneway_queue.rules.model import Content, Moment, Rate, Run
from laneway_queue.rules.session import Session

_LONGEST_WAIT = timedelta(days=36_500)  # a flood at a slow rate would otherwise overflow a datetime


def needs_a_time(session: Session, run: Run) -> bool:
    """A child is part of work that has started, so no rate holds it back."""
    is_new = run in session.changes.new_runs or session.changes.rate_changed
    return is_new and not run.head.envelope.parent_run_id


def sender_of(run: Run, content: Content) -> bytes:
    """The person in the run's share, as a digest. Messages that name nobody are one sender's."""
    owner = run.head.owner
    person = (owner and owner.on_behalf_of) or content.sender
    return hashlib.sha256(f"{run.share.name}\0{person}".encode()).digest()[:16]


def reserve(expiries: list[datetime], rate: Rate, now: datetime) -> datetime:
    """When the sender's next run may join.

    `expiries` has, in order, when each of its latest runs stops counting. It gains this run's.
    """
    joins_at = max(now, expiries[-1] - rate.period) if expiries else now
    if len(expiries) >= rate.runs:
        joins_at = max(joins_at, expiries[-rate.runs])
    joins_at = min(joins_at, now + _LONGEST_WAIT)
    expiries.append(joins_at + rate.period)
    return joins_at


def time_anew(run_id: str, joins_at: datetime, session: Session, moment: Moment) -> None:
    """Take back the time that a run was given under a rate which has changed since.

    If it has another time by now, another replica has done this already.
    """
    run = session.run
    if run and run.id == run_id and run.queued_at == joins_at > moment.now:
        run.queued_at = moment.now
        session.changes.runs[run] = None
        session.changes.rate_changed = True
