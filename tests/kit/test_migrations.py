import asyncio

import asyncpg
import pytest

from laneway.errors import FailedPrecondition
from laneway_kit.database import Database
from laneway_kit.migrations import Schema
from tests.support.waiting import blocked

FIRST = {"0001_notes.sql": "CREATE TABLE sample.notes (id int); SELECT pg_sleep(0.05)"}
SECOND = "INSERT INTO sample.notes VALUES (1)"


@pytest.fixture
async def database(postgres_url, sql):
    async with Database.open(postgres_url) as database:
        yield database


@pytest.fixture
def release(tmp_path_factory):
    def schema_with(files):
        folder = tmp_path_factory.mktemp("migrations")
        for name, text in files.items():
            (folder / name).write_text(text)
        return Schema("sample", folder)

    return schema_with


async def test_replicas_that_start_together_apply_each_migration_once(database, release, sql):
    schema = release(FIRST | {"0002_row.sql": SECOND})
    applied = await asyncio.gather(*(schema.migrate(database) for _ in range(6)))
    assert sorted(name for names in applied for name in names) == ["0001_notes.sql", "0002_row.sql"]
    assert await sql.fetchval("SELECT count(*) FROM sample.notes") == 1


async def test_a_migration_that_fails_leaves_nothing_and_can_be_tried_again(database, release, sql):
    with pytest.raises(asyncpg.DivisionByZeroError):
        await release(FIRST | {"0002_row.sql": f"{SECOND}; SELECT 1/0"}).migrate(database)
    assert await sql.fetchval("SELECT count(*) FROM sample.notes") == 0
    assert await release(FIRST | {"0002_row.sql": SECOND}).migrate(database) == ["0002_row.sql"]


async def test_a_migration_that_deadlocks_with_a_serving_replica_starts_again(
    database, release, sql
):
    both = {"0001_tables.sql": "CREATE TABLE sample.notes (); CREATE TABLE sample.tags ()"}
    altering = """
        ALTER TABLE sample.notes ADD id int;
        SELECT pg_advisory_xact_lock(1);
        ALTER TABLE sample.tags ADD id int;
    """
    await release(both).migrate(database)
    await sql.execute("SELECT pg_advisory_lock(1)")
    async with database.transaction() as replica:
        await replica.execute("SET LOCAL deadlock_timeout = '1h'; SELECT FROM sample.tags")
        migrating = await blocked(sql, release(both | {"0002_ids.sql": altering}).migrate(database))
        reading = await blocked(sql, replica.execute("SELECT FROM sample.notes"), 2)
        await sql.execute("SELECT pg_advisory_unlock(1)")
        await reading
    assert await migrating == ["0002_ids.sql"]
    assert await sql.fetch("SELECT notes.id, tags.id FROM sample.notes, sample.tags") == []


async def test_a_schema_that_is_too_old_is_refused_with_the_way_out(database, release):
    with pytest.raises(FailedPrecondition, match=r"lacks 0001_notes\.sql: run `laneway migrate`"):
        await release(FIRST).require_current(database)


async def test_the_previous_release_serves_a_newer_schema_until_it_breaks(database, release):
    newer = FIRST | {"0002_row.sql": SECOND}
    await release(newer).migrate(database)
    await release(FIRST).require_current(database)
    await release(newer | {"0003_drop.breaking.sql": "DROP TABLE sample.notes"}).migrate(database)
    with pytest.raises(FailedPrecondition, match="newer release"):
        await release(FIRST).require_current(database)


async def test_an_edit_to_an_applied_migration_is_refused_before_any_other_is_applied(
    database, release, sql
):
    await release(FIRST).migrate(database)
    edited = release(
        {"0001_notes.sql": "CREATE TABLE sample.notes (id text)", "0002_row.sql": SECOND}
    )
    for step in (edited.migrate, edited.require_current):
        with pytest.raises(FailedPrecondition, match=r"different 0001_notes\.sql.*in a new one"):
            await step(database)
    assert await sql.fetchval("SELECT count(*) FROM sample.notes") == 0


def test_two_migrations_cannot_share_a_number(release):
    with pytest.raises(ValueError, match="same number"):
        release(FIRST | {"0001_row.sql": SECOND}).migrations()
