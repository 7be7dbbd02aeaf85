"""Which of the waiting runs start, and on which workers.

Within a lane the shares take turns, within a share its subshares do, and a subshare's runs go
oldest first. Whoever has just had a turn goes to the back, and so does a newcomer. Between lanes,
the one with the oldest run goes first.

A run that cannot start is passed over. It holds no slot, uses no turn and blocks nobody.

Only the front of a lane is known here. When a turn may belong to a run that was not read, the lane
starts no more, and the caller reads on.
"""

from collections import Counter, defaultdict, deque
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import NamedTuple, Protocol, TypeVar

from laneway_queue.rules import limits

_INPUT_BYTES_PER_PASS = 32 * limits.MIB


class WaitingRun(NamedTuple):
    """A run that waits for a slot in its lane. These sort oldest first."""

    queued_at: datetime
    run_id: str
    session: str
    lane: str
    pool: str
    size: int
    project: str | None
    """Of its task, once that is known."""
    share: str = ""
    subshare: str = ""


Place = tuple[datetime, str]
"""Since when a share or a subshare has waited for its turn, and a run's id to break ties."""


@dataclass(slots=True)
class Vacancy:
    """What one lane can take, and who is next in it."""

    slots: int
    share_cap: int | None = None
    active: Counter[str] = field(default_factory=Counter)
    """By share. It is known only if there is a cap."""
    places: dict[str | tuple[str, str], Place] = field(default_factory=dict)
    """By share, and by share and subshare. One that has none is placed by its oldest run."""
    read_up_to: dict[tuple[str, str], WaitingRun] = field(default_factory=dict)
    """By share and subshare, the run behind which more may wait than was read."""

    def has_room_for(self, share: str) -> bool:
        return self.slots > 0 and (self.share_cap is None or self.active[share] < self.share_cap)

    def take(self, share: str) -> None:
        self.slots -= 1
        if self.share_cap:
            self.active[share] += 1


class WorkerCapacity(Protocol):
    """What admission needs to know of a worker."""

    @property
    def room(self) -> int: ...

    def serves(self, run: WaitingRun) -> bool: ...


Worker = TypeVar("Worker", bound=WorkerCapacity)


def admit(
    waiting: Iterable[WaitingRun], vacancies: Mapping[str, Vacancy], workers: Sequence[Worker]
) -> tuple[list[tuple[WaitingRun, Worker]], bool]:
    """Pair runs with the least busy workers, in turn. Also says if more might start.

    The slots that the runs take are taken from `vacancies`.
    """
    room = {worker: worker.room for worker in workers}

    def worker_for(run: WaitingRun) -> Worker | None:
        best, most = None, 0
        if vacancies[run.lane].has_room_for(run.share):
            for worker, free in room.items():
                if free > most and worker.serves(run):
                    best, most = worker, free
        return best

    by_age = sorted(waiting)
    by_lane = defaultdict(list)
    for run in by_age:
        by_lane[run.lane].append(run)
    turns = {lane: _in_turn(runs, vacancies[lane], worker_for) for lane, runs in by_lane.items()}

    pairs: dict[str, tuple[WaitingRun, Worker]] = {}
    size, has_more = 0, False
    for oldest in by_age:
        while oldest.run_id not in pairs and worker_for(oldest):
            if not (turn := next(turns[oldest.lane], None)):
                has_more = True
                break
            run, worker = turn
            pairs[run.run_id] = run, worker
            room[worker] -= 1
            vacancies[run.lane].take(run.share)
            size += run.size
            if len(pairs) >= limits.BATCH or size >= _INPUT_BYTES_PER_PASS:
                return list(pairs.values()), True
    return list(pairs.values()), has_more


class _Subshare(NamedTuple):
    key: tuple[str, str]
    waiting: deque[WaitingRun]


def _in_turn(
    runs: Sequence[WaitingRun], vacancy: Vacancy, worker_for: Callable[[WaitingRun], Worker | None]
) -> Iterator[tuple[WaitingRun, Worker]]:
    """One lane's runs as their turns come, without those that cannot start by then."""
    shares = _line_up(runs, vacancy.places)
    while shares:
        subshares = shares[0]
        if not subshares or not vacancy.has_room_for(subshares[0].key[0]):
            shares.popleft()
            continue
        key, waiting = subshares[0]
        if (last := vacancy.read_up_to.get(key)) and not (waiting and waiting[0] <= last):
            return
        if not waiting:
            subshares.popleft()
        elif worker := worker_for(run := waiting.popleft()):
            subshares.rotate(-1)
            shares.rotate(-1)
            yield run, worker


def _line_up(
    runs: Sequence[WaitingRun], places: Mapping[str | tuple[str, str], Place]
) -> deque[deque[_Subshare]]:
    """The shares in the order of their places, each with its subshares and their runs."""
    subshares: defaultdict[tuple[str, str], deque[WaitingRun]] = defaultdict(deque)
    for run in runs:
        subshares[run.share, run.subshare].append(run)
    shares: defaultdict[str, deque[_Subshare]] = defaultdict(deque)
    for key in sorted(subshares, key=lambda key: places.get(key) or subshares[key][0][:2]):
        shares[key[0]].append(_Subshare(key, subshares[key]))
    order = sorted(shares, key=lambda share: places.get(share) or shares[share][0].waiting[0][:2])
    return deque(shares[share] for share in order)
