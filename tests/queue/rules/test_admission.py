"""The rule is checked against one that starts a single run at a time, and then looks again."""

import random
from collections import Counter
from copy import deepcopy
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

from laneway_queue.rules import limits
from laneway_queue.rules.admission import Vacancy, WaitingRun, admit
from tests.support.seeds import each_seed

START = datetime(2026, 1, 1, tzinfo=UTC)


@dataclass(eq=False)
class Worker:
    room: int
    pools: str

    def serves(self, run):
        return run.pool in self.pools


def waiting_run(number, lane="main", pool="x", share="", subshare="", size=1):
    at = START + timedelta(seconds=number)
    return WaitingRun(at, f"{number}", f"{number}", lane, pool, size, None, share, subshare)


def random_case(rng, lanes):
    runs = [
        waiting_run(n, *(rng.choice(names) for names in (lanes, "xxyz", "aaabc", "sst")))
        for n in range(rng.randint(0, 30))
    ]
    vacancies = {}
    for lane in lanes:
        active = Counter(rng.choices("abc", k=2))
        vacancies[lane] = Vacancy(rng.randint(-1, 12), rng.choice((None, None, 1, 3)), active)
        for key in ("a", "b", "c", *((share, sub) for share in "abc" for sub in "st")):
            vacancies[lane].places[key] = START + timedelta(seconds=rng.random()), ""
    workers = [Worker(rng.randint(0, 9), rng.choice(("x", "y", "xy"))) for _ in range(3)]
    return runs, vacancies, workers


def one_at_a_time(runs, vacancies, workers):
    runs, vacancies = list(runs), deepcopy(vacancies)
    room = {worker: worker.room for worker in workers}
    pairs = []

    def able(run):
        return [worker for worker in workers if room[worker] and worker.serves(run)]

    def turn_of(run):
        places = vacancies[run.lane].places
        return places[run.share], places[run.share, run.subshare], run

    while ready := [r for r in runs if vacancies[r.lane].has_room_for(r.share) and able(r)]:
        lane = min(ready).lane
        run = min((run for run in ready if run.lane == lane), key=turn_of)
        pairs.append((run, worker := max(able(run), key=room.get)))
        runs.remove(run)
        room[worker] -= 1
        vacancies[lane].take(run.share)
        back = START + timedelta(days=len(pairs)), ""
        vacancies[lane].places |= {run.share: back, (run.share, run.subshare): back}
    return pairs


@each_seed(2)
def test_runs_start_in_turn_until_nothing_more_can(seed):
    rng = random.Random(seed)
    for _ in range(200):
        case = random_case(rng, ["main", "side"])
        expected = one_at_a_time(*case)
        assert admit(*case) == (expected, False)


@each_seed(2)
def test_what_has_not_been_read_is_never_overtaken(seed):
    rng, stopped = random.Random(seed), 0
    for _ in range(200):
        runs, vacancies, workers = random_case(rng, ["main"])
        expected, asked = one_at_a_time(runs, vacancies, workers), rng.randint(1, 3)
        front, read = [], Counter()
        for run in runs:
            read[key := (run.pool, run.share, run.subshare)] += 1
            if read[key] <= asked:
                front.append(run)
            if read[key] == asked:
                vacancies["main"].read_up_to.setdefault(key[1:], run)
        pairs, has_more = admit(front, vacancies, workers)
        assert pairs == expected[: len(pairs)]
        stopped += has_more
    assert stopped


def test_one_pass_takes_a_bounded_amount_of_input():
    runs = [waiting_run(n, size=limits.RUN_INPUT_BYTES) for n in range(10)]
    pairs, has_more = admit(runs, {"main": Vacancy(10)}, [Worker(10, "x")])
    assert (len(pairs), has_more) == (4, True)
