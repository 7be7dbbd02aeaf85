"""What one run of a command costs, in calls and in processes."""

import subprocess
from collections import Counter
from datetime import timedelta

import pytest

from laneway_compiler.rules import leases, revisions
from laneway_kit import rpc
from laneway_runner import pinning


@pytest.mark.parametrize("lease", [timedelta(hours=1), timedelta()], ids=["leased", "expired"])
async def test_a_run_takes_one_process_and_a_call_only_to_renew_its_plan(site, monkeypatch, lease):
    monkeypatch.setattr(leases, "LEASE", lease)
    await site.define(["/bin/cat"])
    site.start_runner()
    await site.ask()
    counts = Counter()

    def count(owner, name, label):
        real = getattr(owner, name)

        def counted(*arguments, **options):
            counts[label(*arguments)] += 1
            return real(*arguments, **options)

        monkeypatch.setattr(owner, name, counted)

    count(subprocess, "Popen", lambda argv: argv[0])
    count(rpc, "counting_call", lambda method, _: method)
    count(pinning, "verify_execution", lambda *_: "compilations")
    count(revisions, "compile_revision", lambda *_: "compilations")
    for _ in range(5):
        run = await site.ask("hi")
        assert (run.reply, await site.output(run)) == ("hi", "hi")

    costs = [counts[name] for name in ("GetExecution", "PinRun", "compilations")]
    assert costs == [0 if lease else 5, 0, 0]
    assert {name: n for name, n in counts.items() if "/" in name} == {"/bin/cat": 5}
