"""Finding an open reply in the outbox, for an operator, an agent or an external provider."""

from collections.abc import Collection, Sequence

from laneway_connector import topics
from laneway_connector.inbox.store import Inbox
from laneway_connector.outbox import store
from laneway_connector.rules.outbox import Item
from laneway_kit.database import Database

OPEN_REPLY = "kind = 'reply' AND ended_at IS NULL"

_OWN = f"SELECT {store.COLUMNS} FROM connector.outbox WHERE binding_id = $1"


async def claimed(inbox: Inbox, reply_id: int) -> Item | None:
    query = f"{_OWN} AND id = $2 AND claims > 0 AND {store.AWAITS_A_RESULT}"
    row = await inbox.sql.fetchrow(query, inbox.binding.id, reply_id)
    return store.item_of(row) if row else None


async def abandoned(inbox: Inbox) -> list[Item]:
    """Those whose claim by an external provider has run out without a report."""
    query = f"{_OWN} AND state = 'ready' AND claimed_until <= (SELECT connector.now())"
    return [store.item_of(row) for row in await inbox.sql.fetch(query, inbox.binding.id)]


async def answering(inbox: Inbox, events: Sequence[int]) -> dict[int, list[int]]:
    """The replies that answer any of these events, each with all of its events."""
    rows = await inbox.sql.fetch(
        f"""SELECT id, event_ids FROM connector.outbox
            WHERE {OPEN_REPLY} AND event_ids[1] > $1 AND event_ids[1] <= $2 AND event_ids && $3""",
        inbox.settled_id,
        max(events),
        events,
    )
    return {row["id"]: row["event_ids"] for row in rows}


async def unpark(inbox: Inbox, ids: Collection[int]) -> None:
    query = """UPDATE connector.outbox SET state = 'queued', attempts = 0, error_code = NULL
               WHERE id = ANY($1) AND state = 'parked' RETURNING order_key"""
    rows = await inbox.sql.fetch(query, list(ids))
    keys = [row["order_key"] for row in rows]
    query = """UPDATE connector.outbox SET state = 'queued'
               WHERE order_key = ANY($1) AND state = 'ready'"""
    await inbox.sql.execute(query, keys)  # a later reply has taken its place meanwhile
    await store.promote(inbox, keys)


async def make_due(inbox: Inbox, first_event: int) -> bool:
    """Make an event's reply due, unless the provider asked for the pause. False if it has none."""
    inbox.topics.add(topics.outbox(inbox.binding.id))
    found = await inbox.sql.fetchval(
        f"""UPDATE connector.outbox SET due_at = CASE WHEN error_code = 'rate_limited' THEN due_at
                    ELSE least(due_at, connector.now()) END,
                error_code = CASE WHEN error_code = 'rate_limited' THEN error_code END
            WHERE {OPEN_REPLY} AND event_ids[1] = $1 RETURNING true""",
        first_event,
    )
    return bool(found)


async def last_error(database: Database, first_event: int) -> str | None:
    query = f"SELECT error_code FROM connector.outbox WHERE {OPEN_REPLY} AND event_ids[1] = $1"
    async with database.connection(indexes_only=True) as sql:
        code: str | None = await sql.fetchval(query, first_event)
    return code
