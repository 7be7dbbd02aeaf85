"""Task revisions and heads."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache

from laneway.errors import FailedPrecondition, NotFound
from laneway_compiler.rules.definitions import Definition, RevisionRef, parse_revision_ref
from laneway_compiler.rules.revisions import RevisionTexts, verify_revision
from laneway_compiler.store.projects import Key, columns
from laneway_kit.database import Row, Sql

_VERIFIED_KEPT = 64

# The start of a query for each task's head, which is its latest revision.
_HEADS = """
    SELECT r.* FROM compiler.tasks t
    JOIN compiler.task_revisions r USING (project_id, task_id, revision)
"""
_HEADS_BY_KEY = f"""
    {_HEADS} JOIN unnest($1::text[], $2::text[]) k (project_id, task_id) USING (project_id, task_id)
"""
_HEAD = f"{_HEADS} WHERE (t.project_id, t.task_id) = ($1, $2)"
# A page of heads after the key ($2, $3), in project $1 or, if that is empty, in all.
_HEADS_AFTER = f"""
    {_HEADS} WHERE (t.project_id, t.task_id) > ($2, $3) AND $1 IN ('', t.project_id)
    ORDER BY t.project_id, t.task_id LIMIT $4
"""
_REVISION = """
    SELECT * FROM compiler.task_revisions WHERE (project_id, task_id, revision) = ($1, $2, $3)
"""
_REVISIONS_BEFORE = """
    SELECT * FROM compiler.task_revisions
    WHERE (project_id, task_id) = ($1, $2) AND revision < $3::bigint ORDER BY revision DESC LIMIT $4
"""
_BY_MUTATION = "SELECT * FROM compiler.task_revisions WHERE mutation_id = ANY ($1::uuid[])"
# Stores a revision and makes it the head. The caller holds the project's lock.
_APPEND = """
    WITH appended AS (
        INSERT INTO compiler.task_revisions (
            project_id, task_id, revision, mutation_id, content_digest, enabled, created_at_ms,
            updated_at_ms, definition, execution, local_execution, recipe)
        VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12)
        RETURNING project_id, task_id, revision
    )
    INSERT INTO compiler.tasks SELECT * FROM appended
    ON CONFLICT (project_id, task_id) DO UPDATE SET revision = excluded.revision
"""


@dataclass(frozen=True)
class TaskRow:
    """A revision as it was found. Only `verified` says that it is whole."""

    project_id: str
    task_id: str
    ref: RevisionRef
    enabled: bool
    created_at_ms: int
    updated_at_ms: int
    texts: RevisionTexts

    def verified(self) -> Definition:
        return verify_revision(self.texts, self.project_id, self.task_id, self.ref)


async def heads(sql: Sql, keys: Iterable[Key]) -> dict[Key, TaskRow]:
    rows = map(_task_row, await sql.fetch(_HEADS_BY_KEY, *columns(keys)))
    return {(row.project_id, row.task_id): row for row in rows}


async def find(sql: Sql, key: Key, revision: int = 0) -> TaskRow | None:
    """One revision, or the head."""
    row = await (sql.fetchrow(_REVISION, *key, revision) if revision else sql.fetchrow(_HEAD, *key))
    return _task_row(row) if row else None


async def get(sql: Sql, key: Key, revision: int = 0) -> TaskRow:
    if row := await find(sql, key, revision):
        return row
    what = f"revision {revision} of a task" if revision else "task"
    raise NotFound(f"the project {key[0]!r} has no {what} {key[1]!r}", kind="task")


async def runnable(sql: Sql, key: Key, revision_ref: str) -> TaskRow:
    """The verified revision that the reference pins, or the head. Both have to be enabled."""
    wanted = parse_revision_ref(revision_ref) if revision_ref else None
    row = await get(sql, key)
    if not _is_enabled(row):
        raise FailedPrecondition(f"the task {key[1]!r} is disabled", "TASK_DISABLED")
    if not wanted or wanted == row.ref:
        return row
    row = await get(sql, key, wanted.revision)
    if not _is_enabled(row) or row.ref != wanted:
        problem = "is disabled" if row.ref == wanted else "has another digest"
        message = f"revision {wanted.revision} of the task {key[1]!r} {problem}"
        raise FailedPrecondition(message, "TASK_DEFINITION_COMPILATION_INVALID")
    return row


async def heads_after(sql: Sql, project_id: str, after: Key | None, limit: int) -> list[TaskRow]:
    rows = await sql.fetch(_HEADS_AFTER, project_id, *after or (project_id, ""), limit)
    return list(map(_task_row, rows))


async def revisions_before(sql: Sql, key: Key, before: int | None, limit: int) -> list[TaskRow]:
    return list(map(_task_row, await sql.fetch(_REVISIONS_BEFORE, *key, before or 2**31, limit)))


async def by_mutation(sql: Sql, mutation_ids: Sequence[str]) -> dict[str, TaskRow]:
    rows = await sql.fetch(_BY_MUTATION, mutation_ids)
    return {str(row["mutation_id"]): _task_row(row) for row in rows}


async def append(sql: Sql, revisions: Iterable[tuple[Definition, RevisionTexts]]) -> None:
    """Store each revision with its execution revisions, and make it the head."""
    rows = [
        (
            *(record["projectId"], record["taskId"], record["revision"], record["mutationId"]),
            *(record["contentDigest"], record["enabled"]),
            *(record["createdAtMs"], record["updatedAtMs"]),
            *(texts.definition, texts.execution, texts.local_execution, texts.recipe),
        )
        for record, texts in revisions
    ]
    await sql.executemany(_APPEND, rows)


@lru_cache(_VERIFIED_KEPT)
def _is_enabled(row: TaskRow) -> bool:
    """By the verified definition. A row that differs in any byte is verified anew."""
    return row.verified()["enabled"]


def _task_row(row: Row) -> TaskRow:
    return TaskRow(
        row["project_id"],
        row["task_id"],
        RevisionRef(row["revision"], row["content_digest"]),
        row["enabled"],
        row["created_at_ms"],
        row["updated_at_ms"],
        RevisionTexts(row["definition"], row["execution"], row["local_execution"], row["recipe"]),
    )
