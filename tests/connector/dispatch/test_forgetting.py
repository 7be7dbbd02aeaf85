"""In a backlog the queue forgets messages in groups. No poll comes to help in these tests."""

import pytest

from laneway_connector.dispatch import forgetting
from laneway_connector.rules.forgetting import GROUP


@pytest.fixture
async def groups(connector, room, monkeypatch):
    """The size of each group that is forgotten of a backlog of three."""
    await connector.deployment.stop(connector.host)
    await connector.start(poll_seconds=3600)
    sizes, note = [], forgetting._note_forgotten

    async def noted(inboxes, ids):
        sizes.append(len(ids))
        await note(inboxes, ids)

    monkeypatch.setattr(forgetting, "_note_forgotten", noted)
    for number in range(3 * GROUP):
        room.say(f"question {number}", thread=str(number))
    await connector.bind()
    return sizes


async def test_a_backlog_is_forgotten_in_groups_and_its_end_at_once(groups, worker, connector):
    await worker.answer(GROUP - 1)
    await connector.until(pending=2 * GROUP + 1, unforgotten=GROUP - 1)
    await worker.answer(1)
    await connector.until(pending=2 * GROUP, unforgotten=0)
    assert groups == [GROUP]
    await worker.answer(2 * GROUP - 1)
    await connector.until(pending=1, unforgotten=0)
    await worker.answer(1)
    await connector.until(pending=0, unforgotten=0)
    assert await connector.deployment.tables_holding("question") == []


async def test_a_pause_does_not_leave_a_group_half_full(groups, worker, connector):
    await worker.answer(3)
    await connector.until(unforgotten=3)
    await connector.bindings.pause("team")
    await connector.until(unforgotten=0)


async def test_nor_does_a_backlog_whose_rest_fails(groups, worker, connector):
    await worker.answer(3)
    await connector.until(unforgotten=3)
    for _ in range(3 * GROUP - 3):
        await worker.complete(await worker.take(), result="failed")
    await connector.until(pending=0, unforgotten=0)
