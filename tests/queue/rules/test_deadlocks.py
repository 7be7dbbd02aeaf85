"""The rule is checked against a search that tries every order of events and every refusal."""

import random
from itertools import combinations

import pytest

from laneway_queue.rules import wait_graph
from laneway_queue.rules.deadlocks import Child, Place, QueuedRun, Slot, Waits, in_cycles, refusals
from laneway_queue.rules.lanes import LaneSettings
from tests.support.seeds import each_seed

LANES = ("a", "b", "c")
MAIN = Slot("main")


def random_waits(rng):
    def slot_in(*lanes):
        return Slot(rng.choice(lanes), rng.choice(("ann", "ann", "bob")))

    waits = Waits()
    for lane in LANES:
        cap = rng.choice((None, None, 1, 2))
        waits.lanes[lane] = LaneSettings(rng.choice((1, 1, 2, 3)), share_cap=cap)
    running = {f"r{n}": slot_in(*LANES) for n in range(rng.randint(1, 6))}
    queued = {f"q{n}": slot_in(*LANES) for n in range(rng.randint(0, 2))}
    for number in range(rng.randint(1, 8)):
        session = rng.choice([*running, *queued, *queued, "idle", "idle"])
        place, slot = Place.BEHIND, slot_in(*LANES, "spare") if rng.random() < 0.8 else None
        if session in queued and rng.random() < 0.6:
            place, slot = Place.QUEUED, queued[session]
        elif session in running and rng.random() < 0.15:
            place, slot = Place.RUNNING, None
        waiters = rng.sample(list(running), min(len(running), rng.choice((1, 1, 1, 2))))
        waits.children[Child(session, f"m{number}", place, slot)] = waiters
        waits.holding |= {waiter: running[waiter] for waiter in waiters}
    for session, slot in queued.items():
        own = sum(c.session == session and c.place is Place.QUEUED for c in waits.children)
        waits.queued[session] = QueuedRun(slot, max(1, own + (rng.random() < 0.3)))
    return waits


def never_finishing(waits, refused):
    """Plays the queue forward, with each run that starts ending at once."""
    running = dict(waits.holding)
    left = [child for child in waits.children if child.id not in refused]
    queued = {}
    for session, run in waits.queued.items():
        gone = [c for c in waits.children if c.id in refused and c.place is Place.QUEUED]
        if sum(child.session == session for child in gone) < run.messages:
            queued[session] = run.slot

    def has_room(slot):
        if slot is None:
            return True
        concurrency, _, cap, _ = waits.lanes.get(slot.lane, LaneSettings())
        held = [each for each in running.values() if each.lane == slot.lane]
        return len(held) < concurrency and (not cap or held.count(slot) < cap)

    def can_end(child):
        free = child.session not in running and child.session not in queued
        return free and (child.place is not Place.BEHIND or has_room(child.slot))

    while True:
        before = len(running), len(queued), len(left)
        awaiting = {waiter for child in left for waiter in waits.children[child]}
        running = {session: slot for session, slot in running.items() if session in awaiting}
        queued = {session: slot for session, slot in queued.items() if not has_room(slot)}
        left = [child for child in left if not can_end(child)]
        if before == (len(running), len(queued), len(left)):
            return {child.id for child in left}


def price(waits, ids):
    stopped = sum(child.place is Place.RUNNING for child in waits.children if child.id in ids)
    return stopped, len(ids) - stopped


def check(waits):
    """Returns the ids that are refused."""
    refused = {refusal.id for refusal in refusals(waits)}
    assert not never_finishing(waits, refused)
    for id_ in refused:
        assert id_ in never_finishing(waits, refused - {id_})
    assert bool(in_cycles(waits)) == bool(refused)
    return refused


@each_seed(3)
def test_the_fewest_children_are_refused_and_none_that_could_start(seed):
    rng, sizes = random.Random(seed), set()
    for _ in range(250):
        waits = random_waits(rng)
        refused = check(waits)
        ids = [child.id for child in waits.children]
        subsets = (set(some) for n in range(len(ids) + 1) for some in combinations(ids, n))
        cheaper = (some for some in subsets if price(waits, some) < price(waits, refused))
        assert all(never_finishing(waits, some) for some in cheaper), waits
        sizes.add(len(refused))
    assert {0, 1, 2, 3} <= sizes


@each_seed(1)
def test_a_search_that_is_cut_short_still_refuses_none_needlessly(seed, monkeypatch):
    monkeypatch.setattr(wait_graph, "SEARCH_STEPS", 0)
    rng = random.Random(seed)
    assert sum(bool(check(random_waits(rng))) for _ in range(500)) > 100


def parents_in_one_lane(*children_of_each):
    waits = Waits(lanes={"main": LaneSettings(len(children_of_each))})
    for parent, count in enumerate(children_of_each):
        waits.holding[f"p{parent}"] = MAIN
        for n in range(count):
            child = Child(f"{parent}.{n}", f"{parent}.{n}", Place.QUEUED, MAIN)
            waits.children[child] = [f"p{parent}"]
            waits.queued[child.session] = QueuedRun(MAIN, 1)
    return waits


@pytest.mark.parametrize(
    ("children", "expected"),
    [((1, 1, 1), ["2.0"]), ((3, 2, 3), ["1.0", "1.1"]), ((*[3] * 2000, 1, 2), ["2000.0"])],
    ids=["newest", "fewest", "thousands"],
)
def test_one_parent_of_a_full_lane_loses_its_children(children, expected):
    assert [refusal.id for refusal in refusals(parents_in_one_lane(*children))] == expected


def test_a_run_that_only_waits_behind_a_cycle_is_not_part_of_it():
    waits = parents_in_one_lane(1, 1)
    waits.children[Child("idle", "late", Place.BEHIND, MAIN)] = ["bystander"]
    waits.holding["bystander"], waits.lanes["other"] = Slot("other"), LaneSettings()
    assert in_cycles(waits) == ["p0", "p1"]
    assert [refusal.id for refusal in refusals(waits)] == ["1.0"]
