"""A process of the local stack imports its code at once, and does nothing more until released."""

import os
import subprocess
import sys

import pytest

from laneway_cli.stack.children import launch
from tests.support.waiting import until


@pytest.mark.parametrize("arguments", [["serve", "compiler"], ["worker", "1"]], ids=" ".join)
async def test_it_reads_no_setting_until_it_is_released(tmp_path, arguments):
    environment = os.environ | {"LANEWAY_LOG_LEVEL": "loud", "PYTHONPROFILEIMPORTTIME": "1"}
    process = launch(arguments, environment, log := tmp_path / "log")
    try:
        await until(lambda: "laneway_kit.logs" in log.read_text(), 30)
        assert process.status is None
        process.release()
        await until(lambda: process.status == 1, 30)
    finally:
        process.finish(0)
    assert process.last_words().startswith("bad settings: ")


def test_the_run_command_starts_the_stack_before_it_imports_what_is_slow():
    slow = ("grpc", "structlog", "asyncpg", "jwt")
    check = f"import sys, laneway_cli.commands.run; sys.exit(any(map(sys.modules.get, {slow})))"
    assert subprocess.run([sys.executable, "-c", check], check=False).returncode == 0
