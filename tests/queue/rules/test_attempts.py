import pytest

from laneway.errors import FailedPrecondition
from tests.support.queue import name_of

short_lease = pytest.mark.parametrize("replica", [{"lease_seconds": 100}], indirect=True)
TASK = {"project_id": "default", "task_id": "backup"}


async def ending(queue, id_="first"):
    outcome = await queue.outcome(id_)
    return name_of(outcome, "run_state"), name_of(outcome, "end_cause")


@pytest.mark.parametrize(
    ("result", "expected"),
    [
        ("succeeded", ("succeeded", "unspecified")),
        ("failed", ("failed", "error")),
        ("timed_out", ("timed_out", "timeout")),
        ("cancelled", ("cancelled", "aborted")),
        ("abandoned", ("lost", "worker_lost")),
    ],
)
async def test_every_ending_frees_the_session_and_the_slot_in_its_lane(
    queue, worker, result, expected
):
    await queue.configure({"name": "bot", "max_attempts": 1}, lanes={"main": 1})
    await queue.send_all("first next", mode="followup")
    await queue.send("other", "t")
    await worker.complete(await worker.take(), result=result, exit_status=3)
    assert await ending(queue) == expected
    assert await worker.answer(2) == ["other", "next"]


async def test_a_failure_keeps_its_error_and_exit_status_and_is_not_retried(queue, worker, active):
    await worker.complete(active, result="failed", error="no such\0order", exit_status=2)
    run = await queue.run(active.run_id)
    assert (run.error, run.exit_status, run.reply, run.attempt) == ("no such\ufffdorder", 2, "", 1)


async def test_a_handler_can_ask_for_a_later_attempt(queue, worker, active):
    await queue.send_all("taken missed")
    await worker.complete(active, result="failed", retry_after={"seconds": 60}, taken=1)
    assert (await worker.waiting(), await queue.why()) == ([], "retry_delay")
    await queue.pass_time(seconds=61)
    again = await worker.take()
    assert (again.run_id, again.attempt, again.prompt) == (active.run_id, 2, "first\n\ntaken")


@short_lease
async def test_a_renewed_lease_outlasts_its_length(queue, worker, active):
    for _ in range(3):
        await queue.pass_time(seconds=70)
        await worker.progress(active, alive=True)
    await worker.complete(active)
    assert (await queue.run(active.run_id)).attempt == 1


@short_lease
async def test_a_lost_run_is_tried_again_first_with_every_steer_sent(queue, worker, active):
    await queue.send("backlog", mode="followup")
    await queue.send("steer")
    await worker.disconnect()
    await queue.pass_time(seconds=101)
    successor = await queue.worker()
    again = await successor.take()
    assert (again.run_id, again.attempt) == (active.run_id, 2)
    assert [part.id for part in again.parts] == ["first", "steer"]
    await successor.complete(again)
    assert await queue.fates("first steer backlog") == "ran steered in_run"


@short_lease
async def test_a_stale_token_changes_nothing(queue, worker, active):
    await worker.say(slots=0)
    await queue.pass_time(seconds=101)
    successor = await queue.worker()
    again = await successor.take()
    await worker.progress(active, output=[{"number": 1, "text": "stale"}])
    await worker.complete(active, "stale")
    assert worker.revoked_tokens == [active.token]
    with pytest.raises(FailedPrecondition) as refusal:
        await queue.call("PinRun", token=active.token, revision_ref="stale")
    assert refusal.value.reason == "LEASE_LOST"
    await successor.complete(again, "fresh")
    assert (await queue.outcome("first")).reply == "fresh"
    assert not any(event.text for event in await queue.events())


@short_lease
async def test_a_run_is_lost_after_three_attempts_and_its_steers_follow_up(queue, worker):
    await queue.send("first")
    for attempt in (1, 2, 3):
        assert (await worker.take()).attempt == attempt
        if attempt == 3:
            await queue.send("steer")
        await queue.pass_time(seconds=101)
        await worker.say()
    assert await ending(queue) == ("lost", "worker_lost")
    assert await worker.answer(1) == ["steer"]


@short_lease
async def test_a_command_has_one_attempt_unless_it_is_allowed_more(queue):
    runner = await queue.worker(tasks=True)
    await queue.send("", "once", id="a", agent="", task=TASK)
    await queue.send("", "twice", id="a", agent="", task=TASK, max_attempts=2)
    await queue.pass_time(seconds=101)
    assert name_of(await queue.outcome("a", "once"), "run_state") == "lost"
    await runner.say()
    assert [(await runner.take()).session for _ in range(3)] == ["once", "twice", "twice"]


async def test_the_first_pin_stands_for_every_retry(queue):
    await queue.configure({"name": "bot", "task": TASK, "max_attempts": 2})
    runner = await queue.worker(tasks=True)
    await queue.send("first")
    first = await runner.take()
    assert (first.task.task_id, first.task.revision_ref) == ("backup", "")
    for ref in ("qltd:v1:1:a", "qltd:v1:2:b"):
        pinned = await queue.call("PinRun", token=first.token, revision_ref=ref)
        assert pinned.revision_ref == "qltd:v1:1:a"
    await runner.complete(first, result="abandoned")
    assert (await runner.take()).task.revision_ref == "qltd:v1:1:a"


async def test_progress_can_carry_the_pin_and_the_first_still_stands(queue):
    await queue.configure({"name": "bot", "task": TASK, "max_attempts": 2})
    runner = await queue.worker(tasks=True)
    await queue.send("first")
    first = await runner.take()
    for ref in ("qltd:v1:1:a", "qltd:v1:2:b"):
        await runner.progress(first, begun=True, revision_ref=ref)
    await runner.complete(first, result="abandoned")
    assert (await runner.take()).task.revision_ref == "qltd:v1:1:a"


async def test_a_pin_in_the_progress_of_a_run_without_a_task_is_ignored(queue, worker, active):
    await worker.progress(active, revision_ref="qltd:v1:1:a")
    assert not worker.revoked_tokens
    assert not (await queue.call("GetRun", id=active.run_id)).run.HasField("task")


async def test_a_checkpoint_reaches_the_agents_next_run_however_late(
    start_replica, queue, worker, active
):
    await worker.complete(active, result="failed", checkpoint="thread-1")
    await worker.disconnect()
    await queue.pass_time(days=30)
    other = await queue.worker("bot", "other", replica=await start_replica())
    seen = []
    for number, (agent, left) in enumerate(
        [("other", None), ("bot", None), ("bot", ""), ("bot", None)]
    ):
        await queue.send(str(number), agent=agent)
        run = await other.take()
        seen.append(run.checkpoint)
        await other.complete(run, checkpoint=left)
    assert seen == ["", "thread-1", "thread-1", ""]


async def test_an_attempt_that_is_handed_back_is_not_counted(queue, worker, active):
    await worker.complete(active, result="released")
    again = await worker.take()
    assert (again.run_id, again.attempt) == (active.run_id, 1)
    assert again.token != active.token


async def test_the_timeout_counts_from_the_start_and_the_backlog_goes_on(queue):
    await queue.configure({"name": "bot", "run_timeout": {"seconds": 100}})
    await queue.send_all("first next")
    await queue.pass_time(seconds=500)
    worker = await queue.worker()
    first = await worker.take()
    await queue.pass_time(seconds=70)
    assert not (await queue.run(first.run_id)).end_cause
    await queue.pass_time(seconds=31)
    assert name_of(await worker.next("cancels"), "cause") == "timeout"
    await worker.complete(first, "too late")
    assert await ending(queue) == ("timed_out", "timeout")
    assert (await queue.outcome("first")).detail == "the run outlasted its limit of 100 s"
    assert await worker.answer(1) == ["next"]


@pytest.mark.parametrize(
    ("reply", "cause"), [("a\0b", "NUL"), ("x" * (2**20 + 1), "1,048,576")], ids=["NUL", "size"]
)
async def test_a_reply_that_cannot_be_stored_fails_its_run_alone(
    queue, worker, active, reply, cause
):
    await worker.complete(active, reply)
    assert await ending(queue) == ("failed", "error")
    assert cause in (await queue.outcome("first")).detail


async def test_repeated_output_is_ignored_and_the_excess_discarded(queue, worker, active):
    pieces = [
        {"number": 1, "text": "a"},
        {"number": 2, "text": "b" * 2**20},
        {"number": 3, "text": "c"},
    ]
    await worker.progress(active, output=pieces[:1])
    await worker.progress(active, output=pieces[:2])
    await worker.progress(active, output=pieces)
    assert "".join(event.text for event in await queue.events()) == "a" + "b" * (2**20 - 1)


async def test_a_run_that_is_handed_back_with_a_steer_taken_has_started(queue, worker, active):
    """Or its own message could be cancelled alone, which leaves a run that nobody can start."""
    await queue.send("steer")
    await worker.say(slots=0)
    await worker.complete(active, result="released", taken=1)
    await queue.call("Abort", session="s", id="first")
    await queue.send("unrelated", "t")
    await worker.say(slots=10)
    assert await worker.waiting() == ["unrelated"]
    assert await ending(queue, "steer") == ("cancelled", "aborted")


@short_lease
async def test_a_frozen_worker_is_given_nothing_more_until_it_speaks(queue, worker, active):
    """Its stream stays open and it has the most room, so it would use up every attempt."""
    sound = await queue.worker(slots=1)
    await queue.pass_time(seconds=101)
    assert (await sound.waiting(), worker.assignments) == (["first"], [])
    await queue.send("a", "t")
    assert await queue.why("t") == "no_worker"
    await worker.say()
    assert (await worker.take()).prompt == "a"


async def hand_back(worker, assignment):
    await worker.say(slots=0)
    await worker.complete(assignment, result="abandoned")
    await worker.say(slots=1)


async def test_a_handler_that_keeps_losing_its_own_lease_runs_out_of_attempts(queue, worker):
    await queue.send("first")
    for _ in range(3):
        await worker.complete(await worker.take(), result="abandoned")
    assert await ending(queue) == ("lost", "worker_lost")


async def test_a_run_can_be_handed_back_more_often_than_it_has_attempts(queue, worker, active):
    for number in range(2, 7):
        await hand_back(worker, active)
        active = await worker.take()
        assert active.attempt == number
    await worker.complete(active)
    assert await ending(queue) == ("succeeded", "unspecified")


@short_lease
async def test_hand_backs_leave_a_run_all_its_attempts_on_any_replica(start_replica, queue, worker):
    await queue.send("first", max_attempts=2)
    active = await worker.take()
    await worker.say(slots=0)
    await worker.complete(active, result="abandoned")
    other = await queue.worker(replica=await start_replica(lease_seconds=100))
    for number in (2, 3):
        assert (await other.take()).attempt == number
        await queue.pass_time(seconds=101)
        await other.say()
    assert await ending(queue) == ("lost", "worker_lost")


async def test_hand_backs_spend_attempts_once_the_timeout_has_passed(queue, worker):
    await queue.configure({"name": "bot", "run_timeout": {"seconds": 100}, "max_attempts": 2})
    await queue.send("first")
    for _ in range(3):
        active = await worker.take()
        await queue.pass_time(seconds=60)
        await hand_back(worker, active)
    assert await ending(queue) == ("lost", "worker_lost")


async def test_a_command_that_is_handed_back_is_not_started_again(queue):
    runner = await queue.worker(tasks=True)
    await queue.send("", id="first", agent="", task=TASK)
    await hand_back(runner, await runner.take())
    assert await ending(queue) == ("lost", "worker_lost")


@short_lease
@pytest.mark.parametrize("work", [{"agent": "", "task": TASK}, {"max_attempts": 1}])
async def test_an_only_attempt_is_spent_once_it_has_begun_and_not_before(queue, work):
    frozen = await queue.worker("bot", tasks=True, can_await_start=True)
    await queue.send("first", **work)
    assert (await frozen.take()).await_start
    sound = await queue.worker("bot", tasks=True, can_await_start=True, slots=1)
    await queue.pass_time(seconds=101)
    again = await sound.take()
    assert (again.attempt, again.await_start) == (1, True)
    await sound.progress(again, begun=True)
    await queue.pass_time(seconds=101)
    assert await ending(queue) == ("lost", "worker_lost")


@short_lease
async def test_a_handler_waits_to_start_only_when_it_is_tried_again(queue):
    worker = await queue.worker(can_await_start=True)
    await queue.send("first")
    seen = []
    for _ in range(5):
        assignment = await worker.take()
        seen.append((assignment.attempt, assignment.await_start))
        await queue.pass_time(seconds=101)
        await worker.say()
    assert seen == [(1, False), *4 * [(2, True)]]


@short_lease
async def test_a_run_that_no_worker_ever_begins_ends_after_its_timeout(queue):
    await queue.configure({"name": "bot", "run_timeout": {"seconds": 150}, "max_attempts": 1})
    worker = await queue.worker(can_await_start=True)
    await queue.send("first")
    for _ in range(2):
        await worker.take()
        await queue.pass_time(seconds=101)
        await worker.say()
    assert await ending(queue) == ("lost", "worker_lost")
