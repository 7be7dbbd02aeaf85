"""The lease on a plan: how a runner can reuse an answer, and still obey every edit.

A runner may reuse an answer for `LEASE`, counted from before it asked. Publishing waits for longer
than that after its commit. So when it returns, every answer that was read before the commit has
expired. Nothing is stored, and only the rates of the clocks matter.
"""

from collections.abc import Iterable
from datetime import timedelta

from laneway_compiler.rules.appending import Outcome

LEASE = timedelta(milliseconds=100)
_MARGIN = 1.1  # for timers that fire early, and clocks that run at different rates


def seconds_to_outlast_leases(task_outcomes: Iterable[Outcome]) -> float:
    """Only a new task can have none. One that seems unchanged may have been changed just now."""
    may_be_leased = any(outcome is not Outcome.CREATED for outcome in task_outcomes)
    return LEASE.total_seconds() * _MARGIN if may_be_leased else 0
