import asyncio
import inspect
import time


async def until(probe, timeout=30):
    """Call `probe`, which may be async, until it gives something true, and return that."""
    deadline, pause = time.monotonic() + timeout, 0.01
    while True:
        result = probe()
        if inspect.isawaitable(result):
            result = await result
        if result:
            return result
        assert time.monotonic() < deadline, f"still {result!r} after {timeout} s"
        await asyncio.sleep(pause)
        pause = min(pause * 1.3, 0.05)  # probes take CPU from what they wait for


def are_blocked(sql, count=1):
    """Whether at least `count` statements wait for a lock."""
    return sql.fetchval("SELECT count(*) >= $1 FROM pg_locks WHERE NOT granted", count)


async def blocked(sql, call, count=1):
    """Start the call, and give its task once `count` statements wait for a lock."""
    task = asyncio.create_task(call)
    await until(lambda: are_blocked(sql, count))
    return task
