"""A run that a share cap or a sender rate holds is never taken for a fault."""

from laneway.diagnosis import examine
from tests.support.diagnosis import steps_of

ONE_AN_HOUR = {"runs": 1, "period": {"seconds": 3600}}


async def found(operator):
    findings = examine(await operator.survey())
    return {each.code: each for each in findings if each.kind in ("lane", "agent", "session")}


async def flood(queue, principal, *ids, **fields):
    for id in ids:
        await queue.seen_by("client", principal).send(id, id, **fields)


async def test_a_share_at_its_cap_is_blamed_on_neither_workers_nor_the_lane(operator, queue):
    await queue.call("UpdateLane", name="main", concurrency=2, share_cap=1)
    worker = await queue.worker()
    await flood(queue, "shop", "first", "second", "third")
    await worker.take()
    await queue.pass_time(minutes=1)
    (note,) = (await found(operator)).values()
    assert (note.severity, note.code) == ("note", "share_cap")
    assert "main, 1 active run, holds back 2 runs of 'shop'." in note.summary
    verdict = (await operator.explain("second")).verdict
    assert (verdict.standing, verdict.code) == ("in_progress", "share_cap")
    assert "'shop' is at the share cap of the lane main, 1 active run" in verdict.summary
    assert "laneway lanes set main --share-cap 2" in verdict.commands

    await flood(queue, "bank", "fills")
    await worker.take()
    assert set(await found(operator)) == {"share_cap"}
    assert await operator.verdict("second") == "in_progress: share_cap"


async def test_a_real_fault_shows_behind_runs_that_the_cap_holds(operator, queue):
    await queue.call("UpdateLane", name="main", concurrency=1, share_cap=1)
    worker = await queue.worker()
    await flood(queue, "shop", "first", "second")
    await worker.take()
    await flood(queue, "bank", "crowded")
    await queue.pass_time(minutes=1)
    assert "1 run has waited" in (await found(operator))["lane_full"].summary
    assert await operator.verdict("crowded") == "in_progress: lane_full"

    await queue.call("UpdateLane", name="main", paused=True)
    (paused,) = (await found(operator)).values()
    assert "is paused; 2 runs have waited" in paused.summary
    assert await operator.verdict("second") == "held: lane_paused"


async def test_a_limited_token_is_not_told_of_the_shares_of_others(operator, queue):
    await queue.call("UpdateLane", name="main", share_cap=1)
    worker = await queue.worker()
    await flood(queue, "shop", "shop/first", "shop/second")
    await worker.take()
    lane = (await operator.holding("client", "bank", session_prefix="bank/").survey()).queue.lane
    assert (lane("main").held_by_cap, lane("main").shares_at_cap) == (0, ())


async def test_a_sender_over_its_rate_is_told_from_a_retrys_delay(operator, queue):
    await queue.call("UpdateLane", name="main", sender_rate=ONE_AN_HOUR)
    worker = await queue.worker()
    await flood(queue, "shop", "first", "second", "third")
    await worker.complete(await worker.take(), result="failed", retry_after={"seconds": 86_400})
    await queue.pass_time(minutes=10)
    (note,) = (await found(operator)).values()
    assert (note.severity, note.code) == ("note", "sender_rate")
    assert "main, 1/1h, holds back 2 runs." in note.summary
    assert await operator.verdict("first") == "in_progress: retry_delay"
    held = await operator.explain("second")
    assert (held.verdict.standing, held.verdict.code) == ("in_progress", "sender_rate")
    assert "'shop', is over the sender rate of the lane main, 1/1h" in held.verdict.summary
    assert held.verdict.summary.endswith(("in 49m.", "in 50m."))
    assert steps_of(held) == ["accepted", "held back by the sender rate of the lane main"]

    await queue.call("Abort", session="third")
    await queue.pass_time(minutes=51)
    await worker.answer(1)
    assert steps_of(await operator.explain("second"))[1:3] == [
        "held back by the sender rate of the lane main",
        "a run joined the lane main",
    ]
    assert "joined" not in " ".join(steps_of(await operator.explain("third")))
    assert "held back" not in " ".join(steps_of(await operator.explain("first")))
