"""Which lane a run waits in, and what a lane allows."""

from collections.abc import Sequence
from typing import NamedTuple

from laneway.errors import FailedPrecondition
from laneway_queue.rules.model import Rate

TASK_POOL = "task"
CRON_LANES = ("cron", "cron-nested")
DEFAULT_CONCURRENCY = 1
BUILT_IN_LANES = {"main": 4, "subagent": 8, "cron": 8, "cron-nested": 8, "nested": 1}


class LaneSettings(NamedTuple):
    concurrency: int = DEFAULT_CONCURRENCY
    paused: bool = False
    share_cap: int | None = None
    """The most active runs that one share may have."""
    sender_rate: Rate | None = None

    def free_slots(self, held: int) -> int:
        return 0 if self.paused else self.concurrency - held


def lane_for(asked: str, parent_lane: str | None = None) -> str:
    """Work inside a cron turn gets slots of its own, so it cannot wait on its parent."""
    asked = asked.strip()
    if parent_lane is None:
        return asked or "main"
    if asked == "cron" or (asked == "nested" and parent_lane in CRON_LANES):
        return "cron-nested"
    return asked or "subagent"


def sized_together(lane: str) -> tuple[str, ...]:
    return CRON_LANES if lane in CRON_LANES else (lane,)


class Ancestor(NamedTuple):
    session: str
    lane: str
    share: str


def check_awaited_child(
    session: str, lane: str, settings: LaneSettings, waiting: Sequence[Ancestor]
) -> None:
    """Refuse a child that needs a slot which the runs `waiting` for it will never give up.

    The first of those is its parent, whose share it is in.
    """
    holders = [ancestor.share for ancestor in waiting if ancestor.lane == lane]
    if any(ancestor.session == session for ancestor in waiting):
        problem = "its session is held by a run that waits for it: give it a session of its own"
    elif len(holders) >= settings.concurrency:
        problem = every_slot_waits(lane)
    elif settings.share_cap and holders.count(waiting[0].share) >= settings.share_cap:
        problem = whole_share_waits(lane)
    else:
        return
    raise FailedPrecondition(f"this child could never start: {problem}", "CHILD_CANNOT_START")


def every_slot_waits(lane: str) -> str:
    return (
        f"every slot of lane {lane!r} is held by a run that waits for a child that cannot start: "
        "raise its concurrency, or use another lane"
    )


def whole_share_waits(lane: str) -> str:
    return (
        f"every slot that its share may have in lane {lane!r} is held by a run that waits for a "
        "child that cannot start: raise the lane's share cap, or use another lane"
    )
