"""How the local stack starts a service or a runner: `serve NAME NICENESS`, or `worker CONCURRENCY`.

Most of a start is importing, which needs nothing else to be ready. So a process imports first, and
then waits for its standard input to end. Its parent can thus start it beside what it depends on.
"""

import gc
import importlib
import os
import sys
from collections.abc import Callable
from functools import partial

from laneway.errors import LanewayError


def _load(role: str, argument: str) -> Callable[[], None]:
    # structlog would import rich for its tracebacks, which our logs never show.
    sys.modules["rich"] = None  # type: ignore[assignment]
    importlib.import_module("structlog")
    del sys.modules["rich"]
    if role == "worker":
        return partial(importlib.import_module("laneway_runner.main").main, int(argument))
    serve: Callable[[], None] = importlib.import_module(f"laneway_{argument}.service").SERVICE.main
    return serve


def main(role: str, argument: str, niceness: str = "0") -> None:
    os.environ.setdefault("GRPC_VERBOSITY", "NONE")
    gc.disable()  # importing makes many objects, and little garbage
    work = _load(role, argument)
    gc.enable()
    sys.stdin.read()
    os.nice(int(niceness))
    try:
        work()
    except (LanewayError, OSError) as error:
        sys.exit(f"error: {error}")


if __name__ == "__main__":
    main(*sys.argv[1:])
