"""A command's hold on the local stack of its data folder.

The stack belongs to no command. A supervisor process runs it, the first command starts that, and
it stops when the last one has gone, however that one ended. Three file locks say all there is:

- `users` is shared by the commands. The supervisor stops once it can lock it alone.
- `supervisor` is held for as long as the supervisor lives.
- `door` is held by a command while it joins or leaves, so those happen one at a time.

Services and runners import their code while PostgreSQL starts: see `launch`.

A runner belongs to its command, so that tasks see the environment of whoever asked for them.
"""

import os
import signal
import subprocess
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from typing import BinaryIO, Self

from laneway.errors import FailedPrecondition
from laneway_cli.processes import is_deleted, open_lock, try_lock
from laneway_cli.stack.children import (
    Child,
    drop_foreign_settings,
    launch,
    python_module,
    stop_together,
)
from laneway_cli.stack.folder import DataFolder, StackState
from laneway_cli.stack.supervisor import database_digest

_PATIENCE_SECONDS = 450  # more than the supervisor allows for PostgreSQL's recovery and a start
_RUNNER_STOP_SECONDS = 20


class LocalStack:
    """One command's use of the stack, with the runners that it has started."""

    state: StackState

    def __init__(self, folder: DataFolder, users: BinaryIO, *, for_batch: bool) -> None:
        self.folder = folder
        self._options = ["batch"] if for_batch else []
        self._users = users
        self._supervisor: subprocess.Popen[bytes] | None = None
        self._runners: list[Child] = []

    @property
    def shared(self) -> bool:
        """Whether another command started it."""
        return self._supervisor is None

    def prepare_runner(
        self, concurrency: int, agent: str | None = None, drain_seconds: float | None = None
    ) -> None:
        """Start a runner's process, which takes no work until `start_runners`.

        It serves every task, or only `agent`. The user's own LANEWAY_DRAIN_SECONDS wins.
        """
        token_file = self.folder.agent_token(agent) if agent else self.folder.token_file("runner")
        environment = {
            "LANEWAY_DRAIN_SECONDS": "" if drain_seconds is None else str(drain_seconds),
            **os.environ,
            "LANEWAY_DATA_DIR": str(self.folder.path),
            "LANEWAY_TOKEN_FILE": str(token_file),
        }
        arguments = ["worker", str(concurrency)]
        start = partial(launch, arguments, environment, self.folder.log_file("runner"))
        self._runners.append(Child("runner", start))

    def start_runners(self) -> None:
        for runner in self._runners:
            runner.process.release()

    def drain_runners(self) -> list[int]:
        """Have them take no more runs and then exit. Gives their process ids."""
        for runner in self._runners:
            runner.process.send(signal.SIGTERM)
        return [runner.process.pid for runner in self._runners]

    def has_runners_at_work(self) -> bool:
        alive = any(runner.process.status is None for runner in self._runners)
        return alive and self._is_up()

    def check(self) -> None:
        """Call this often. It restarts a crashed runner, and raises if the stack is gone."""
        self._require_supervisor()
        for runner in self._runners:
            runner.keep_alive()

    def _require_supervisor(self) -> None:
        if is_deleted(self._users):
            raise FailedPrecondition(f"{self.folder.path} was deleted while its stack was running")
        if not self._is_supervised():
            cause = f"its supervisor was stopped (see {self.folder.log_file('supervisor')})"
            with suppress(FileNotFoundError):
                cause = self.folder.failure_file.read_text(encoding="utf-8")
            raise FailedPrecondition(f"the local stack is down: {cause}")

    def join(self, meanwhile: Callable[[Self], None]) -> None:
        with self._door():
            self._await(lambda: try_lock(self._users, shared=True))
            # A supervisor without a state file is on its way up, or on its way out.
            self._await(lambda: not self._is_supervised() or self.folder.state() is not None)
            if not self._is_supervised():
                with open_lock(self.folder.lock_file("supervisor")) as lock:
                    self._await(lambda: try_lock(lock))
                    self._start_supervisor(lock)
            meanwhile(self)
            self._await(self._serves)
        if self.state.database_digest != database_digest():
            raise FailedPrecondition(
                f"process {self.state.pid} holds {self.folder.path} for a stack with a different "
                "LANEWAY_DATABASE_URL: use the same one, or another LANEWAY_DATA_DIR"
            )

    def leave(self) -> None:
        """The last command to leave returns once the stack has stopped."""
        # With the queue gone, a runner has nobody to hand its runs back to.
        stop_together(self._runners, _RUNNER_STOP_SECONDS if self._is_up() else 0)
        if not is_deleted(self._users):
            with self._door():
                last = try_lock(self._users)
                self._users.close()
                if not last:
                    return
                if self._supervisor:  # it would notice by itself, but only at its next look
                    self._supervisor.terminate()
                self._await(lambda: not self._is_supervised())
        if self._supervisor:
            self._supervisor.wait()

    def _start_supervisor(self, lock: BinaryIO) -> None:
        self.folder.state_file.unlink(missing_ok=True)
        self.folder.failure_file.unlink(missing_ok=True)
        with self.folder.log_file("supervisor").open("ab") as log:
            self._supervisor = subprocess.Popen(
                [*python_module("laneway_cli.stack.supervisor"), self.folder.path, *self._options],
                stdin=subprocess.PIPE,
                stdout=log,
                stderr=log,
                pass_fds=[lock.fileno()],
                start_new_session=True,
            )
        assert self._supervisor.stdin
        with self._supervisor.stdin:  # its end tells the supervisor that the credentials are there
            self.folder.ensure_credentials()

    def _serves(self) -> bool:
        self._require_supervisor()
        if state := self.folder.state():
            self.state = state
        return state is not None

    def _is_up(self) -> bool:
        return not is_deleted(self._users) and self._is_supervised()

    def _is_supervised(self) -> bool:
        with open_lock(self.folder.lock_file("supervisor")) as lock:
            return not try_lock(lock, shared=True)

    @contextmanager
    def _door(self) -> Iterator[None]:
        with open_lock(self.folder.lock_file("door")) as door:
            self._await(lambda: try_lock(door))
            yield

    def _await(self, condition: Callable[[], bool]) -> None:
        deadline = time.monotonic() + _PATIENCE_SECONDS
        while not condition():
            if time.monotonic() > deadline:
                raise FailedPrecondition(
                    f"the stack in {self.folder.path} is stuck starting or stopping: see its logs"
                )
            time.sleep(0.02)


@contextmanager
def local_stack(
    folder: DataFolder,
    meanwhile: Callable[[LocalStack], None] = lambda _: None,
    *,
    for_batch: bool = False,
) -> Iterator[LocalStack]:
    """Start the stack or share it. `meanwhile` is called before it is sure to serve.

    One that is started `for_batch` favours throughput over quick answers.
    """
    drop_foreign_settings()
    folder.create()
    with open_lock(folder.lock_file("users")) as users:
        stack = LocalStack(folder, users, for_batch=for_batch)
        try:
            stack.join(meanwhile)
            yield stack
        finally:
            stack.leave()
