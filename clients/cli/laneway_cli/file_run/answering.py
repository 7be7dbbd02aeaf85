"""One invocation: set the job up on the local stack, and follow it to its end."""

import asyncio
import time
from contextlib import AsyncExitStack

from laneway import Client
from laneway.connectors import Status
from laneway.errors import FailedPrecondition
from laneway_cli import output
from laneway_cli.file_run import binding
from laneway_cli.file_run.job import Job, name_of, record_file
from laneway_cli.file_run.mending import Mender
from laneway_cli.file_run.progress import progress_bar
from laneway_cli.file_run.record import Record
from laneway_cli.file_run.stall_detection import StallDetector
from laneway_cli.file_run.summary import Past, Summary, answered, summarise
from laneway_cli.processes import open_lock, try_lock
from laneway_cli.stack.local import LocalStack

_POLL_SECONDS = 0.1


async def answer(job: Job, stack: LocalStack) -> Summary:
    """The stack has the job's runner prepared."""
    began, name = time.monotonic(), name_of(job, stack.folder)
    async with AsyncExitStack() as held:
        client = await held.enter_async_context(Client(data_dir=stack.folder.path))
        mender = Mender(client, job, name, record_file(job, stack.folder))
        await mender.before_reading()
        earlier = await binding.status_if_bound(client, name)
        answered_before = len(mender.record.answered) + (answered(earlier) if earlier else 0)
        _prepare_replies(job, answered_before, is_new=not (earlier or answered_before))

        # In this order, so that what still waits from last time gets the new command.
        await binding.publish_agent(client, job, name)
        stack.start_runners()
        await held.enter_async_context(binding.lane_at_least(client, job.concurrency))
        await held.enter_async_context(binding.paused_afterwards(client, name))
        status = await _read(client, job, stack, earlier, mender.record)
        if await mender.after_reading(status):
            status = await _read(client, job, stack, None, mender.record)
        past = Past(mender.record, answered_before, mender.changed)
        return await summarise(client, job, past, status, time.monotonic() - began)


def _prepare_replies(job: Job, answered_before: int, *, is_new: bool) -> None:
    size = job.replies.stat().st_size if job.replies.exists() else None
    if size is None and answered_before:
        raise FailedPrecondition(
            f"{job.replies} is gone, and Laneway keeps no copy of its replies. To answer all of "
            f"{job.file} again, add --start-over; to answer only the rest, create an empty file"
        )
    if size and is_new:
        output.warn(f"note: {job.replies} is not empty; the replies are added at its end")
    job.replies.open("ab").close()


async def _read(
    client: Client, job: Job, stack: LocalStack, earlier: Status | None, record: Record
) -> Status:
    """Have the job's connector read the file, and follow it until it has no more to do."""
    name = name_of(job, stack.folder)
    # One at a time, as each job looks at the others to choose its sessions' names.
    with open_lock(stack.folder.lock_file("binding")) as lock:
        while not try_lock(lock):  # noqa: ASYNC110
            await asyncio.sleep(_POLL_SECONDS)
        await binding.bind(client, job, name, earlier, record)
    watching = asyncio.create_task(_watch(client, job, name, stack, len(record.skipped)))
    try:
        # A call keeps trying while a service is down, so ask the stack whether it has given up.
        while not watching.done():
            stack.check()
            await asyncio.wait([watching], timeout=0.5)
        return watching.result()
    finally:
        watching.cancel()
        await asyncio.wait([watching])


async def _watch(client: Client, job: Job, name: str, stack: LocalStack, skipped: int) -> Status:
    detector = StallDetector(client, name, stack.folder)
    with progress_bar(job.file, skipped) as show:
        while True:
            status = await client.connectors.status(name)
            show(status)
            if _is_over(status):
                return status
            await detector.observe(status)
            await asyncio.sleep(_POLL_SECONDS)


def _is_over(status: Status) -> bool:
    if status.paused or (status.fault and status.fault.code == "replies_unwritable"):
        return True
    return bool(status.caught_up or status.fault) and not (status.pending or status.unforgotten)
