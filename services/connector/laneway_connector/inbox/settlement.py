"""How a pending event ends, and the cursor passes it."""

from collections.abc import Iterable, Mapping

from laneway_connector.bindings import store as bindings
from laneway_connector.inbox.store import Actor, Inbox, Inboxes
from laneway_connector.rules.capture import State

NO_REPLY_NEEDED = "not_required"

_WITH_A_FINISHED_HEAD = """
    SELECT name FROM connector.bindings b WHERE (
        SELECT state FROM connector.events WHERE id = (b.id << 40) + settled_sequence + 1
    ) IN ('done', 'set_aside')
"""


async def finish(inbox: Inbox, receipts: Mapping[int, str]) -> bool:
    """Pending events are done, each by its reply's key. Returns whether a cursor was committed."""
    moved = await inbox.move(receipts, State.PENDING, State.DONE, receipts=receipts)
    return inbox.settled_id + 1 in moved and await inbox.acknowledge()


async def set_aside(
    inbox: Inbox, ids: Iterable[int], before: State, reason: str, actor: Actor | None = None
) -> int:
    moved = await inbox.move(ids, before, State.SET_ASIDE, reason)
    await inbox.audit(moved, State.SET_ASIDE, actor or Actor())
    await inbox.erase(moved, in_flight=actor is not None and before is State.PENDING)
    await inbox.acknowledge()
    return len(moved)


async def acknowledge_leftovers(inboxes: Inboxes) -> None:
    """Go on where one transaction could not pass all that was finished."""
    async with inboxes.database.connection(indexes_only=True) as sql:
        rows = await sql.fetch(_WITH_A_FINISHED_HEAD)
    for row in rows:
        async with inboxes.open(await bindings.load(inboxes.database, row["name"])) as inbox:
            await inbox.acknowledge()
