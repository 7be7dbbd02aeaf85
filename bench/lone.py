"""`laneway run` beside GNU parallel: each line gets a process, so batches are as small as can be.

Both times are of the whole command. Laneway starts from an empty data folder, so its time includes
creating the database, and starting and stopping the stack.
"""

import json
import os
import resource
import shutil
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from statistics import median
from typing import Any

import psutil

LINES = 1000
SESSIONS = 100
_SERVICES = ("queue", "connector", "compiler")
_PARTS = ("postgres", *_SERVICES)
_SAMPLE_SECONDS = 0.1
_PATIENCE_SECONDS = 600


def measure(rounds: int, lines: int = LINES) -> dict[str, float]:
    """The medians of `rounds` runs of each command, which take turns."""
    if not shutil.which("parallel"):
        raise RuntimeError("this measure needs GNU parallel: install the package `parallel`")
    results = []
    for _ in range(rounds):
        with tempfile.TemporaryDirectory(prefix="laneway-bench-") as name:
            messages = _write_messages(Path(name) / "messages.jsonl", lines)
            results.append(_with_laneway(messages) | _with_parallel(messages))
    medians = {name: median(result[name] for result in results) for name in results[0]}
    return {"ratio": medians["laneway seconds"] / medians["parallel seconds"]} | medians


def _write_messages(file: Path, lines: int) -> Path:
    messages = ({"session": f"s{n % SESSIONS}", "text": f"line {n}"} for n in range(lines))
    file.write_text("".join(json.dumps(message) + "\n" for message in messages))
    return file


def _with_laneway(messages: Path) -> dict[str, float]:
    folder, meter = messages.parent, _CpuMeter()
    command = [sys.executable, "-m", "laneway_cli", "run", messages.name, "--replies", "replies"]
    environment = {name: text for name, text in os.environ.items() if "LANEWAY_" not in name}
    environment["LANEWAY_DATA_DIR"] = str(folder / "data")
    seconds, cpu = _timed(
        [*command, "--", "cat"],
        meter.sample,
        cwd=folder,
        env=environment,
        stdout=subprocess.DEVNULL,
    )
    asked = _texts_by_session(messages)
    if _texts_by_session(folder / "replies") != asked:
        raise AssertionError("not every line got its own text as its one reply, in order")
    parts = meter.seconds | {"the rest": cpu - sum(meter.seconds.values())}
    lines = sum(map(len, asked.values()))
    per_line = {f"{name} ms": 1000 * spent / lines for name, spent in parts.items()}
    return {"laneway seconds": seconds} | per_line


def _with_parallel(messages: Path) -> dict[str, float]:
    folder = messages.parent
    command = ["parallel", "--will-cite", "-j4", "--joblog", "joblog", "--pipe", "-N1", "cat"]
    with messages.open() as source, (folder / "output").open("w") as output:
        seconds, cpu = _timed(command, lambda _: None, cwd=folder, stdin=source, stdout=output)
    asked = messages.read_text().splitlines()
    if sorted((folder / "output").read_text().splitlines()) != sorted(asked):
        raise AssertionError("parallel did not give each line back once")
    return {"parallel seconds": seconds, "parallel ms": 1000 * cpu / len(asked)}


def _texts_by_session(file: Path) -> dict[str, list[str]]:
    texts = defaultdict(list)
    for line in map(json.loads, file.read_text().splitlines()):
        texts[line["session"]].append(line["text"])
    return texts


def _timed(
    command: Sequence[str], sample: Callable[[psutil.Process], None], **options: Any
) -> tuple[float, float]:
    """The seconds that a command takes, and the CPU seconds of all its processes."""
    cpu_before, began = _cpu_of_ended_children(), time.monotonic()
    with subprocess.Popen(command, **options) as process:
        root = psutil.Process(process.pid)
        while process.poll() is None:
            if time.monotonic() - began > _PATIENCE_SECONDS:
                process.terminate()
            sample(root)
            with suppress(subprocess.TimeoutExpired):
                process.wait(_SAMPLE_SECONDS)
    seconds = time.monotonic() - began
    if process.returncode:
        raise AssertionError(f"{' '.join(command)} exited with status {process.returncode}")
    return seconds, _cpu_of_ended_children() - cpu_before


def _cpu_of_ended_children() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


class _CpuMeter:
    """The CPU time of PostgreSQL and each service, as it was when they were last seen."""

    def __init__(self) -> None:
        self.seconds = dict.fromkeys(_PARTS, 0.0)
        self._processes: dict[str, psutil.Process] = {}
        self._backends: list[psutil.Process] = []
        self._samples = 0

    def sample(self, root: psutil.Process) -> None:
        # Listing children reads all of /proc, which would slow what is being measured.
        if self._samples % 10 == 0:
            with suppress(psutil.Error):
                self._find(root)
        self._samples += 1
        for name, process in self._processes.items():
            spent = sum(map(_cpu_of, [process, *self._backends * (name == "postgres")]))
            self.seconds[name] = max(self.seconds[name], spent)

    def _find(self, root: psutil.Process) -> None:
        for process in root.children(recursive=True):
            words = process.cmdline()
            if words[-3:-2] == ["serve"]:
                self._processes[words[-2]] = process
            elif any(word.startswith("--unix_socket_directories") for word in words):
                self._processes["postgres"], self._backends = process, process.children()


def _cpu_of(process: psutil.Process) -> float:
    """With that of its children that have ended."""
    with suppress(psutil.Error):
        return sum(process.cpu_times()[:4])
    return 0.0
