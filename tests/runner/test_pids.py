import os
import subprocess
import time

import pytest

from laneway_runner import pids


def test_the_ids_since_a_process_include_those_of_later_ones():
    started_at = time.monotonic()
    with subprocess.Popen(["true"]) as first, subprocess.Popen(["true"]) as later:
        assert later.pid in pids.pids_since(first.pid, started_at)


@pytest.mark.parametrize(
    ("last", "age"),
    [("4000003", 60), ("300", 0), ("4100000", 0), ("", 0), (None, 0)],
    ids=["long ago", "started again", "many since", "unreadable", "not Linux"],
)
def test_in_any_doubt_every_process_is_listed(tmp_path, monkeypatch, last, age):
    monkeypatch.setattr(pids, "_LAST_PID", file := tmp_path / "last")
    if last is not None:
        file.write_text(last)
    assert os.getpid() in pids.pids_since(4_000_000, time.monotonic() - age)
