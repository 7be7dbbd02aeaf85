"""Which reports share a frame, and so a commit at the queue."""

import asyncio

from laneway._worker.work_protocol import WorkProtocol
from laneway.api.queue.v1 import work_pb2


async def test_commands_that_end_a_moment_apart_share_a_frame_which_waits_for_no_other():
    async def execute(attempt):
        await ending.wait()
        for _ in range(int(attempt.token)):
            await asyncio.sleep(0)
        return work_pb2.Completion(result=work_pb2.RESULT_SUCCEEDED)

    ending = asyncio.Event()
    protocol = WorkProtocol(work_pb2.Hello(), 3, execute, suspends_tasks=True)
    await protocol.next_frame()
    commands = [
        {"token": str(turns), "task": {"task_id": "job"}, "await_start": True}
        for turns in (0, 4, 100)
    ]
    protocol.receive(work_pb2.WorkResponse(assignments=commands, confirmed=1))
    ending.set()
    frames = [await protocol.next_frame() for _ in range(2)]
    assert [[each.token for each in frame.completions] for frame in frames] == [["0", "4"], ["100"]]
