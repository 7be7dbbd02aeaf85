"""What a lone message costs the connector in statements, from its outcome to its end."""

import asyncio
from collections import Counter

import asyncpg
import pytest

from laneway_connector.outbox import store as outbox
from tests.support.connector import RoomProvider
from tests.support.waiting import until


@pytest.fixture
async def statements(connector, monkeypatch):
    """Those that the connector sends to PostgreSQL, while nothing makes it poll."""
    await connector.deployment.stop(connector.host)
    await connector.start(poll_seconds=3600)
    monkeypatch.setattr(RoomProvider, "until_changed", lambda _: asyncio.Event().wait())
    by_connection = {}

    def note(name):
        real = getattr(asyncpg.Connection, name)

        def noted(connection, query, *arguments, **options):
            by_connection.setdefault(connection, []).append(query)
            return real(connection, query, *arguments, **options)

        monkeypatch.setattr(asyncpg.Connection, name, noted)

    for name in ("execute", "executemany", "fetch", "fetchrow", "fetchval"):
        note(name)

    def taken():
        ours = [each for each in by_connection.values() if "connector." in "".join(each)]
        by_connection.clear()
        return [query for each in ours for query in each if not query.startswith("SET ")]

    return taken


async def test_a_reply_takes_two_transactions_and_its_forgetting_two_statements(
    statements, worker, connector, room
):
    room.say("by its end, the binding's loops have started and come to rest")
    room.say("this one is counted")
    await connector.bind(mode="followup")
    await worker.answer(1)
    await connector.until(acknowledged=1, unforgotten=0)
    assignment = await worker.take()
    statements()
    await worker.complete(assignment)
    sent = []

    def forgotten():
        sent.extend(statements())
        return any(query.startswith("DELETE FROM connector.forgets") for query in sent)

    await until(forgotten)
    assert room.texts == ["done", "done"]
    assert Counter(sent)["COMMIT"] <= 2
    assert len(sent) <= 16, sent


async def test_a_reply_that_the_dispatcher_claimed_and_could_not_hand_over_is_written_once(
    worker, connector, room, monkeypatch
):
    """The delivery loop dies between the claim and its commit."""
    claim, died = outbox.claim, []

    async def claim_as_the_loop_dies(inbox, *arguments, **options):
        claimed = await claim(inbox, *arguments, **options)
        if any(item.kind == "reply" for item in claimed) and not died:
            died.append(True)
            post_may_end.set()
            await until(lambda: room.calls["read_back"])
            await asyncio.sleep(0.05)
        return claimed

    monkeypatch.setattr(outbox, "claim", claim_as_the_loop_dies)
    room.at("write", post_may_end := asyncio.Event())
    room.at("read_back", asyncio.CancelledError())
    room.say("hello")
    await connector.bind(provider="chat")
    await connector.bindings.post("team", "the news", wait=0)
    await until(lambda: room.calls["write"])
    await worker.answer(1)
    await connector.until(acknowledged=1)
    assert died
    assert sorted(room.texts) == ["done", "the news"]
