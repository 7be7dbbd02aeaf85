"""The queue at a glance: what waits and runs, added up by lane and by agent."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import NamedTuple

from laneway_queue.rules.diagnostics import Condition, Observation, examine
from laneway_queue.rules.lanes import DEFAULT_CONCURRENCY, TASK_POOL
from laneway_queue.rules.model import Attempt, Rate
from laneway_queue.rules.settings import Config

SHARES_NAMED = 10


@dataclass(frozen=True)
class WorkerInfo:
    id: str
    principal: str
    session_prefix: str
    project: str
    agents: tuple[str, ...]
    slots: int
    busy: int
    frozen: bool
    expire_time: datetime | None = None


class LaneQueue(NamedTuple):
    """The runs of one pool in one lane: those ready to start, and those that a limit holds."""

    pool: str
    lane: str
    waiting: int
    capped: bool
    oldest_time: datetime | None
    oldest_run_id: str
    held_by_cap: int
    held_by_rate: int
    shares_at_cap: Sequence[str]

    @property
    def is_empty(self) -> bool:
        return not (self.waiting or self.held_by_cap or self.held_by_rate)


class HeldSlots(NamedTuple):
    """The slots of one lane that a pool holds, and how many of them the caller's token covers."""

    pool: str
    lane: str
    active: int
    covered: int


@dataclass
class Load:
    name: str
    active: int = 0
    waiting: int = 0
    capped: bool = False
    oldest_time: datetime | None = None
    oldest_run_id: str = ""
    oldest_lane: str = ""
    held_by_cap: int = 0
    held_by_rate: int = 0

    def add(self, lane_queue: LaneQueue) -> None:
        self.waiting += lane_queue.waiting
        self.held_by_cap += lane_queue.held_by_cap
        self.held_by_rate += lane_queue.held_by_rate
        self.capped |= lane_queue.capped
        if lane_queue.oldest_time and lane_queue.oldest_time <= (
            self.oldest_time or lane_queue.oldest_time
        ):
            self.oldest_time, self.oldest_run_id = lane_queue.oldest_time, lane_queue.oldest_run_id
            self.oldest_lane = lane_queue.lane


@dataclass
class LaneLoad(Load):
    concurrency: int = DEFAULT_CONCURRENCY
    paused: bool = False
    share_cap: int | None = None
    sender_rate: Rate | None = None
    shares_at_cap: Sequence[str] = ()

    def add(self, lane_queue: LaneQueue) -> None:
        super().add(lane_queue)
        self.shares_at_cap = sorted({*self.shares_at_cap, *lane_queue.shares_at_cap})[:SHARES_NAMED]


@dataclass
class AgentLoad(Load):
    workers: int = 0
    slots: int = 0
    free: int = 0
    configured: bool = False
    runs_task: bool = False


@dataclass(frozen=True, kw_only=True)
class Concern:
    session: str
    run_id: str = ""
    agent: str = ""
    condition: Condition
    reason: str
    tool: str = ""
    progress_time: datetime
    alive_time: datetime
    abort_time: datetime | None = None
    backlog_size: int


def lane_loads(
    stored: Iterable[LaneLoad], lane_queues: Iterable[LaneQueue], held: Sequence[HeldSlots]
) -> list[LaneLoad]:
    lanes = {lane.name: lane for lane in stored}
    for lane_queue in lane_queues:
        lanes.setdefault(lane_queue.lane, LaneLoad(lane_queue.lane)).add(lane_queue)
    for slots in held:
        if slots.covered:
            lanes.setdefault(slots.lane, LaneLoad(slots.lane))
    for slots in held:
        if slots.lane in lanes:
            lanes[slots.lane].active += slots.active
    return [lanes[name] for name in sorted(lanes)]


def agent_loads(
    config: Config,
    lane_queues: Iterable[LaneQueue],
    held: Iterable[HeldSlots],
    workers: Iterable[WorkerInfo],
) -> list[AgentLoad]:
    agents: dict[str, AgentLoad] = {}

    def load_of(name: str) -> AgentLoad:
        if name not in agents:
            runs_task = name == TASK_POOL or config.agent(name).task is not None
            agents[name] = AgentLoad(name, configured=name in config.agents, runs_task=runs_task)
        return agents[name]

    for name in config.agents:
        load_of(name)
    for lane_queue in lane_queues:
        load_of(lane_queue.pool).add(lane_queue)
    for slots in held:
        if slots.covered:
            load_of(slots.pool).active += slots.covered
    for worker in workers:
        for load in map(load_of, worker.agents):
            load.workers += 1
            load.slots += worker.slots
            load.free += 0 if worker.frozen else max(worker.slots - worker.busy, 0)
    return [agents[name] for name in sorted(agents)]


class SessionStatus(NamedTuple):
    """What is needed to judge whether a session makes progress.

    If it has no attempt, its backlog was due at `wake_at`.
    """

    session: str
    depth: int
    wake_at: datetime
    run_id: str
    agent: str
    attempt: Attempt | None


def concern_over(status: SessionStatus, config: Config, now: datetime) -> Concern | None:
    """What the queue's own periodic check would find if it looked now.

    But a command that has a time limit is not stalled just because it prints nothing.
    """
    attempt, thresholds = status.attempt, config.thresholds_for(status.agent)
    progress_at = attempt.progress_at if attempt else status.wake_at
    alive_at = attempt.alive_at if attempt else status.wake_at
    owned = attempt is not None and attempt.lease_until > now
    agent = config.agent(status.agent)
    may_be_quiet = owned and agent.silence_allowed and not agent.stall_after
    seen = Observation(
        processing=attempt is not None,
        owned=owned,
        age=now - progress_at,
        silence=timedelta() if may_be_quiet else now - alive_at,
        depth=status.depth,
        activity=attempt.activity if attempt else None,
    )
    if not config.diagnostics or not (finding := examine(seen, thresholds)):
        return None
    return Concern(
        session=status.session,
        run_id=status.run_id,
        agent=status.agent,
        condition=finding.condition,
        reason=finding.reason,
        tool=attempt.tool if attempt else "",
        progress_time=progress_at,
        alive_time=alive_at,
        abort_time=alive_at + thresholds.stall_after if seen.owned else None,
        backlog_size=status.depth,
    )


def in_a_cycle(status: SessionStatus) -> Concern:
    """A run that waits for children looks alive, so no threshold would ever find it."""
    assert status.attempt
    return Concern(
        session=status.session,
        run_id=status.run_id,
        agent=status.agent,
        condition=Condition.STUCK,
        reason="cycle_of_waits",
        progress_time=status.attempt.progress_at,
        alive_time=status.attempt.alive_at,
        backlog_size=status.depth,
    )


def worst_first(concerns: Iterable[Concern]) -> list[Concern]:
    order = Condition.STUCK, Condition.STALLED, Condition.LONG_RUNNING
    return sorted(concerns, key=lambda each: (order.index(each.condition), each.alive_time))
