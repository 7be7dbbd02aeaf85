"""When the queue is told to erase the messages of settled events.

Telling it costs a call and two commits, however many messages it names. So in a backlog they go in
groups. The poll takes a group that is slow to fill.
"""

from collections.abc import Mapping

from laneway_connector.rules.capture import State

GROUP = 32


def is_time_to_forget(counts: Mapping[State, int], just_done: int) -> bool:
    """`counts` are the binding's, once some events have left the pending."""
    done = counts[State.DONE] + counts[State.ACKNOWLEDGED]
    return counts[State.PENDING] < GROUP or done // GROUP > (done - just_done) // GROUP
