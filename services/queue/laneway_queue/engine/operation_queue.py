"""The operations that wait for a transaction, and how senders share the engine."""

import asyncio
from collections import OrderedDict, deque
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field

from laneway.errors import Overloaded
from laneway_queue.engine.operations import Claim, Operation
from laneway_queue.rules import limits

# The bounds for a replica. One sender may fill half of each, which is a few seconds of work.
WAITING_MESSAGES = 40_000
WAITING_BYTES = 256 * limits.MIB

_BATCH_OPERATIONS = 2000
_BATCH_BYTES = 16 * limits.MIB
# A turn is measured in operations and bytes. If it were one request, each small frame of a worker
# would have to wait for a whole Submit of 1,000 messages.
_TURN_OPERATIONS = _BATCH_OPERATIONS // 2
_TURN_BYTES = _BATCH_BYTES // 2
# A batch looks past at most so many blocked requests of one sender.
_BLOCKED = 8


@dataclass(slots=True)
class Request:
    """The operations of one call or frame, which go into a transaction together."""

    operations: Sequence[Operation]
    done: "asyncio.Future[None]"
    keys: set[object]
    """The sessions, and the stream if any, that its transaction has to claim."""
    messages: int
    size: int
    blocked_in: int = 0
    """The number of the first batch that had to leave it behind."""


@dataclass(slots=True)
class _SenderQueue:
    """One sender's waiting requests, oldest first, and how much of its turn it has used."""

    requests: deque[Request] = field(default_factory=deque)
    messages: int = 0
    size: int = 0
    turn_used: float = 0


class OperationQueue:
    """Holds waiting requests up to a bound, and hands them out with the senders taking turns."""

    def __init__(self) -> None:
        self.messages = 0
        self._size = self._batches = 0
        self._queues: OrderedDict[Hashable, _SenderQueue] = OrderedDict()

    def __bool__(self) -> bool:
        return bool(self._queues)

    def is_full(self, sender: Hashable) -> bool:
        queue = self._queues.get(sender)
        return queue is not None and (
            2 * queue.messages >= WAITING_MESSAGES or 2 * queue.size >= WAITING_BYTES
        )

    def add(self, request: Request, sender: Hashable) -> None:
        """Only submissions are ever refused, and never those of a sender who has none waiting."""
        if request.messages and sender in self._queues:
            if self.is_full(sender):
                raise _too_many("this principal", WAITING_MESSAGES // 2, WAITING_BYTES // 2)
            if self.messages >= WAITING_MESSAGES or self._size >= WAITING_BYTES:
                raise _too_many("this replica", WAITING_MESSAGES, WAITING_BYTES)
        if (queue := self._queues.get(sender)) is None:
            queue = self._queues[sender] = _SenderQueue()
        queue.requests.append(request)
        self._count(queue, request.messages, request.size)

    def take(self, claim: Claim) -> list[Request]:
        """The requests of the next batch.

        One whose session or stream another transaction has claimed keeps its place. Others go past
        it, unless they need a session or a stream that it needs. The sender whose request has been
        blocked longest is first in the next batch, so none is overtaken for good.
        """
        self._batches += 1
        requests, count, size = [], 0, 0
        blocked: dict[Hashable, tuple[_SenderQueue, list[Request]]] = {}
        reserved: set[object] = set()
        while self._queues and count < _BATCH_OPERATIONS and size < _BATCH_BYTES:
            sender, queue = next(iter(self._queues.items()))
            request = queue.requests.popleft()
            if reserved.isdisjoint(request.keys) and claim.extend(request.keys):
                requests.append(request)
                operations = request.messages or len(request.operations)
                count += operations
                size += request.size
                self._count(queue, -request.messages, -request.size)
                queue.turn_used += max(operations / _TURN_OPERATIONS, request.size / _TURN_BYTES)
            else:
                reserved |= request.keys
                request.blocked_in = request.blocked_in or self._batches
                blocked.setdefault(sender, (queue, []))[1].append(request)
            if not queue.requests or (sender in blocked and len(blocked[sender][1]) >= _BLOCKED):
                del self._queues[sender]
            elif queue.turn_used >= 1:
                queue.turn_used = 0
                self._queues.move_to_end(sender)
        longest_first = sorted(blocked, key=lambda sender: blocked[sender][1][0].blocked_in)
        for sender in reversed(longest_first):
            queue, own = blocked[sender]
            queue.requests.extendleft(reversed(own))
            self._queues[sender] = queue
            self._queues.move_to_end(sender, last=False)
        return requests

    def _count(self, queue: _SenderQueue, messages: int, size: int) -> None:
        queue.messages += messages
        queue.size += size
        self.messages += messages
        self._size += size


def _too_many(who: str, messages: int, size: int) -> Overloaded:
    return Overloaded(
        f"{who} already has {messages:,} messages or {size // limits.MIB} MiB waiting to be "
        "stored; try again shortly",
        limit=messages,
    )
