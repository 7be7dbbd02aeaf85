"""Cycles of runs that wait for children, and which children to refuse so that the rest can start.

- A running run ends only after all the children that it waits for.
- A session is free when its one run has ended.
- A lane has room when fewer runs than its concurrency stay in it, whichever those are.
- Under a share cap, a share has room in a lane when fewer of its runs than the cap stay there.
- A child needs its session, and then room in its lane and for its share.

Everything else is taken to end by itself: a run that waits for no child, a pause, the lack of a
worker. So a child that could still start is never in a cycle. A message further back in a backlog
counts from when it becomes its session's run.
"""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import NamedTuple

from laneway_queue.rules import wait_graph
from laneway_queue.rules.lanes import LaneSettings, every_slot_waits, whole_share_waits
from laneway_queue.rules.wait_graph import Node

_SESSION_WAITS = (
    "its session is held by a run that waits, through other runs, for its parent: "
    "give it a session of its own"
)
_WAITS_FOR_ITSELF = "this run waits, through other runs, for itself"


class Place(Enum):
    BEHIND = auto()
    """It waits for a later run of its session."""
    QUEUED = auto()
    RUNNING = auto()


class Slot(NamedTuple):
    """What a run holds or needs. It counts against its lane's concurrency and its share's cap."""

    lane: str
    share: str = ""


class Child(NamedTuple):
    """An unfinished message that a running run waits for."""

    session: str
    id: str
    place: Place
    slot: Slot | None
    """None if it needs none, or may yet be merged into a run of another lane."""


class QueuedRun(NamedTuple):
    slot: Slot
    messages: int


@dataclass
class Waits:
    """One moment. Runs are known by their sessions."""

    children: dict[Child, list[str]] = field(default_factory=dict)
    """Oldest first, with the runs that wait for each."""
    holding: dict[str, Slot] = field(default_factory=dict)
    """The slot of each of those runs."""
    queued: dict[str, QueuedRun] = field(default_factory=dict)
    """In the children's sessions."""
    lanes: dict[str, LaneSettings] = field(default_factory=dict)
    """Those in `holding`."""


class Refusal(NamedTuple):
    session: str
    id: str
    detail: str
    started: bool = False
    """Its run is under way, and has to be stopped."""


@dataclass(frozen=True, slots=True)
class _Run:
    session: str


@dataclass(frozen=True, slots=True)
class _Lane:
    name: str


@dataclass(frozen=True, slots=True)
class _Share:
    lane: str
    name: str


_Key = Child | _Run | _Lane | _Share


def in_cycles(waits: Waits) -> list[str]:
    """The running runs that keep each other waiting for good."""
    keys = (key for knot in wait_graph.knots(_graph(waits)) for key in knot)
    return [key.session for key in keys if isinstance(key, _Run) and key.session in waits.holding]


def refusals(waits: Waits) -> list[Refusal]:
    """As few as break every cycle, and the newest where there is a choice."""
    return [
        _refusal(child, knot[child])
        for knot in wait_graph.knots(_graph(waits))
        for child in _choose(knot)
    ]


def _graph(waits: Waits) -> dict[_Key, Node[_Key]]:
    graph: dict[_Key, Node[_Key]] = {}
    awaited: defaultdict[str, list[_Key]] = defaultdict(list)
    in_queued_run: defaultdict[str, list[_Key]] = defaultdict(list)
    for child, waiters in waits.children.items():
        needs: list[_Key] = list(_room_for(child.slot)) if child.slot else []
        if child.place is Place.QUEUED:
            in_queued_run[child.session].append(child)
        else:
            needs.append(_Run(child.session))
        graph[child] = Node(tuple(needs))
        for waiter in waiters:
            awaited[waiter].append(child)
    for session, run in waits.queued.items():
        # If a queued run has only awaited children, refusing those frees its session too. Any other
        # queued run frees it only after it has had a slot.
        own = in_queued_run[session]
        graph[_Run(session)] = Node(tuple(own) if len(own) == run.messages else _room_for(run.slot))
    for session in waits.holding:
        graph[_Run(session)] = Node(tuple(awaited[session]))
    return graph | _limits(waits)


def _room_for(slot: Slot) -> tuple[_Lane, _Share]:
    return _Lane(slot.lane), _Share(*slot)


def _limits(waits: Waits) -> dict[_Key, Node[_Key]]:
    """The lanes and the capped shares. Each has room once all but a few of its runs have ended."""
    holders: defaultdict[_Key, list[_Key]] = defaultdict(list)
    most: dict[_Key, int | None] = {}
    for session, slot in waits.holding.items():
        (lane, share), settings = _room_for(slot), waits.lanes[slot.lane]
        most[lane], most[share] = settings.concurrency, settings.share_cap
        holders[lane].append(_Run(session))
        holders[share].append(_Run(session))
    return {key: Node(tuple(holders[key]), limit - 1) for key, limit in most.items() if limit}


def _choose(knot: Mapping[_Key, Node[_Key]]) -> Iterable[Child]:
    children = [key for key in knot if isinstance(key, Child)]
    # The costs rank the choices: first stop as few started runs as possible, then refuse as few
    # children as possible, and only then prefer the newest.
    refusing = len(children) ** 2
    stopping = refusing * (len(children) + 1)
    costs: dict[_Key, int] = {
        child: age + (stopping if child.place is Place.RUNNING else refusing)
        for age, child in enumerate(reversed(children))
    }
    return filter(wait_graph.cheapest_removals(knot, costs).__contains__, children)


def _refusal(child: Child, node: Node[_Key]) -> Refusal:
    """Its text names nothing of the other runs, which may be another tenant's."""
    if child.place is Place.RUNNING:
        return Refusal(child.session, child.id, _WAITS_FOR_ITSELF, started=True)
    if child.slot and _Lane(child.slot.lane) in node.needs:
        return Refusal(child.session, child.id, every_slot_waits(child.slot.lane))
    if child.slot and _Share(*child.slot) in node.needs:
        return Refusal(child.session, child.id, whole_share_waits(child.slot.lane))
    return Refusal(child.session, child.id, _SESSION_WAITS)
