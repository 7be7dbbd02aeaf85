"""Call a function in a network namespace that has only loopback. This needs Linux."""

import pickle
import subprocess
import sys
import tempfile
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import TypeVar, cast

import psutil

from bench import rig

T = TypeVar("T")

# Any user may make these. With a process namespace too, nothing outlives the call.
_UNSHARE = ["unshare", "--map-root-user", "--net", "--pid", "--kill-child"]
_WITH_LOOPBACK = ["sh", "-c", 'PATH=$PATH:/sbin ip link set lo up && exec "$@"', "sh"]


@cache
def is_possible() -> bool:
    try:
        trial = subprocess.run([*_UNSHARE, *_WITH_LOOPBACK, "true"], timeout=30)
    except FileNotFoundError:
        return False
    return trial.returncode == 0


def is_in_force() -> bool:
    return [name for name, interface in psutil.net_if_stats().items() if interface.isup] == ["lo"]


def call(function: Callable[[], T]) -> T:
    """The function and its result are pickled."""
    with tempfile.TemporaryDirectory() as folder:
        result = Path(folder) / "result"
        subprocess.run(
            [*_UNSHARE, *_WITH_LOOPBACK, sys.executable, "-m", __name__, result],
            input=pickle.dumps(function),
            check=True,
            timeout=rig.PATIENCE_SECONDS,
        )
        return cast(T, pickle.loads(result.read_bytes()))


if __name__ == "__main__":
    Path(sys.argv[1]).write_bytes(pickle.dumps(pickle.load(sys.stdin.buffer)()))
