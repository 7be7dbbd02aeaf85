"""Numbered, forward-only SQL migrations: `0001_name.sql`, each in a transaction of its own.

A migration adds, so the previous release can keep serving beside it. One that cannot keep to that
is named `0002_name.breaking.sql`, and releases that do not know it refuse the schema.
A migration is never edited once it has been applied anywhere; its digest is on record to show that.

Every schema gets a function `now()`. It is the only clock that a service's rules and SQL read.
"""

import hashlib
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import asyncpg

from laneway.errors import FailedPrecondition
from laneway_kit.database import Database, Sql

_TIMEOUT_SECONDS = 3600
_RETRIES = 10

_PREPARE = """
    CREATE SCHEMA IF NOT EXISTS {schema};
    CREATE TABLE {schema}.migrations (
        version    integer PRIMARY KEY,
        name       text NOT NULL,
        breaking   boolean NOT NULL,
        digest     text NOT NULL,
        applied_at timestamptz NOT NULL DEFAULT clock_timestamp()
    );
    CREATE FUNCTION {schema}.now() RETURNS timestamptz
        LANGUAGE sql VOLATILE AS 'SELECT clock_timestamp()';
"""


class _Applied(NamedTuple):
    name: str
    breaking: bool
    digest: str


@dataclass(frozen=True)
class Schema:
    """One service's schema, and the migrations that make it."""

    name: str
    folder: Path

    def migrations(self) -> dict[int, Path]:
        paths = sorted(self.folder.glob("[0-9]*.sql"))
        by_version = {int(path.name[:4]): path for path in paths}
        if len(by_version) < len(paths):
            raise ValueError(f"two migrations in {self.folder} have the same number")
        return by_version

    async def migrate(self, database: Database) -> list[str]:
        """Apply what is missing, and return its names. Many processes may do so at once."""
        applied = []
        for version, path in self.migrations().items():
            async with database.transaction() as sql:
                await self._take_lock(sql)
                done = await self._applied(sql)
                if done is None:
                    await sql.execute(_PREPARE.format(schema=self.name))
                else:
                    self._require_compatible(done)
                    if version in done:
                        continue
                await _execute(sql, path.read_text(encoding="utf-8"))
                await sql.execute(
                    f"INSERT INTO {self.name}.migrations VALUES ($1, $2, $3, $4)",
                    version,
                    path.name,
                    path.name.endswith(".breaking.sql"),
                    _digest(path),
                )
                applied.append(path.name)
        return applied

    async def require_current(self, database: Database) -> None:
        async with database.connection() as sql:
            done = await self._applied(sql) or {}
        self._require_compatible(done)
        if missing := [path.name for v, path in self.migrations().items() if v not in done]:
            raise self._refusal(f"lacks {', '.join(missing)}: run `laneway migrate`")

    def _require_compatible(self, done: dict[int, _Applied]) -> None:
        known = self.migrations()
        for version, applied in done.items():
            if version not in known and applied.breaking:
                raise self._refusal(
                    f"was migrated by a newer release ({applied.name}), beyond what this one can "
                    "serve: run that release, or restore a backup from before it"
                )
            if version in known and applied.digest != _digest(known[version]):
                raise self._refusal(
                    f"was made with a different {applied.name} from this release's: put that file "
                    "back as it was and make the change in a new one, or start with a new database"
                )

    def _refusal(self, problem: str) -> FailedPrecondition:
        return FailedPrecondition(f"the {self.name} schema {problem}", "NOT_CONFIGURED")

    async def _take_lock(self, sql: Sql) -> None:
        await sql.execute(f"SET LOCAL statement_timeout = '{_TIMEOUT_SECONDS}s'")
        await sql.execute(
            "SELECT pg_advisory_xact_lock(hashtextextended($1, 0))",
            f"laneway.migrate.{self.name}",
            timeout=_TIMEOUT_SECONDS,
        )
        # DDL that waits for a table holds up everyone behind it, so it gives up early.
        await sql.execute("SET LOCAL lock_timeout = '5s'")

    async def _applied(self, sql: Sql) -> dict[int, _Applied] | None:
        """The applied migrations by version, or None before the first one."""
        # Not to_regclass: it can answer from a cache that predates the wait for the lock.
        if not await sql.fetchval(
            "SELECT true FROM pg_tables WHERE schemaname = $1 AND tablename = 'migrations'",
            self.name,
        ):
            return None
        rows = await sql.fetch(
            f"SELECT version, name, breaking, digest FROM {self.name}.migrations ORDER BY version"
        )
        return {version: _Applied(*rest) for version, *rest in rows}


async def _execute(sql: Sql, script: str) -> None:
    """Start again after a deadlock, as a serving replica may lock the tables in another order."""
    await sql.execute("SAVEPOINT unmigrated")
    for retries_left in range(_RETRIES, -1, -1):
        try:
            await sql.execute(script, timeout=_TIMEOUT_SECONDS)
        except asyncpg.DeadlockDetectedError:
            if not retries_left:
                raise
            await sql.execute("ROLLBACK TO unmigrated")
        else:
            return


def _digest(path: Path) -> str:
    """A digest of the text, not the bytes, so that a checkout's line endings do not matter."""
    return hashlib.sha256(path.read_text(encoding="utf-8").encode()).hexdigest()
