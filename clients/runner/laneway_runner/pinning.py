"""Decides which revision a run executes. Nothing that fails here has started anything.

Every run waits for an answer that the compiler was asked for after the run had arrived. So a task
that is disabled stops, and a new head is followed, from the moment that publishing returns.
"""

import asyncio

import structlog
from cachetools import LRUCache

from laneway import Run, RunCancelled, RunFailed, RunReleased, TaskRef
from laneway.errors import LanewayError, TimedOut, Unavailable
from laneway.tasks import Execution, Tasks
from laneway_compiler.rules.compilation import ClusterExecution, verify_execution
from laneway_kit.telemetry import span
from laneway_runner.shared_calls import SharedCalls

log = structlog.get_logger()

_PAUSE_BEFORE_RELEASE_SECONDS = 1.0
_PLANS_KEPT = 64

_Revision = tuple[str, str, str]
"""A project, a task, and a revision's reference, which is empty for the head."""


class Plans:
    """Fetches the plans of runs, and verifies each answer that differs from the last."""

    def __init__(self, tasks: Tasks) -> None:
        self._tasks = tasks
        self._fetches = SharedCalls(self._fetch)
        self._verified: LRUCache[_Revision, tuple[Execution, ClusterExecution]]
        self._verified = LRUCache(_PLANS_KEPT)

    async def plan_for(self, run: Run, task: TaskRef) -> ClusterExecution:
        """That of the run's pinned revision, or else of the head, with its digests recomputed."""
        try:
            return await self._look_up(task)
        except (Unavailable, TimedOut) as error:
            log.warning("releasing the run unstarted", run_id=run.id, cause=error.message)
            await asyncio.sleep(_PAUSE_BEFORE_RELEASE_SECONDS)
            raise RunReleased from None
        except LanewayError as error:
            log.warning("refusing the run", run_id=run.id, task=task.task_id, reason=error.reason)
            ending = RunCancelled if error.reason == "TASK_DISABLED" else RunFailed
            raise ending(f"{error.message} ({error.reason})") from None

    async def _look_up(self, task: TaskRef) -> ClusterExecution:
        name = task.project_id, task.task_id
        with span("laneway.resolve", attributes={"laneway.task": task.task_id}) as current:
            found = await self._fetches.call((*name, task.revision_ref))
            reference = task.revision_ref or found.revision_ref
            current.set_attribute("laneway.revision_ref", reference)
            return self._verify((*name, reference), found)

    async def _fetch(self, revision: _Revision) -> Execution:
        project, task, reference = revision
        return await self._tasks.execution(task, project=project, revision_ref=reference)

    def _verify(self, revision: _Revision, found: Execution) -> ClusterExecution:
        known = self._verified.get(revision)
        if not known or known[0] != found:
            project, task, reference = revision
            plan = verify_execution(
                found.definition,
                found.execution,
                project_id=project,
                task_id=task,
                revision_ref=reference,
            )
            known = self._verified[revision] = found, plan
        return known[1]
