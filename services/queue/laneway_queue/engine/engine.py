"""The loop that gathers whatever is waiting into the next transaction. It has no batching timer."""

import asyncio
import time
from collections.abc import Hashable, Iterable, Sequence
from functools import partial
from typing import Any, NoReturn

import structlog
from cachetools import TTLCache

from laneway._shared.concurrency import Supervisor
from laneway.errors import LanewayError, Unavailable
from laneway_kit.wakeups import Listener, Wakeups
from laneway_queue import topics
from laneway_queue.engine import peers
from laneway_queue.engine.admission import AdmissionResult, Admit
from laneway_queue.engine.alarm import Alarm
from laneway_queue.engine.operation_queue import OperationQueue, Request
from laneway_queue.engine.operations import Claim, Operation, Rule
from laneway_queue.engine.transaction import SessionPruned, Transactor
from laneway_queue.engine.workers import Workers
from laneway_queue.rules import attempts, backlog
from laneway_queue.rules.model import EndCause, Moment
from laneway_queue.rules.session import Session

log = structlog.get_logger()

_TRANSACTIONS = 2
_PASSED_OVER_SECONDS = 60
_CONTENDED_SECONDS = 0.002
_WORK = "work"


class Engine:
    """Takes the operations of this replica's calls and duties, and commits them in batches."""

    def __init__(
        self, transactor: Transactor, workers: Workers, wakeups: Wakeups, listener: Listener
    ) -> None:
        self.alarm = Alarm()
        self.pending = OperationQueue()
        self._transactor = transactor
        self._workers = workers
        self._wakeups = wakeups
        self._listener = listener
        self._under_way: list[Claim] = []
        self._passed_over: TTLCache[str, None] = TTLCache(1000, _PASSED_OVER_SECONDS)
        self._warned_at = float("-inf")

    def enqueue(
        self,
        operations: Sequence[Operation],
        size: int = 0,
        stream: object = None,
        sender: Hashable = None,
    ) -> "asyncio.Future[None]":
        """The future is done once every operation has its result.

        A `sender`'s operations for one session, and those from one `stream`, keep their order.
        `size` is the bytes that the operations will store, apart from their submissions.
        """
        sizes = [
            submission.size for operation in operations for submission in operation.submissions
        ]
        keys: set[object] = {operation.session for operation in operations}
        if stream:
            keys.add(stream)
        done = asyncio.get_running_loop().create_future()
        self.pending.add(Request(operations, done, keys, len(sizes), size + sum(sizes)), sender)
        self._listener.wake(_WORK)
        return done

    async def apply(self, session: str, rule: Rule, sender: Hashable = None) -> Any:
        """Apply one rule to one session. After the commit, gives its result or its error."""
        operation = Operation(session, rule)
        await self.enqueue([operation], sender=sender)
        if isinstance(operation.result, LanewayError):
            raise operation.result
        return operation.result

    def admit(self) -> None:
        """Look for runs that this replica's workers can start."""
        self._listener.wake(topics.ADMISSION)

    def release(self, tokens: Iterable[str], sender: Hashable = None) -> None:
        """Queue again the attempts that never reached their worker."""
        if operations := [Operation(attempts.session_of(t), partial(_release, t)) for t in tokens]:
            self.enqueue(operations, sender=sender)

    async def run(self) -> NoReturn:
        # If this loop died and is starting again, it may have used up the last wake-up.
        self._listener.wake(_WORK)
        admit = Admit.IF_NEEDED
        async with Supervisor() as transactions:
            while True:
                woken = await self._listener.wait(timeout=None)
                if topics.ADMISSION in woken and self._workers.have_room():
                    admit = Admit.ALWAYS
                if session_topics := woken - {_WORK, topics.ADMISSION}:
                    self.enqueue([Operation(topics.session_in(topic)) for topic in session_topics])
                while len(self._under_way) < _TRANSACTIONS:
                    claim = Claim(self._under_way, self._passed_over)
                    requests = self.pending.take(claim)
                    if not requests and (self.pending or admit is not Admit.ALWAYS):
                        break
                    self._under_way.append(claim)
                    work = self._run_transaction(requests, claim, admit=admit)
                    transactions.start(work).add_done_callback(
                        partial(self._abandon, requests, claim)
                    )
                    admit = Admit.IF_NEEDED

    async def _run_transaction(
        self, requests: Sequence[Request], claim: Claim, *, admit: Admit
    ) -> None:
        await self._execute(
            [operation for request in requests for operation in request.operations], claim, admit
        )
        self._end(requests, claim)

    def _abandon(self, requests: Sequence[Request], claim: Claim, _task: object) -> None:
        """If a transaction died or was cut off, its callers learn that they must ask again."""
        if claim in self._under_way:
            for request in requests:
                _fail(request.operations, Unavailable("the queue's transaction was cut off"))
            self._end(requests, claim)

    def _end(self, requests: Sequence[Request], claim: Claim) -> None:
        for request in requests:
            if not request.done.cancelled():
                request.done.set_result(None)
        self._under_way.remove(claim)
        self._listener.wake(_WORK)

    async def _execute(self, operations: Sequence[Operation], claim: Claim, admit: Admit) -> None:
        claim.picked = {}
        try:
            try:
                committed = await self._transactor.commit(operations, claim, admit=admit)
            except SessionPruned:
                committed = await self._transactor.commit(operations, claim, admit=admit)
        except Unavailable as error:
            self._warn(error)
            _fail(operations, error)
        except Exception:
            await self._isolate_fault(operations, claim, tried_admission=admit is not Admit.NEVER)
        else:
            self._wakeups.announce(*committed.topics, skip=self._listener)
            self.release(committed.undelivered)
            if committed.next_wake is not None:
                self.alarm.set(committed.next_wake.total_seconds())
            self._follow_up(committed.admission)

    def _follow_up(self, admission: AdmissionResult) -> None:
        if admission.news_for_others:
            self._wakeups.announce(topics.ADMISSION, skip=self._listener)
        if admission.left_a_slot:
            asyncio.get_running_loop().call_later(peers.HAND_OVER_SECONDS, self.admit)
        if admission.contended:
            asyncio.get_running_loop().call_later(_CONTENDED_SECONDS, self.admit)
        elif self._workers.have_room(admission.pools_to_revisit):
            self.admit()

    async def _isolate_fault(
        self, operations: Sequence[Operation], claim: Claim, *, tried_admission: bool
    ) -> None:
        """Halve a batch that raised an unexpected error, until only the session at fault fails."""
        sessions = list({operation.session for operation in operations})
        if claim.picked and not sessions:
            await self._isolate_run(claim)
            return
        if not sessions or (len(sessions) == 1 and not tried_admission):
            log.exception("transaction failed", sessions=sessions)
            _fail(operations, LanewayError("the queue could not do this; see its log"))
            return
        half = set(sessions[: len(sessions) // 2])
        for inside in (True, False):
            if part := [
                operation for operation in operations if (operation.session in half) is inside
            ]:
                await self._execute(part, claim, admit=Admit.NEVER)
        # The halves ran without admission. Run that alone too, in case the fault lies there.
        if tried_admission:
            await self._execute([], claim, admit=Admit.ALWAYS)
        self.admit()

    async def _isolate_run(self, claim: Claim) -> None:
        """Halve the runs that could not be started together, until only the one at fault fails."""
        picked = list(claim.picked.items())
        # A run is not blamed until it has failed a second time, and by itself.
        if len(picked) > 1 or claim.only is None:
            for half in filter(None, (picked[: len(picked) // 2], picked[len(picked) // 2 :])):
                claim.only = {run_id for _, run_id in half}
                await self._execute([], claim, admit=Admit.ALWAYS)
        else:
            ((key, run_id),) = picked
            log.exception("cannot start a run", session=key, run=run_id)
            self._passed_over[key] = None
            ending = Operation(key, partial(_fail_run, run_id))
            self.enqueue([ending]).add_done_callback(lambda _: self._after_failing(ending))
        self.admit()

    def _after_failing(self, ending: Operation) -> None:
        """If even failing the run could not be stored, go on skipping it, so it blocks no lane."""
        if not isinstance(ending.result, LanewayError):
            self._passed_over.pop(ending.session, None)
            self.admit()

    def _warn(self, error: Unavailable) -> None:
        if time.monotonic() - self._warned_at > 5:
            self._warned_at = time.monotonic()
            log.warning("cannot commit", cause=error.message)


def _fail(operations: Sequence[Operation], error: LanewayError) -> None:
    for operation in operations:
        operation.result = error


def _fail_run(run_id: str, session: Session, moment: Moment) -> None:
    if (run := session.run) and run.id == run_id and not session.attempt:
        error = "the queue could not hand this run to a worker; see its log"
        attempts.stop(session, run, EndCause.ERROR, moment, error)
        backlog.start_next(session, moment)


def _release(token: str, session: Session, moment: Moment) -> None:
    attempts.complete(session, attempts.Completion(token, attempts.Result.RELEASED), moment)
