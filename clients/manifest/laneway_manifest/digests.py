"""A digest of each entry as it is deployed, which shows whether anything has changed it since.

A digest covers what a manifest can set, and so not a pause.
"""

import hashlib
from collections.abc import AsyncIterator, Collection, Sequence
from contextlib import suppress
from dataclasses import fields, is_dataclass

import msgspec

from laneway import Client
from laneway.connectors import Connectors
from laneway.errors import NotFound
from laneway.models import Lane
from laneway_manifest.fields import Entry, lanes_of

_States = AsyncIterator[tuple[Entry, object]]
_EMPTY: tuple[object, ...] = (None, "", 0, (), [], {})


async def deployed_digests(client: Client, entries: Collection[Entry]) -> dict[Entry, str]:
    """A digest of each entry as deployed. One that does not exist, or is corrupt, has none."""
    return {
        entry: hashlib.sha256(msgspec.json.encode(_set(state), order="sorted")).hexdigest()
        for read in (_in_queue, _in_compiler, _in_connector)
        async for entry, state in read(client, entries)
        if entry in entries
    }


async def _in_queue(client: Client, entries: Collection[Entry]) -> _States:
    kinds = {entry.kind for entry in entries}
    if "queue" in kinds:
        yield Entry("queue", "settings"), await client.config()
    lanes = {lane.name: lane for lane in await client.lanes()} if "lane" in kinds else {}
    for name in lanes:
        entry = Entry("lane", name)
        yield entry, _lane_state([lanes[each] for each in lanes_of(entry)])
    for agent in await client.agents() if "agent" in kinds else ():
        yield Entry("agent", agent.name), agent


async def _in_compiler(client: Client, entries: Collection[Entry]) -> _States:
    for project in {entry.project for entry in entries if entry.kind == "task"}:
        async for task in client.tasks.list(project=project):
            if not task.error:
                yield Entry("task", task.id, project), _without_switch(task.draft())
    for project in {entry.project for entry in entries if entry.kind == "trigger"}:
        async for trigger in client.triggers.list(project=project):
            if trigger.definition:
                yield Entry("trigger", trigger.id, project), _without_switch(trigger.definition)


async def _in_connector(client: Client, entries: Collection[Entry]) -> _States:
    connectors = Connectors(client.connection)
    if any(entry.kind == "material" for entry in entries):
        async for material in connectors.materials():
            yield Entry("material", material.name, material.project), material
    for entry in entries:
        if entry.kind == "connector":
            with suppress(NotFound):
                yield entry, await connectors.get(entry.name)


def _lane_state(lanes: Sequence[Lane]) -> object:
    """Without limits it is the concurrency alone, as in the digests that are already stored."""
    limits = [(lane.share_cap, lane.sender_rate) for lane in lanes]
    return (lanes[0].concurrency, limits) if any(map(any, limits)) else lanes[0].concurrency


def _without_switch(draft: object) -> object:
    """Pruning itself disables a task or a trigger, and may have to come back to it."""
    return {name: value for name, value in vars(draft).items() if name != "enabled"}


def _set(value: object) -> object:
    """Without the fields that are empty, so that one which a later release adds changes nothing."""
    if is_dataclass(value):
        value = {field.name: getattr(value, field.name) for field in fields(value)}
    if isinstance(value, dict):
        return {key: _set(inner) for key, inner in value.items() if inner not in _EMPTY}
    return [_set(inner) for inner in value] if isinstance(value, list | tuple) else value
