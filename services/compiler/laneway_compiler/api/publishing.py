"""The one RPC that makes revisions."""

import asyncio
from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import TypeVar

import asyncpg

from laneway._shared.limits import Limits
from laneway.api.compiler.v1 import compiler_service_pb2 as api
from laneway.api.compiler.v1 import tasks_pb2
from laneway.api.queue.v1.queue_service_pb2_grpc import QueueServiceStub
from laneway.errors import Conflict, Corrupt, InvalidArgument
from laneway_compiler import topics
from laneway_compiler.api import wire
from laneway_compiler.api.scope import require_no_agents_or_prefix
from laneway_compiler.rules.definitions import Content
from laneway_compiler.rules.leases import seconds_to_outlast_leases
from laneway_compiler.rules.triggers import MessageTarget, TriggerDraft, is_redefined
from laneway_compiler.settings import CompilerSettings
from laneway_compiler.store.publication import Write, Written, chunks, naming, publish
from laneway_compiler.store.triggers import HeadRow, with_limits
from laneway_kit.access import Caller
from laneway_kit.reach import Target, require_reach
from laneway_kit.rpc import rpc
from laneway_kit.service import Host

Message = TypeVar("Message")
Item = TypeVar("Item")

MAX_ITEMS = 50_000


class _DryRunDone(Exception):
    """Rolls the transaction back. A dry run is the real thing up to that point."""


@dataclass(frozen=True)
class Publishing:
    host: Host[CompilerSettings]

    @rpc()
    async def publish(self, request: api.PublishRequest, caller: Caller) -> api.PublishResponse:
        tasks = await _checked("task", request.tasks, _task_write, caller)
        triggers = await _checked("trigger", request.triggers, _trigger_write, caller)
        if targets := await self._targets(triggers, caller):
            queue = self.host.peers.endpoint("queue", QueueServiceStub)
            await require_reach(queue, caller, targets)
        try:
            with suppress(_DryRunDone):
                async with self.host.database.transaction(indexes_only=True) as sql:
                    written_tasks, written_triggers = await publish(
                        sql, tasks, triggers, caller.limits
                    )
                    if request.dry_run:
                        raise _DryRunDone
        except asyncpg.UniqueViolationError as error:
            # The project's lock rules out every other clash.
            of_task = "task_revisions" in str(error)
            reason = "TASK_DEFINITION_CONFLICT" if of_task else "TRIGGER_CONFLICT"
            raise Conflict("a mutation id was used for something else as well", reason) from None
        self.host.wakeups.announce(topics.WITHDRAWN)
        await _outlast_leases(written_tasks)
        return api.PublishResponse(
            tasks=map(_published, written_tasks), triggers=map(_published, written_triggers)
        )

    async def _targets(self, writes: Sequence[Write[TriggerDraft]], caller: Caller) -> list[Target]:
        """Of the triggers that will have limits. Those that keep theirs count only if edited."""
        enabled = [write for write in writes if write.content.enabled]
        if caller.is_limited:
            return [_target_of(write.content, caller.limits) for write in enabled]
        targets = []
        for chunk in chunks(enabled):
            async with self.host.database.transaction(indexes_only=True) as sql:
                heads = await with_limits(sql, (write.key for write in chunk))
            targets += [
                _target_of(write.content, head.limits)
                for write in chunk
                if (head := heads.get(write.key)) and _is_edited(head, write.content)
            ]
        return targets


async def _outlast_leases(tasks: Sequence[Written]) -> None:
    await asyncio.sleep(seconds_to_outlast_leases(task.decision.outcome for task in tasks))


async def _checked(
    kind: str, messages: Sequence[Message], read: Callable[[Message], Write[Item]], caller: Caller
) -> list[Write[Item]]:
    if len(messages) > MAX_ITEMS:
        message = f"one publication holds at most {MAX_ITEMS} {kind}s"
        raise InvalidArgument(message, "TOO_LARGE", field=f"{kind}s", limit=MAX_ITEMS)
    writes: list[Write[Item]] = []
    for chunk in chunks(messages):
        writes += map(read, chunk)
        await asyncio.sleep(0)
    for (project_id, name), count in Counter(write.key for write in writes).items():
        require_no_agents_or_prefix(caller)
        caller.require_placed(f"{kind} {name!r}", project_id)
        if count > 1:
            raise InvalidArgument(f"the {kind} {name!r} is given twice", field=f"{kind}s")
    return writes


def _task_write(draft: tasks_pb2.TaskDraft) -> Write[Content]:
    with naming("task", draft.task_id):
        mutation = wire.mutation_from(draft.mutation, "TASK_DEFINITION_INVALID")
        return Write((draft.project_id, draft.task_id), wire.content_from(draft), mutation)


def _trigger_write(write: api.TriggerWrite) -> Write[TriggerDraft]:
    draft = write.trigger
    with naming("trigger", draft.trigger_id):
        mutation = wire.mutation_from(write.mutation, "TRIGGER_INVALID")
        return Write((draft.project_id, draft.trigger_id), wire.trigger_from(draft), mutation)


def _is_edited(head: HeadRow, draft: TriggerDraft) -> bool:
    with suppress(Corrupt):
        return is_redefined(head.verified().draft, draft)
    return True


def _target_of(draft: TriggerDraft, limits: Limits) -> Target:
    sender, target = f"trigger {draft.trigger_id!r}", draft.target
    if isinstance(target, MessageTarget):
        return Target(sender, limits, draft.run_lane, target.agent, target.session)
    return Target(sender, limits, draft.run_lane)


def _published(written: Written) -> tasks_pb2.Published:
    decision = written.decision
    return tasks_pb2.Published(
        project_id=written.key[0],
        id=written.key[1],
        revision=decision.revision,
        revision_ref=str(written.ref or ""),
        outcome=tasks_pb2.PublishOutcome.Value(f"PUBLISH_OUTCOME_{decision.outcome.name}"),
        changed=decision.changed,
    )
