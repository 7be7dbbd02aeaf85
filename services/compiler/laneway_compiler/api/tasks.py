"""Reading tasks, giving runners what to execute, and running a task by hand."""

import re
from dataclasses import dataclass

from laneway._shared.tracing import traceparent
from laneway.api.common.v1.common_pb2 import TaskRef
from laneway.api.compiler.v1 import compiler_service_pb2 as api
from laneway.api.compiler.v1.tasks_pb2 import Task
from laneway.errors import Corrupt, FailedPrecondition, TimedOut, Unavailable
from laneway_compiler.api.scope import PAGE_LIMIT, key_of, listed_project, permitted_key
from laneway_compiler.api.wire import task_to_proto
from laneway_compiler.duties.dispatch import Dispatcher
from laneway_compiler.rules import checks, leases
from laneway_compiler.rules.firing import FiringState, session_key
from laneway_compiler.rules.triggers import JOB_LANE
from laneway_compiler.store import firings, projects, tasks
from laneway_compiler.store.tasks import TaskRow
from laneway_kit.access import Caller, Role
from laneway_kit.database import Database
from laneway_kit.paging import Page
from laneway_kit.rpc import rpc
from laneway_kit.status import to_proto
from laneway_kit.telemetry import span

_REQUEST_ID = re.compile(r"[A-Za-z0-9_-]{1,64}")


@dataclass(frozen=True)
class TaskCalls:
    database: Database
    dispatcher: Dispatcher

    @rpc(Role.WORKER, Role.SERVICE)
    async def get_execution(
        self, request: api.GetExecutionRequest, caller: Caller
    ) -> api.GetExecutionResponse:
        key = key_of(request.task.project_id, "task_id", request.task.task_id)
        caller.require_project(key[0])
        attributes = {"laneway.project": key[0], "laneway.task": key[1]}
        with span("laneway.plan", attributes=attributes) as current:
            async with self.database.connection() as sql:
                row = await tasks.runnable(sql, key, request.task.revision_ref)
            current.set_attribute("laneway.task.revision", str(row.ref))
        response = api.GetExecutionResponse(
            task=_ref(row),
            definition_json=row.texts.definition,
            execution_json=row.texts.execution or "",
            local_execution_json=row.texts.local_execution or "",
            recipe_json=row.texts.recipe or "",
        )
        response.lease.FromTimedelta(leases.LEASE)
        return response

    @rpc(Role.SERVICE, Role.VIEWER)
    async def get_task(self, request: api.GetTaskRequest, caller: Caller) -> api.GetTaskResponse:
        key = permitted_key(caller, request.project_id, "task_id", request.task_id)
        async with self.database.connection() as sql:
            row = await tasks.get(sql, key, request.revision)
        task = task_to_proto(row.verified(), with_spec=caller.sees_content)
        return api.GetTaskResponse(task=task)

    @rpc(Role.SERVICE, Role.VIEWER)
    async def list_tasks(
        self, request: api.ListTasksRequest, caller: Caller
    ) -> api.ListTasksResponse:
        project_id = listed_project(caller, request.project_id)
        page = Page(
            request.page_size, request.page_token, tuple[str, str], project_id, largest=PAGE_LIMIT
        )
        async with self.database.connection() as sql:
            found = await tasks.heads_after(sql, project_id, page.after, page.limit)
        rows, token = page.cut(found, lambda row: (row.project_id, row.task_id))
        return api.ListTasksResponse(
            tasks=[_listed(row, caller) for row in rows], next_page_token=token
        )

    @rpc(Role.SERVICE, Role.VIEWER)
    async def list_task_revisions(
        self, request: api.ListTaskRevisionsRequest, caller: Caller
    ) -> api.ListTaskRevisionsResponse:
        key = permitted_key(caller, request.project_id, "task_id", request.task_id)
        page = Page(request.page_size, request.page_token, int, key, largest=PAGE_LIMIT)
        async with self.database.connection() as sql:
            await tasks.get(sql, key)
            found = await tasks.revisions_before(sql, key, page.after, page.limit)
        rows, token = page.cut(found, lambda row: row.ref.revision)
        return api.ListTaskRevisionsResponse(
            tasks=[_listed(row, caller) for row in rows], next_page_token=token
        )

    @rpc()
    async def run_task(self, request: api.RunTaskRequest, caller: Caller) -> api.RunTaskResponse:
        key = permitted_key(caller, request.task.project_id, "task_id", request.task.task_id)
        with checks.refused_as("INVALID_ARGUMENT"):
            request_id = checks.matching(request.request_id, "request_id", _REQUEST_ID)
        caller.require_lane(JOB_LANE)
        session = session_key("task", *key, request_id)
        async with self.database.transaction() as sql:
            # Under this lock the task cannot be disabled between the check and the record.
            await projects.lock_projects(sql, [key[0]])
            row = await tasks.runnable(sql, key, request.task.revision_ref)
            claim = await firings.record_by_hand(
                sql, key, str(row.ref), session, request_id, traceparent(), caller.limits
            )
        if not claim.withdraw:
            try:
                [progress] = await self.dispatcher.submit([claim])
            except (Unavailable, TimedOut) as error:
                message = f"the run is stored, and starts when the queue is back: {error.message}"
                raise Unavailable(message) from None
            if progress.state is FiringState.FAILED and not progress.run_id:
                raise FailedPrecondition(progress.detail)
        return api.RunTaskResponse(session=session, message_id=request_id)


def _ref(row: TaskRow) -> TaskRef:
    return TaskRef(project_id=row.project_id, task_id=row.task_id, revision_ref=str(row.ref))


def _listed(row: TaskRow, caller: Caller) -> Task:
    """One corrupt revision does not hide the others."""
    try:
        return task_to_proto(row.verified(), with_spec=caller.sees_content)
    except Corrupt as error:
        return Task(ref=_ref(row), revision=row.ref.revision, error=to_proto(error))
