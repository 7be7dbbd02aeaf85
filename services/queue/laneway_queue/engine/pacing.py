"""Gives each new run in a lane with a sender rate the time at which it joins that lane."""

from collections.abc import Mapping

from laneway_queue.engine.batch import Batch
from laneway_queue.rules import rates
from laneway_queue.rules.model import Rate
from laneway_queue.store import rates as store


async def pace(batch: Batch, rate_of: Mapping[str, Rate]) -> None:
    """The caller holds the locks of these lanes."""
    untimed = sorted(
        (
            (session, run)
            for session, run in batch.ready()
            if run.lane in rate_of and rates.needs_a_time(session, run)
        ),
        key=lambda each: each[1].id,
    )
    # A run that was cancelled before it started is not counted against its sender.
    uncounted = [run.id for run in batch.withdrawn() if run.lane in rate_of and not run.attempts]
    uncounted += [run.id for session, run in untimed if session.changes.rate_changed]
    if uncounted:
        await store.remove(batch.sql, uncounted)
    if not untimed:
        return

    now = batch.moment.now
    contents = await batch.contents([(session, run.head) for session, run in untimed])
    senders = {run: (run.lane, rates.sender_of(run, contents[run.head])) for _, run in untimed}
    counts = {sender: rate_of[run.lane].runs for run, sender in senders.items()}
    expiries = await store.latest_expiries(batch.sql, counts, now)
    paced = []
    for session, run in untimed:
        own = expiries[senders[run]]
        run.queued_at = rates.reserve(own, rate_of[run.lane], now)
        paced.append(store.PacedRun(run.id, session.key, *senders[run], run.queued_at, own[-1]))
    await store.add(batch.sql, paced)
