"""A process group serves one command after another, but only if each leaves nothing in it."""

import os
import signal
import subprocess
import sys
from contextlib import closing

import pytest

from laneway_runner.process import Command, started
from laneway_runner.sentinels import Sentinels
from tests.support.commands import alive, pids_in
from tests.support.waiting import until


@pytest.fixture
def sentinels():
    with closing(Sentinels(most_idle=2)) as kept:
        yield kept


def shell(script, sentinels):
    return started(Command(["/bin/sh", "-c", script], {"PATH": os.environ["PATH"]}), sentinels)


async def group_of(script, sentinels):
    async with shell(script, sentinels) as process:
        await process.exited
        return process.groups[0]


async def test_commands_that_leave_nothing_behind_need_one_shell_between_them(sentinels):
    (group,) = {await group_of(f"exit {status}", sentinels) for status in range(5)}
    sentinels.close()
    assert alive([group]) == []


async def test_commands_at_the_same_time_never_share_a_group_and_few_are_kept(sentinels):
    await group_of("true", sentinels)
    async with shell(":", sentinels) as a, shell(":", sentinels) as b, shell(":", sentinels) as c:
        groups = {each.groups[0] for each in (a, b, c) if await each.exited == 0}
    assert (len(groups), len(alive(groups))) == (3, 2)


async def test_a_process_that_keeps_forking_away_does_not_survive_into_the_next_run(
    sentinels, tmp_path
):
    hop = f"hop() {{ [ -d {tmp_path} ] && [ $1 -lt 5000 ] && echo >> {tmp_path}/hops"
    script = hop + " && hop $(($1 + 1)) & }; trap '' TERM; hop 0"
    for _ in range(10):
        async with shell(script, sentinels) as process:
            await process.exited
            await process.end(grace=0)
        assert not process.left_nothing
        assert alive([process.groups[0]]) == []


@pytest.mark.parametrize("script", ["kill -KILL 0", "sleep 600 &"])
async def test_a_group_that_was_signalled_or_left_untidy_is_not_used_again(sentinels, script):
    group = await group_of(script, sentinels)
    assert alive([group]) == []
    assert await group_of("true", sentinels) != group


async def test_a_shell_that_died_while_idle_is_replaced(sentinels):
    group = await group_of("true", sentinels)
    os.kill(group, signal.SIGKILL)
    await until(lambda: not alive([group]))
    assert alive([await group_of("true", sentinels)])


async def test_a_command_in_a_used_group_dies_with_its_runner(tmp_path):
    program = f"""if True:
        import asyncio
        from laneway_runner.process import Command, started
        from laneway_runner.sentinels import Sentinels

        async def main(sentinels):
            for script in (":", "echo $$ > {tmp_path}/pids; exec /bin/sleep 600"):
                async with started(Command(["/bin/sh", "-c", script], {{}}), sentinels) as process:
                    await process.exited

        asyncio.run(main(Sentinels(1)))
    """
    with subprocess.Popen([sys.executable, "-c", program]) as runner:
        try:
            pids = await pids_in(tmp_path / "pids")
        finally:
            runner.kill()
    await until(lambda: not alive(pids))
