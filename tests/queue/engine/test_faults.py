import asyncio

import asyncpg
import pytest

from laneway.errors import Overloaded, Unavailable
from tests.support.queue import name_of, submission
from tests.support.waiting import until

BLOCKED = "SELECT pid FROM pg_locks WHERE NOT granted"


async def test_a_session_that_cannot_be_stored_fails_alone(sql, queue, worker):
    await sql.execute("ALTER TABLE queue.messages ADD CHECK (text <> 'poison')")
    texts = ["a", "b", "poison", "c"]
    results = await queue.submit(*(submission(text, text) for text in texts))
    assert [name_of(r.error, "reason") for r in results] == [
        "unspecified",
        "unspecified",
        "internal",
        "unspecified",
    ]
    assert sorted(await worker.answer(3)) == ["a", "b", "c"]


async def cut_off_a_send(sql, queue, **fields):
    async with sql.transaction():
        await sql.execute("LOCK TABLE queue.events IN SHARE MODE")
        sending = asyncio.create_task(queue.send("a", "t", **fields))
        waiting_to_write = BLOCKED + " AND relation = 'queue.events'::regclass"
        await until(lambda: sql.fetchval(waiting_to_write))
        await sql.execute(f"SELECT pg_terminate_backend(pid) FROM ({waiting_to_write}) waiting")
    await sending


async def kinds_of_events(queue):
    return [name_of(event, "kind") for event in await queue.events("t")]


async def test_a_transaction_that_is_cut_off_loses_and_repeats_nothing(sql, queue, worker, active):
    await cut_off_a_send(sql, queue, lane="unused")
    assert await worker.answer(1) == ["a"]
    assert await kinds_of_events(queue) == ["accepted", "typing", "started", "ended"]


async def test_a_lone_statement_that_is_cut_off_loses_and_repeats_nothing(
    sql, queue, worker, active
):
    await cut_off_a_send(sql, queue)
    # Its run may have started, for all that the replica knows, so the worker has to reconnect.
    with pytest.raises(Unavailable):
        await worker.take()
    assert await (await worker.reconnect(active)).answer(1) == ["a"]
    assert await kinds_of_events(queue) == ["accepted", "typing", "started", "ended"]


async def test_a_report_that_was_not_committed_is_not_confirmed(sql, queue, worker, active):
    async with sql.transaction():
        await sql.execute("SELECT FROM queue.sessions FOR UPDATE")
        completing = asyncio.create_task(worker.complete(active))
        await sql.execute(
            "SELECT pg_terminate_backend($1)", await until(lambda: sql.fetchval(BLOCKED))
        )
        with pytest.raises(Unavailable):
            await completing
    await (await worker.reconnect(active)).complete(active, "again")
    assert (await queue.outcome("first")).reply == "again"


async def test_a_replica_that_is_too_far_behind_refuses_more(sql, queue, active, monkeypatch):
    monkeypatch.setattr("laneway_queue.engine.operation_queue.WAITING_MESSAGES", 1)
    async with sql.transaction():
        await sql.execute("SELECT FROM queue.sessions FOR UPDATE")
        stuck = asyncio.create_task(queue.send("a"))
        await until(lambda: sql.fetchval(BLOCKED))
        behind = [asyncio.create_task(queue.send(text)) for text in "bc"]
        with pytest.raises(Overloaded):
            await next(asyncio.as_completed(behind))
    await stuck
    assert (
        sum(
            isinstance(r, Overloaded) for r in await asyncio.gather(*behind, return_exceptions=True)
        )
        == 1
    )


@pytest.mark.parametrize(
    "statement",
    [
        """INSERT INTO queue.runs
           SELECT (jsonb_populate_record(r, '{"id": "another"}')).* FROM queue.runs r""",
        "UPDATE queue.sessions SET wake_at = NULL",
        "UPDATE queue.sessions SET held_lane = NULL",
        "UPDATE queue.messages SET state = 'final'",
        "UPDATE queue.runs SET state = 'succeeded'",
    ],
    ids=["second run", "no expiry", "no slot", "no outcome", "no end"],
)
async def test_the_database_itself_refuses_a_broken_invariant(sql, active, statement):
    with pytest.raises(asyncpg.IntegrityConstraintViolationError):
        await sql.execute(statement)
