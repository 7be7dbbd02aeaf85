"""Runs that a lane's share cap or sender rate holds back. A limit at work is only a note."""

from collections.abc import Iterator

from laneway._shared.words import count
from laneway.diagnosis._commands import command
from laneway.diagnosis._results import Finding, Severity
from laneway.diagnosis._snapshot import LaneLoad, Snapshot

_SHARES_NAMED = 3


def check_shares(snapshot: Snapshot) -> Iterator[Finding]:
    for lane in snapshot.queue.lanes if snapshot.queue else ():
        if lane.held_by_cap:
            yield _held_by_cap(lane)
        # For a moment after a rate is lifted, its runs are still to be timed anew.
        if lane.held_by_rate and lane.sender_rate:
            yield _held_by_rate(lane)


def _held_by_cap(lane: LaneLoad) -> Finding:
    runs, shares = count(lane.held_by_cap, "run", capped=lane.capped), lane.shares_at_cap
    whose = ", ".join(map(repr, shares[:_SHARES_NAMED]))
    whose += " and others" * (len(shares) > _SHARES_NAMED)
    return Finding(
        Severity.NOTE,
        "share_cap",
        "lane",
        lane.name,
        f"The share cap of the lane {lane.name}, {count(lane.share_cap, 'active run')}, "
        f"holds back {runs} of {whose}.",
        "They start as runs of their share end. If that is too slow, raise the cap.",
        (raise_cap(lane.name, lane.share_cap),),
    )


def _held_by_rate(lane: LaneLoad) -> Finding:
    runs = count(lane.held_by_rate, "run", capped=lane.capped)
    return Finding(
        Severity.NOTE,
        "sender_rate",
        "lane",
        lane.name,
        f"The sender rate of the lane {lane.name}, {lane.sender_rate}, holds back {runs}.",
        "Each joins the lane in its time. If that is too slow, raise the rate or lift it.",
        (command("runs list", lane=lane.name, state="queued"), lift_rate(lane.name)),
    )


def raise_cap(lane: str, share_cap: int) -> str:
    return command("lanes set", lane, **{"share-cap": 2 * share_cap})


def lift_rate(lane: str) -> str:
    return command("lanes set", lane, **{"sender-rate": "off"})
