"""Admission reads no more as more lanes, shares, subshares or runs wait."""

import pytest

from laneway_queue.store import waitlist_audit
from tests.support.queue import flood
from tests.support.scans import multiply, rows_read, start_counting

CROWD = 5000
pytestmark = pytest.mark.parametrize("replica", [{"poll_seconds": 3600}], indirect=True)

# What differs between the copies of the waiting run, and the levels of the waitlist that have it.
CROWDS = {
    "full lanes": ("lane", "lane share subshare"),
    "open lanes": ("lane", "lane share subshare"),
    "shares": ("share", "share subshare"),
    "subshares": ("subshare", "subshare"),
    "a flood": (None, ""),
    "a capped flood": (None, ""),
    "capped subshares": ("subshare", "subshare"),
}
STATISTICS = {
    "none": ("SELECT", "SELECT"),
    "stale": ("VACUUM ANALYZE", "SELECT"),
    "fresh": ("SELECT", "ANALYZE"),
}
QUICK = {("full lanes", "none"), ("shares", "stale"), ("a capped flood", "fresh")}


async def gather_a_crowd(sql, kind):
    """Copies of the session "crowd1", whose run waits, and in a full lane of "crowd0" too."""
    column, levels = CROWDS[kind]
    own = {column: f"{column} || n"} if column else {}
    copied = "IN ('crowd0', 'crowd1')" if kind == "full lanes" else "= 'crowd1'"
    renamed = {"id": "id || '/' || n", "session": "session || '/' || n"} | own
    run_id = "run_id || '/' || n"
    session = {"key": "key || '/' || n", "run_id": run_id, "held_lane": "held_lane || n"}
    await multiply(sql, "queue.sessions", f"key {copied}", CROWD, **session)
    await multiply(sql, "queue.messages", f"session {copied}", CROWD, run_id=run_id, **renamed)
    await multiply(sql, "queue.runs", f"session {copied}", CROWD, **renamed)
    listed = f"lane = 'crowd' AND level::text = ANY(string_to_array('{levels}', ' '))"
    await multiply(sql, "queue.waitlist", listed, CROWD, **own)


async def most_read(deployment, replica, queue, kind, while_small, when_large):
    sql, bob = deployment.sql, queue.seen_by("client", "bob")
    slots = 1 if kind == "full lanes" else 4
    await queue.call("UpdateLane", name="crowd", concurrency=slots, share_cap=int("capped" in kind))
    worker = await queue.worker()
    await sql.execute(while_small)
    for number in range(4):  # every statement gets a plan
        await flood(bob, f"early{number}", 6, lane="crowd")
        await worker.answer(6)
    await worker.say(slots=1)
    await flood(queue, "crowd", 2, lane="crowd")
    await worker.take()
    await gather_a_crowd(sql, kind)
    await sql.execute(when_large)
    await start_counting(sql)
    await bob.send("late", lane="main" if kind == "full lanes" else "crowd")
    await worker.say(slots=3)
    await worker.answer(1 if kind == "full lanes" or "capped" in kind else 4)
    async with replica.database.connection(indexes_only=True) as own:
        for find in (waitlist_audit.find_hidden, waitlist_audit.find_empty):
            assert (await find(own, waitlist_audit.START, 50)).wrong == []
    await deployment.stop(replica)
    return max((count, name) for name, count in (await rows_read(sql, "queue")).items())


@pytest.mark.parametrize(
    ("kind", "statistics"),
    [
        pytest.param(
            kind, statistics, marks=() if (kind, statistics) in QUICK else pytest.mark.real
        )
        for kind in CROWDS
        for statistics in STATISTICS
    ],
)
async def test_admission_reads_nothing_of_the_crowd(deployment, replica, queue, kind, statistics):
    count, name = await most_read(deployment, replica, queue, kind, *STATISTICS[statistics])
    assert count < CROWD / 2, name


@pytest.mark.real
@pytest.mark.parametrize(
    ("kind", "index"),
    [("open lanes", "open_lanes"), ("shares", "waiting_shares"), ("a flood", "runs_by_share")],
)
async def test_a_missing_index_would_be_noticed(deployment, replica, queue, kind, index):
    count, _ = await most_read(
        deployment, replica, queue, kind, "SELECT", f"DROP INDEX queue.{index}"
    )
    assert count > CROWD
