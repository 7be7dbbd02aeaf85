"""Real commands, without any service."""

import asyncio
import os
import signal
import subprocess
import sys
import time

import psutil
import pytest

from laneway_runner.execution import JOB_REPLY_BYTES, MAX_REPLY_BYTES, Execution
from laneway_runner.process import CannotStart, Command
from tests.support.commands import alive, family, pids_in
from tests.support.waiting import until


def execute(*argv, directory=None, heard=None, grace=30, **options):
    heard = [] if heard is None else heard
    defaults = {"stdin": b"", "secrets": (), "timeout": None, "whole_reply": True}
    command = Command([*map(str, argv)], {"PATH": os.environ["PATH"]}, directory)
    listeners = {"on_stdout": heard.append, "on_stderr": heard.append, "on_exit": lambda _: None}
    return Execution(command, grace=lambda: grace, **defaults | listeners | options).run()


def shell(script, **options):
    return execute("/bin/sh", "-c", script, **options)


@pytest.mark.parametrize(
    ("printed", "reply"),
    [
        (r"a\n", "a"),
        (r"a\r\n", "a"),
        (r" a\n\n", " a\n"),
        ("a", "a"),
        ("", ""),
        (r"\377a\0b\344\275", "\ufffda\ufffdb\ufffd"),
    ],
)
async def test_the_reply_is_standard_output_as_text_less_the_final_line_break(printed, reply):
    ending = await shell(f"printf '{printed}'; echo aside >&2")
    assert (ending.reply, ending.error, ending.exit_status) == (reply, "", 0)


async def test_arguments_arrive_as_they_are_even_when_empty():
    ending = await execute("/bin/sh", "-c", 'printf "[%s]" "$@"', "sh", "", "a b", "$HOME", "")
    assert ending.reply == "[][a b][$HOME][]"


@pytest.mark.parametrize(
    ("script", "size"),
    [
        ("cat", 900_000),
        ("cat /dev/stdin", 900_000),
        ("printf done", 4),
        ("exec <&-; printf done", 4),
        ("head -c 500000 /dev/zero | tr '\\0' x; cat >/dev/null", 500_000),
    ],
)
async def test_a_large_input_is_no_trouble_whether_and_whenever_it_is_read(script, size, caplog):
    ending = await shell(script, stdin="語".encode() * 300_000)
    assert (len(ending.reply.encode()), ending.error, caplog.text) == (size, "", "")


async def test_a_reply_may_fill_the_limit_but_not_pass_it():
    def reply_of(size):
        return shell(f"head -c {size} /dev/zero | tr '\\0' x; echo")

    assert len((await reply_of(MAX_REPLY_BYTES)).reply) == MAX_REPLY_BYTES
    for ending in (await reply_of(MAX_REPLY_BYTES + 1), await shell("yes")):
        assert "more than 1 MiB" in ending.error
        assert ending.reply == ""


async def test_a_job_may_talk_as_much_as_it_likes_and_its_last_words_are_kept():
    ending = await shell("yes | head -c 3000000; printf finished", whole_reply=False)
    first, rest = ending.reply.split("\n", 1)
    assert first == f"[{3_000_008 - JOB_REPLY_BYTES} earlier bytes are left out]"
    assert (len(rest), rest[-10:], ending.error) == (JOB_REPLY_BYTES, "y\nfinished", "")


async def test_a_failure_gives_the_status_and_the_end_of_standard_error():
    ending = await shell("echo half; yes | head -c 100000 >&2; echo disk full >&2; exit 3")
    assert (ending.exit_status, ending.reply) == (3, "")
    assert ending.error.startswith("/bin/sh exited with status 3: ...y\n")
    assert ending.error.endswith("y\ndisk full")
    assert len(ending.error) < 5000


async def test_a_signal_is_named():
    ending = await shell("kill -KILL $$")
    assert ending.exit_status == -9
    assert "was ended by signal 9 (Killed" in ending.error


@pytest.mark.parametrize(
    ("content", "mode", "cause"),
    [
        (None, 0, "does not exist"),
        (b"#!/bin/sh\n", 0o644, "is not executable"),
        (b"#!/no/python\n", 0o755, "bad interpreter: /no/python is missing"),
        (b"#!/bin/sh\r\necho\r\n", 0o755, "Windows line endings"),
        (b"echo hello\n", 0o755, "needs a #! line"),
    ],
)
async def test_a_program_that_cannot_start_says_why(tmp_path, content, mode, cause):
    program = tmp_path / "agent"
    if content:
        program.write_bytes(content)
        program.chmod(mode)
    with pytest.raises(CannotStart, match=cause) as refusal:
        await execute(program)
    assert str(program) in str(refusal.value)


async def test_the_working_directory_is_used_or_named_as_missing(tmp_path):
    assert (await shell("pwd -P", directory=str(tmp_path))).reply == str(tmp_path.resolve())
    with pytest.raises(CannotStart, match=r"working directory .*/gone does not exist"):
        await shell("pwd", directory=str(tmp_path / "gone"))


async def test_secrets_are_masked_in_live_output_and_before_the_error_is_cut():
    heard = []
    script = "printf hunter; sleep 0.05; echo 2-token; printf 'hunter2-token%4090s' . >&2; exit 1"
    ending = await shell(script, secrets=[b"hunter2-token"], heard=heard)
    assert "".join(heard).split() == ["***", "***", "."]
    assert ending.error.split() == ["/bin/sh", "exited", "with", "status", "1:", "***", "."]


async def test_cancelling_ends_the_whole_group_and_only_that(tmp_path):
    running = asyncio.create_task(shell(family(tmp_path / "pids")))
    pids = await pids_in(tmp_path / "pids")
    (group,) = {os.getpgid(pid) for pid in pids}
    assert group != os.getpgrp()
    running.cancel()
    await asyncio.wait([running])
    assert alive([*pids, group]) == []


async def test_every_process_gets_sigterm_and_time_to_clean_up(tmp_path):
    child = f"trap 'sleep 0.1; touch cleaned; exit' TERM; {family('pids')}"
    (tmp_path / "child").write_text(child)
    running = asyncio.create_task(shell("sh child >log 2>&1; true", directory=str(tmp_path)))
    await pids_in(tmp_path / "pids")
    running.cancel()
    await asyncio.wait([running])
    assert (tmp_path / "cleaned").exists()


async def test_a_group_that_ignores_sigterm_is_killed(tmp_path):
    running = asyncio.create_task(shell(f"trap '' TERM; {family(tmp_path / 'pids')}", grace=0.05))
    pids = await pids_in(tmp_path / "pids")
    running.cancel()
    await asyncio.wait([running])
    assert alive(pids) == []


async def test_a_command_that_is_cancelled_as_it_starts_is_ended_all_the_same(
    tmp_path, monkeypatch
):
    """The command has children before its start has returned, as on a busy machine."""
    file, popen = tmp_path / "pids", subprocess.Popen

    def start_slowly(argv, **options):
        process = popen(argv, **options)
        if family(file) in argv:
            while not (file.exists() and file.read_text().endswith("\n")):
                time.sleep(0.005)
            running.cancel()
        return process

    monkeypatch.setattr(subprocess, "Popen", start_slowly)
    running = asyncio.create_task(shell(family(file)))

    await until(running.done)
    assert running.cancelled()
    assert alive(await pids_in(file)) == []


async def test_a_timeout_stops_the_command():
    ending = await shell("sleep 600", timeout=0.05)
    assert (ending.timed_out, ending.exit_status) == (True, -signal.SIGTERM)
    assert "its timeout of 0.05 s" in ending.error


async def test_a_child_left_holding_the_pipes_is_ended_and_the_run_succeeds():
    """Nothing goes on running behind a run that shows as finished."""
    ending = await shell("sleep 600 & echo $!")
    assert ending.error == ""
    assert alive([int(ending.reply)]) == []


async def test_a_daemon_that_left_the_group_with_the_pipes_does_not_hang_the_run():
    start = "import subprocess as s; print(s.Popen(['sleep', '600'], start_new_session=True).pid)"
    ending = await execute(sys.executable, "-c", start, stdin=b"x" * 500_000)
    os.kill(int(ending.reply), signal.SIGKILL)
    assert ending.error == ""


async def test_a_command_that_founds_its_own_group_is_followed_there(tmp_path):
    leader = "import os, sys; os.setpgid(0, 0); os.execv('/bin/sh', ['sh', '-c', sys.argv[1]])"
    running = asyncio.create_task(execute(sys.executable, "-c", leader, family(tmp_path / "pids")))
    pids = await pids_in(tmp_path / "pids")
    running.cancel()
    await asyncio.wait([running])
    assert alive(pids) == []


async def test_many_short_commands_leave_no_process_and_no_open_file():
    me = psutil.Process()
    before = me.num_fds(), set(me.children())
    for _ in range(5):
        endings = await asyncio.gather(*(shell("cat", stdin=b"%d" % n) for n in range(20)))
        assert [ending.reply for ending in endings] == [str(n) for n in range(20)]
    await until(lambda: me.num_fds() <= before[0] and set(me.children()) <= before[1])


async def test_an_exit_is_noticed_where_the_kernel_has_no_descriptors_for_processes(monkeypatch):
    monkeypatch.delattr(os, "pidfd_open", raising=False)
    ending = await shell("cat; exit 3", stdin=b"hi", whole_reply=False)
    assert ending.exit_status == 3


async def test_what_is_printed_after_the_command_has_exited_is_still_passed_on_in_order():
    heard = []
    ending = await shell("echo one; (sleep 0.1; echo two) &", heard=heard)
    assert ("".join(heard), ending.reply) == ("one\ntwo\n", "one\ntwo")
