"""A flood, a reader that has stopped, or a run that cannot start holds up no one else."""

import asyncio
from contextlib import suppress

import grpc
import pytest

from laneway.api.queue.v1.queue_service_pb2 import WatchOutcomesRequest, WatchSessionRequest
from laneway.api.queue.v1.queue_service_pb2_grpc import QueueServiceStub
from laneway.api.queue.v1.work_pb2 import WorkRequest
from laneway.errors import Overloaded
from laneway_kit import quotas
from laneway_queue.engine import operation_queue, workers
from laneway_queue.engine.operation_queue import OperationQueue, Request
from laneway_queue.engine.operations import Claim
from laneway_queue.wire import work
from tests.support.queue import name_of, submission
from tests.support.waiting import until

BLOCKED = "SELECT pid FROM pg_locks WHERE NOT granted"
MIB = 2**20


def request(name, messages=1, size=0):
    return Request([name], None, {name}, messages, size)


def in_the_way_of(key):
    other = Claim([], ())
    other.extend({key})
    return Claim([other], ())


def test_senders_take_turns_however_much_one_has_waiting():
    waiting = OperationQueue()
    for _ in range(10):
        waiting.add(request("flood", 1000), "flood")
    waiting.add(request("ann"), "ann")
    assert [each.operations for each in waiting.take(Claim([], ()))] == [
        ["flood"],
        ["ann"],
        ["flood"],
    ]


@pytest.mark.parametrize(("messages", "size"), [(1000, 0), (1, 8 * MIB)])
def test_many_small_reports_wait_for_one_turn_of_a_flood_and_not_one_each(messages, size):
    waiting = OperationQueue()
    for _ in range(10):
        waiting.add(request("flood", messages, size), "flood")
    for _ in range(64):
        waiting.add(request("report", messages=0), "workers")
    taken = [each.operations[0] for each in waiting.take(Claim([], ()))]
    assert taken == ["flood", *["report"] * 64, "flood"]


def test_a_turn_that_other_transactions_keep_breaking_still_ends():
    waiting, taken = OperationQueue(), []
    for number in range(10):
        waiting.add(request(number, 400), "flood")
    waiting.add(request("ann"), "ann")
    for number in range(3):
        taken += [each.operations[0] for each in waiting.take(in_the_way_of(number + 1))]
    assert taken.index("ann") <= 3


def test_a_request_goes_past_a_blocked_one_unless_they_share_a_session():
    waiting = OperationQueue()
    for name, keys in [("first", "ab"), ("free", "c"), ("behind", "bd"), ("further", "d")]:
        waiting.add(Request([name], None, set(keys), 1, 0), "ann")
    waiting.add(request("e"), "bob")
    assert [each.operations[0] for each in waiting.take(in_the_way_of("a"))] == ["free", "e"]
    rest = [each.operations[0] for each in waiting.take(Claim([], ()))]
    assert (rest, waiting.messages, bool(waiting)) == (["first", "behind", "further"], 0, False)


def test_a_sender_that_keeps_two_sessions_busy_in_turn_cannot_shut_out_a_request_for_both():
    waiting, taken = OperationQueue(), []
    waiting.add(request("a"), "busy")
    waiting.add(Request(["renewal"], None, {"a", "b"}, 0, 0), "worker")
    held, free = "a", "b"
    for _ in range(4):
        waiting.add(request(free), "busy")
        waiting.add(request(held), "busy")
        batch = [each.operations[0] for each in waiting.take(in_the_way_of(held))]
        taken += batch
        # The older transaction ends, and that of this batch is the one in the way, if any.
        held, free = free, held
        if not batch:
            taken += [each.operations[0] for each in waiting.take(Claim([], ()))]
    assert "renewal" in taken


def test_however_many_of_one_senders_requests_are_blocked_others_go_on_and_they_keep_order():
    waiting = OperationQueue()
    for number in range(100):
        waiting.add(Request([number], None, {"a"}, 1, 0), "flood")
    waiting.add(request("b"), "ann")
    assert [each.operations[0] for each in waiting.take(in_the_way_of("a"))] == ["b"]
    assert [each.operations[0] for each in waiting.take(Claim([], ()))] == list(range(100))


@pytest.mark.parametrize(("messages", "size"), [(20_000, 0), (1, 128 * MIB)])
def test_a_sender_gets_half_of_a_replica_and_a_newcomer_always_gets_in(messages, size):
    waiting = OperationQueue()
    waiting.add(request("a", messages, size), "flood")
    with pytest.raises(Overloaded, match="this principal"):
        waiting.add(request("b"), "flood")
    waiting.add(request("a renewal", messages=0), "flood")
    waiting.add(request("c", messages, size), "second flood")
    waiting.add(request("d"), "ann")
    with pytest.raises(Overloaded, match="this replica"):
        waiting.add(request("e"), "ann")


async def test_a_flooding_sender_is_refused_and_others_are_served(
    sql, queue, worker, active, monkeypatch
):
    monkeypatch.setattr(operation_queue, "WAITING_MESSAGES", 8)
    flood, ann = queue.seen_by("client", "flood"), queue.seen_by("client", "ann")
    async with sql.transaction():
        await sql.execute("SELECT FROM queue.sessions FOR UPDATE")
        stuck = asyncio.create_task(flood.send("stuck"))
        await until(lambda: sql.fetchval(BLOCKED))
        sends = [asyncio.create_task(flood.send(str(number))) for number in range(10)]
        await until(lambda: sum(send.done() for send in sends) == 6)
        others = asyncio.gather(*(ann.send(text, text) for text in "ab"))
    results = await asyncio.gather(*sends, return_exceptions=True)
    assert sum(isinstance(result, Overloaded) for result in results) == 6
    await asyncio.gather(stuck, others)
    assert sorted(await worker.answer(2)) == ["a", "b"]


async def test_a_flooding_worker_is_slowed_down_and_not_refused(queue, worker, active, monkeypatch):
    monkeypatch.setattr(operation_queue, "WAITING_BYTES", 2)
    waiting, add = [], OperationQueue.add

    def watched(self, *arguments):
        add(self, *arguments)
        waiting.append(self._size)

    monkeypatch.setattr(OperationQueue, "add", watched)
    output = ([{"number": number, "text": "x" * 1000}] for number in range(1, 21))
    await asyncio.gather(*(worker.progress(active, output=piece) for piece in output))
    assert 1000 < max(waiting) < 2000
    assert sum(len(event.text) for event in await queue.events() if "x" in event.text) == 20_000


@pytest.fixture
async def deaf(deployment, replica):
    """Opens a stream with a small window, which nothing reads."""
    options = [("grpc.http2.bdp_probe", 0), ("grpc.max_receive_message_length", -1)]
    async with grpc.aio.insecure_channel(replica.address, options) as channel:

        def open_stream(rpc, role, *request):
            token = [("authorization", f"Bearer {deployment.token(role, 'deaf')}")]
            return getattr(QueueServiceStub(channel), rpc)(*request, metadata=token)

        yield open_stream


async def status_of(stream):
    with suppress(grpc.aio.AioRpcError):
        async for _ in stream:
            pass
    return await stream.code()


async def test_a_worker_that_stops_reading_gets_no_more_runs(queue, deaf, monkeypatch):
    monkeypatch.setattr(workers, "BEHIND_BYTES", MIB)
    await queue.configure(lanes={"main": 100})
    stream = deaf("Work", "worker")
    await stream.write(
        WorkRequest(hello={"worker_id": "w", "agents": [{"agent": "bot"}]}, slots=99)
    )
    await stream.read()
    for number in range(8):
        await queue.send("x" * (MIB // 2), str(number))
    assert await queue.why("7") == "no_worker"
    taken = 0
    while taken < 8:
        taken += len((await stream.read()).assignments)


async def test_a_worker_that_only_writes_is_cut_off(queue, worker, deaf, monkeypatch):
    monkeypatch.setattr(workers, "UNSENT_BYTES", MIB)
    stream = deaf("Work", "worker")
    await stream.write(WorkRequest(hello={"worker_id": "w", "tasks": True}))
    stale = [{"token": f"{number:0500}:nowhere"} for number in range(1000)]
    closed = asyncio.Event()
    disconnect = workers.Workers.disconnect
    monkeypatch.setattr(workers.Workers, "disconnect", lambda *a: (disconnect(*a), closed.set()))
    while not closed.is_set():
        await stream.write(WorkRequest(progress=stale))
        await worker.say()  # a round through the engine, so that this is never far ahead
    await queue.send("served")
    assert await worker.answer(1) == ["served"]
    assert await status_of(stream) is grpc.StatusCode.RESOURCE_EXHAUSTED


async def test_watchers_that_stop_reading_hold_a_bounded_share(queue, worker, deaf, monkeypatch):
    monkeypatch.setattr(quotas, "HELD_BYTES", 2 * MIB)
    await queue.send("first")
    await worker.progress(run := await worker.take(), output=[{"number": 1, "text": "x" * MIB}])
    request = WatchSessionRequest(key="s", after=0)
    streams = [deaf("WatchSession", "client", request) for _ in range(6)]
    await until(lambda: sum(stream.done() for stream in streams) == 4)
    refused = {await stream.code() for stream in streams if stream.done()}
    assert refused == {grpc.StatusCode.RESOURCE_EXHAUSTED}
    await worker.complete(run)
    assert name_of((await queue.events())[-1], "kind") == "ended"


async def test_watching_what_cannot_exist_is_answered_as_unknown(queue):
    refs = [{"session": "s", "id": "x" * 1000}, {"session": "", "id": "a"}]
    frames = queue.stream("WatchOutcomes", iter([WatchOutcomesRequest(refs=refs)] * 2))
    assert {len(ref.id) async for frame in frames for ref in frame.unknown} == {1, 1000}


async def test_a_bad_report_that_comes_with_the_hello_ends_the_stream(queue):
    hello = WorkRequest(hello={"worker_id": "w", "tasks": True}, completions=[{"token": "\0"}])
    stream = queue.endpoint.stub.Work(iter([hello]), metadata=queue.endpoint.metadata())
    assert await status_of(stream) is grpc.StatusCode.INVALID_ARGUMENT


async def test_a_run_that_cannot_be_composed_fails_alone(queue, monkeypatch):
    compose = work.write_assignment

    def faulty(frame, session, *rest):
        assert session.key != "poison"
        compose(frame, session, *rest)

    monkeypatch.setattr(work, "write_assignment", faulty)
    await queue.submit(*(submission(text, text) for text in ["a", "poison", "b", "c"]))
    worker = await queue.worker()
    assert await worker.answer(3) == ["a", "b", "c"]
    outcome = await queue.outcome("poison", "poison")
    assert name_of(outcome, "run_state") == "failed"
    assert "could not hand this run to a worker" in outcome.detail


async def test_a_run_outlives_a_fault_that_does_not_come_again(queue, monkeypatch):
    compose = work.write_assignment

    def once(*_):
        monkeypatch.setattr(work, "write_assignment", compose)
        raise RuntimeError

    await queue.send("a")
    monkeypatch.setattr(work, "write_assignment", once)
    assert await (await queue.worker()).answer(1) == ["a"]


async def test_a_waiting_session_that_cannot_be_written_blocks_no_lane(sql, queue):
    await queue.configure(lanes={"main": 1})
    for text in ["poison", "a", "b"]:
        await queue.send(text, text)
    await sql.execute("ALTER TABLE queue.runs ADD CHECK (session <> 'poison') NOT VALID")
    assert await (await queue.worker()).answer(2) == ["a", "b"]
