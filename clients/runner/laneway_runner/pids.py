"""Which processes may descend from a command, without listing every process on the machine."""

import time
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

import psutil

# Linux gives out ids in rising order, and starts again after 32,768 or more. No machine forks that
# often within this time.
_TOO_BRIEF_FOR_A_ROUND_SECONDS = 0.1
_MOST_TO_TRY = 100
_LAST_PID = Path("/proc/sys/kernel/ns_last_pid")


def pids_since(pid: int, started_at: float) -> Iterable[int]:
    """Ids that include those of all processes started after `pid`. Some may not be in use."""
    with suppress(OSError, ValueError), _LAST_PID.open("rb", buffering=0) as file:
        last = int(file.read(32))
        is_recent = time.monotonic() - started_at < _TOO_BRIEF_FOR_A_ROUND_SECONDS
        if is_recent and pid <= last <= pid + _MOST_TO_TRY:
            return range(pid + 1, last + 1)
    return psutil.pids()
