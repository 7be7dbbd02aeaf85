import asyncio

from laneway_connector.serving import leases
from tests.support.connector import Room, RoomProvider
from tests.support.waiting import until


async def test_idle_bindings_make_no_queries_of_their_own(worker, connector, monkeypatch):
    async def never(_):
        await asyncio.Event().wait()

    monkeypatch.setattr(RoomProvider, "until_changed", never)
    rooms = [Room(f"room{number}") for number in range(20)]
    for room in rooms:
        room.say("hello")
        await connector.bind(room.name, provider="chat")
    await worker.answer(len(rooms))
    for room in rooms:
        await connector.until(room.name, acknowledged=1, unforgotten=0)
    reactions = "SELECT count(*) = 0 FROM connector.outbox WHERE state <> 'posted'"
    await until(lambda: connector.deployment.sql.fetchval(reactions))

    database, renew, counts = connector.host.database, leases.renew, []
    connection = database._lend

    def counted_connection():
        if counts:
            counts[-1] += 1
        return connection()

    def counted_renewal(*arguments):
        counts.append(0)
        return renew(*arguments)

    monkeypatch.setattr(database, "_lend", counted_connection)
    monkeypatch.setattr(leases, "renew", counted_renewal)
    await until(lambda: len(counts) > 12)
    assert sum(counts[2:12]) < 10 * len(rooms) / 4, counts
