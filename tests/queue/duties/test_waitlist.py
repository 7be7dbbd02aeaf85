"""Each test leaves the waitlist as a replica of version 0.1 would, which does not write it."""

import pytest

from tests.support.queue import flood, submission
from tests.support.waiting import until
from tests.support.waitlist import differences


async def repaired(sql):
    async def is_right():
        return not await differences(sql)

    await until(is_right)


@pytest.mark.parametrize("level", ["lane", "share", "subshare"])
async def test_a_run_that_is_missing_from_the_waitlist_starts(sql, queue, level):
    await queue.send("a")
    await sql.execute("DELETE FROM queue.waitlist WHERE level >= $1", level)
    assert await (await queue.worker(slots=1)).answer(1) == ["a"]


async def test_a_lane_that_was_left_closed_is_opened_unless_it_is_paused(sql, queue):
    await queue.call("UpdateLane", name="paused", paused=True)
    for lane in ("paused", "free"):
        await queue.send(lane, lane, lane=lane)
    await sql.execute("UPDATE queue.waitlist SET since = NULL, run_id = '' WHERE level = 'lane'")
    assert await (await queue.worker()).answer(1) == ["free"]
    assert await differences(sql) == []


async def test_a_missing_run_gets_its_turn_though_a_flood_keeps_every_worker_busy(sql, queue):
    await flood(queue, "a", 5)
    await queue.seen_by("client", "bob").send("b")
    await sql.execute("DELETE FROM queue.waitlist WHERE share = 'bob'")
    worker = await queue.worker(slots=1)
    await repaired(sql)
    assert await worker.answer(2) == ["a0", "b"]


async def test_many_pages_are_repaired_and_what_no_longer_waits_is_taken_off(sql, queue):
    await queue.submit(*(submission("a", f"{n}", share=f"{n}") for n in range(200)))
    await sql.execute(
        """UPDATE queue.waitlist SET subshare = subshare || ' has gone' WHERE level = 'subshare';
           INSERT INTO queue.waitlist VALUES ('gone', 'lane', 'bot', '', '', NULL, '')"""
    )
    await queue.worker("other")
    await repaired(sql)


@pytest.mark.parametrize("replica", [{"poll_seconds": 3600}], indirect=True)
async def test_lanes_that_were_left_open_and_have_emptied_hide_no_other(sql, queue):
    await queue.send("a")
    await sql.execute(
        """INSERT INTO queue.waitlist
           SELECT n, 'lane', 'bot', '', '', '2000-01-01', n FROM generate_series(1, 3) n"""
    )
    assert await (await queue.worker(slots=1)).answer(1) == ["a"]
