"""A lane's rate for each sender."""

import asyncio
import random
from datetime import UTC, datetime, timedelta

import pytest

from laneway_queue.rules.model import Rate
from laneway_queue.rules.rates import reserve
from laneway_queue.store import rates
from tests.support.queue import flood
from tests.support.seeds import each_seed
from tests.support.waiting import until

START = datetime(2026, 1, 1, tzinfo=UTC)
NONE_OUTDATED = "SELECT count(*) = 0 FROM queue.paced_runs WHERE outdated"


async def set_rate(queue, runs, hours=1):
    rate = {"runs": runs, "period": timedelta(hours=hours)}
    await queue.call("UpdateLane", name="main", concurrency=100, sender_rate=rate)


async def hours_held(sql):
    """For each run that has not started, in the order of arrival, when it joins its lane."""
    await until(lambda: sql.fetchval(NONE_OUTDATED))
    rows = await sql.fetch(
        "SELECT queued_at - queue.now() FROM queue.runs WHERE state = 'queued' ORDER BY id"
    )
    return [round(wait / timedelta(hours=1)) for (wait,) in rows]


@each_seed(3)
def test_a_run_joins_as_soon_as_the_rate_and_its_senders_order_allow(seed):
    rng = random.Random(seed)
    rate = Rate(rng.randint(1, 5), timedelta(seconds=10))
    now, joined = START, []
    for _ in range(300):
        now += timedelta(seconds=rng.choice((0, 0, 0, 1, 3, 40)))
        stored = [at + rate.period for at in joined if at + rate.period > now][-rate.runs :]
        joins_at = max([now, *joined])
        while sum(at > joins_at - rate.period for at in joined) >= rate.runs:
            joins_at += timedelta(seconds=1)
        assert reserve(stored, rate, now) == joins_at
        joined.append(joins_at)


def test_a_flood_at_the_slowest_rate_does_not_overflow_the_calendar():
    expiries = [START + timedelta(days=36_500)]
    first, second = (reserve(expiries, Rate(1, timedelta(days=7)), START) for _ in range(2))
    assert first == second


async def test_runs_beyond_the_rate_wait_and_then_start_in_order(queue, worker):
    await set_rate(queue, 2)
    await flood(queue, "a", 5)
    assert (await worker.answer(2), await worker.waiting()) == (["a0", "a1"], [])
    assert await queue.why("a2") == "sender_rate"
    await queue.pass_time(hours=1)
    assert await worker.waiting() == ["a2", "a3"]


async def test_each_sender_of_each_share_has_a_rate_of_its_own(queue, worker):
    await set_rate(queue, 1)
    ann, connector = queue.seen_by("client", "ann"), queue.seen_by("service", "connector")
    await flood(queue, "nobody", 2)
    await flood(queue, "subshare", 1, share="x")
    await flood(queue, "named", 2, sender="eve")
    await flood(ann, "same name", 2, sender="eve")
    await flood(connector, "person", 1, on_behalf_of="eve", sender="Eve")
    await flood(connector, "renamed", 1, on_behalf_of="eve", sender="Evelyn")
    assert await worker.waiting() == ["nobody0", "named0", "same name0", "person0"]


async def test_neither_a_child_nor_a_second_attempt_is_held_back(queue, worker):
    await set_rate(queue, 1)
    await queue.send("parent")
    await worker.complete(await worker.take(), result="abandoned")
    await flood(
        worker.queue, "child", 2, lane="main", parent={"token": (await worker.take()).token}
    )
    assert await worker.waiting() == ["child0", "child1"]


async def test_a_run_that_is_cancelled_before_it_starts_is_not_counted(queue):
    await set_rate(queue, 1)
    await queue.send("aborted", "a")
    await queue.call("Abort", session="a")
    await queue.send_all("superseded last", "b", mode="interrupt")
    assert await (await queue.worker()).waiting() == ["last"]


@pytest.mark.parametrize("replica", [{"poll_seconds": 3600}], indirect=True)
@pytest.mark.parametrize(
    ("rate", "expected"),
    [((0, 1), []), ((3, 1), [1, 1, 1]), ((1, 1), [1, 2, 3, 4]), ((2, 5), [5, 5, 10, 10])],
    ids=["removed", "raised", "lowered", "longer"],
)
async def test_a_new_rate_times_held_runs_anew_and_counts_those_that_have_joined(
    sql, queue, worker, rate, expected
):
    await set_rate(queue, 2)
    await flood(queue, "a", 6)
    await set_rate(queue, *rate)
    assert await hours_held(sql) == expected


@pytest.mark.parametrize("replica", [{"poll_seconds": 3600}], indirect=True)
async def test_a_rate_that_changes_while_runs_are_timed_anew_is_followed_too(
    sql, queue, worker, monkeypatch
):
    async def change_first(*arguments):
        monkeypatch.undo()
        await set_rate(queue, 0)
        await delete(*arguments)

    delete = rates.delete_outdated
    await set_rate(queue, 1)
    await flood(queue, "a", 3)
    monkeypatch.setattr(rates, "delete_outdated", change_first)
    await set_rate(queue, 1, hours=2)
    async with asyncio.timeout(10):
        assert await worker.answer(3) == ["a0", "a1", "a2"]


@pytest.mark.parametrize("replica", [{"poll_seconds": 3600}], indirect=True)
async def test_a_run_that_two_replicas_time_anew_keeps_its_place(sql, queue, worker, monkeypatch):
    """The second acts on a list that it read before the first had finished."""
    lists, read = [], rates.outdated

    async def with_a_late_list(sql, limit):
        lists.append(await read(sql, limit))
        return lists[0][:1] if len(lists) == 2 else lists[-1]

    await set_rate(queue, 1)
    await flood(queue, "a", 4)
    monkeypatch.setattr(rates, "outdated", with_a_late_list)
    await set_rate(queue, 1, hours=2)
    await until(lambda: len(lists) > 2)
    assert await hours_held(sql) == [2, 4, 6]


@pytest.mark.parametrize("replica", [{"poll_seconds": 0.02}], indirect=True)
async def test_what_no_longer_counts_is_deleted(sql, queue, worker):
    await set_rate(queue, 1)
    await flood(queue, "a", 2)
    await queue.pass_time(minutes=90)
    await until(lambda: sql.fetchval("SELECT count(*) = 1 FROM queue.paced_runs"))
