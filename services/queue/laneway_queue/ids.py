"""Ids that sort by time, which keeps index inserts local and a lane first in, first out."""

import os
import re
import time
from datetime import UTC, datetime

_RANDOM_BYTES = 9
_last = 0
_random: list[str] = []


def new_id() -> str:
    """Microseconds, rising within this process, and then 72 random bits."""
    global _last
    _last = max(_last + 1, time.time_ns() // 1000)
    if not _random:  # one system call serves many ids
        _random.extend(os.urandom(100 * _RANDOM_BYTES).hex(" ", _RANDOM_BYTES).split())
    return _last.to_bytes(7).hex() + _random.pop()


def time_of(id_: str) -> datetime | None:
    """When an id was made, if it looks like one of these. The leading 0 holds until 2112."""
    if not re.fullmatch(r"0[0-9a-f]{31}", id_):
        return None
    return datetime.fromtimestamp(int(id_[:14], 16) / 1e6, UTC)
