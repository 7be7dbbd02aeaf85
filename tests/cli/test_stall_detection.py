"""`laneway run` neither hangs nor stays silent when a service keeps failing."""

from types import SimpleNamespace

import pytest

import laneway_queue.service
from laneway import Client
from laneway.errors import FailedPrecondition
from laneway_cli.file_run.stall_detection import StallDetector
from laneway_cli.stack.folder import DataFolder
from tests.support.queue import Queue

STUCK = SimpleNamespace(pending=1, acknowledged=0, unforgotten=0)


async def test_a_slow_run_is_waited_for_and_a_stall_is_not(deployment, tmp_path, capsys):
    await deployment.start(laneway_queue.service.SERVICE, poll_seconds=0.05, lease_seconds=86_400)
    queue, folder = Queue(deployment), DataFolder(tmp_path / "folder")
    folder.create()
    for name in ("queue", "connector"):
        folder.log_file(name).write_text('{"level": "error", "event": "of an earlier day"}\n')
    worker = await queue.worker()
    await queue.send("slow")
    run = await worker.take()

    async with Client(data_dir=deployment.data_dir, token=deployment.token("admin")) as client:
        times = iter([0, 100, 200, 250, 261])
        detector = StallDetector(client, "bot", folder, lambda: next(times))
        for _ in range(3):
            await detector.observe(STUCK)
        assert capsys.readouterr().err == ""

        await worker.complete(run)
        with folder.log_file("queue").open("a") as log:
            log.write('{"level": "error", "event": "duty failed"}\n')
        await detector.observe(STUCK)
        with pytest.raises(FailedPrecondition, match="nothing has moved"):
            await detector.observe(STUCK)
    assert capsys.readouterr().err.count("the queue reports errors") == 1


async def test_a_job_that_a_sender_rate_holds_is_told_so_and_goes_on(deployment, tmp_path, capsys):
    await deployment.start(laneway_queue.service.SERVICE, poll_seconds=0.05)
    queue = Queue(deployment)
    async with Client(deployment.connect()) as client:
        await client.set_lane("main", sender_rate="1/h")
        for session in "ab":
            await queue.send("hello", session)
        await (await queue.worker()).answer(1)
        times = iter([0, 100, 200])
        detector = StallDetector(client, "bot", DataFolder(tmp_path), lambda: next(times))
        for _ in range(3):
            await detector.observe(STUCK)
    assert capsys.readouterr().err.count("the lane main has a sender rate of 1/1h") == 1
