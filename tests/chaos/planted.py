"""`python -m tests.chaos.planted FAULT serve SERVICE`: the real service, with a fault put in.

A checker that finds nothing is worth something only if it would find these.
"""

import asyncio
import dataclasses
import secrets
import sys
from contextlib import suppress

import msgspec


def fencing_off():
    """The queue takes any token for that of the session's present attempt."""
    from laneway_queue.rules import attempts

    def current(session, token):
        return (session.run, session.attempt) if session.attempt else None

    replace(attempts, "current", current)


def ack_before_readback():
    """The connector takes a reply for verified, and reads it back some seconds later."""
    from tests.chaos.provider import ChatProvider

    really, under_way = ChatProvider.read_back, set()

    async def later(*arguments):
        await asyncio.sleep(5)
        with suppress(Exception):
            await really(*arguments)

    async def read_back(*arguments):
        under_way.add(asyncio.create_task(later(*arguments)))
        return True

    replace(ChatProvider, "read_back", read_back)


def deduplication_off():
    """The queue takes a known message for a new one, and the connector a known event."""
    from laneway_connector.inbox import capture
    from laneway_queue.rules import arrival

    submit, plan_capture = arrival.submit, capture.plan_capture

    def submit_all(session, submissions, seen, moment):
        fresh = [
            msgspec.structs.replace(each, id=secrets.token_hex(8)) if each.id in seen else each
            for each in submissions
        ]
        return submit(session, fresh, seen, moment)

    def capture_all(binding, at, page, known, most):
        fresh = [
            item._replace(ref=f"sha256:{secrets.token_hex(12)}") if item.ref in known else item
            for item in page.items
        ]
        return plan_capture(binding, at, dataclasses.replace(page, items=fresh), known, most)

    replace(arrival, "submit", submit_all)
    replace(capture, "plan_capture", capture_all)


def replace(owner, name, substitute):
    assert hasattr(owner, name), f"{owner} no longer has {name}"
    setattr(owner, name, substitute)


PLANTED = {
    "fencing-off": fencing_off,
    "ack-before-readback": ack_before_readback,
    "deduplication-off": deduplication_off,
}

if __name__ == "__main__":
    from laneway_cli.main import main

    PLANTED[sys.argv.pop(1)]()
    main()
