"""Tells the other replicas which workers this one has, and learns which they have."""

import asyncio
import time
from contextlib import suppress
from datetime import UTC, datetime, timedelta

from laneway.errors import Unavailable
from laneway_kit.database import Database, Sql
from laneway_queue.engine.workers import Workers
from laneway_queue.ids import new_id
from laneway_queue.rules.overview import WorkerInfo
from laneway_queue.store import worker_registry

_WITHDRAW_SECONDS = 1
_NEVER = datetime(9999, 1, 1, tzinfo=UTC).timestamp()


class WorkerRegistry:
    """Keeps this replica's list of workers in the database, and reads those of the others."""

    def __init__(self, database: Database, workers: Workers, lifetime: timedelta) -> None:
        self._database = database
        self._workers = workers
        self._lifetime = lifetime
        self._replica = new_id()
        self._published: list[WorkerInfo] = []
        self._renew_at = 0.0

    async def all_workers(self, sql: Sql) -> list[WorkerInfo]:
        """A worker that has moved between replicas counts once."""
        known = *await worker_registry.of_others(sql, self._replica), *self._own()
        latest = {(worker.id, worker.principal): worker for worker in known}
        return [latest[key] for key in sorted(latest)]

    async def publish(self) -> None:
        own = self._own()
        if own != self._published or (own and time.monotonic() >= self._renew_at):
            await self._store(own)

    async def follow_peers(self) -> None:
        if self._workers.links:
            async with self._database.connection(indexes_only=True) as sql:
                self._workers.peers.follow(await worker_registry.of_others(sql, self._replica))

    async def withdraw(self) -> None:
        """Remove this replica's list as it stops. If that fails, the list soon expires."""
        if self._published:
            with suppress(Unavailable, TimeoutError):
                await asyncio.wait_for(self._store([]), _WITHDRAW_SECONDS)

    async def _store(self, workers: list[WorkerInfo]) -> None:
        async with self._database.connection() as sql:
            await worker_registry.publish(sql, self._replica, workers, self._lifetime)
        self._published = workers
        self._renew_at = time.monotonic() + self._lifetime.total_seconds() / 3

    def _own(self) -> list[WorkerInfo]:
        return [
            WorkerInfo(
                id=link.holder.worker_id,
                principal=link.holder.principal,
                session_prefix=link.caller.session_prefix,
                project=link.caller.project,
                agents=tuple(sorted(link.pools)),
                slots=link.slots,
                busy=len(link.held),
                frozen=link.frozen,
                expire_time=_time_of(link.caller.expires_at),
            )
            for link in self._workers.links
            if not link.failure
        ]


def _time_of(expiry: float) -> datetime | None:
    return datetime.fromtimestamp(expiry, UTC) if expiry < _NEVER else None
