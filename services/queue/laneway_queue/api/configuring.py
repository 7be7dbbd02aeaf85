"""Calls that read and change lanes, settings and agents."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from laneway.api.common.v1.common_pb2 import (
    CHANGE_ACTION_CREATED,
    CHANGE_ACTION_REMOVED,
    CHANGE_ACTION_UPDATED,
    Change,
)
from laneway.api.queue.v1 import queue_service_pb2 as pb
from laneway.api.queue.v1 import settings_pb2
from laneway.errors import InvalidArgument
from laneway_kit.access import Caller, Role
from laneway_kit.database import Database, Sql
from laneway_kit.paging import Page
from laneway_kit.rpc import rpc
from laneway_kit.wakeups import Wakeups
from laneway_queue import topics
from laneway_queue.api.inspecting import READERS
from laneway_queue.api.scope import with_project_agents
from laneway_queue.rules import limits
from laneway_queue.rules.lanes import BUILT_IN_LANES, LaneSettings
from laneway_queue.store import config, lanes, manifests, rates, reading, waitlist
from laneway_queue.wire.config import read_config
from laneway_queue.wire.differences import describe_differences
from laneway_queue.wire.lanes import (
    Edits,
    describe_change,
    read_applied,
    read_name,
    read_reset,
    read_update,
    write_lane,
)

_MANIFEST_ENTRIES = 100_000


@dataclass
class Configuring:
    database: Database
    wakeups: Wakeups

    @rpc(*Role)
    async def list_lanes(
        self, request: pb.ListLanesRequest, caller: Caller
    ) -> pb.ListLanesResponse:
        caller = await with_project_agents(self.database, caller)
        page = Page(request.page_size, request.page_token, str)
        first = "" if page.after is None else page.after + "\x01"
        async with self.database.connection() as sql:
            among = await reading.covered_lanes(sql, caller, first, page.limit)
            rows, token = page.cut(
                await lanes.describe(sql, first, page.limit, among), lambda r: r["name"]
            )
        return pb.ListLanesResponse(lanes=map(write_lane, rows), next_page_token=token)

    @rpc()
    async def update_lane(
        self, request: pb.UpdateLaneRequest, caller: Caller
    ) -> pb.UpdateLaneResponse:
        caller.require_no_limits("changing a lane")
        name, edits = read_name(request.name), read_update(request)
        async with self.database.transaction() as sql:
            await _save_lanes(sql, await _edit_lanes(sql, edits))
        self.wakeups.announce(topics.ADMISSION, topics.RATES)
        async with self.database.connection() as sql:
            (row,) = await lanes.describe(sql, name, 1)
        return pb.UpdateLaneResponse(lane=write_lane(row))

    @rpc(*READERS)
    async def get_config(self, _: pb.GetConfigRequest, caller: Caller) -> pb.GetConfigResponse:
        caller = await with_project_agents(self.database, caller)
        async with self.database.connection() as sql:
            stored = await config.load(sql)
        agents = [agent for agent in stored.agents if caller.covers_agent(agent.name)]
        return pb.GetConfigResponse(config=stored.config, agents=agents)

    @rpc()
    async def apply_config(
        self, request: pb.ApplyConfigRequest, caller: Caller
    ) -> pb.ApplyConfigResponse:
        caller.require_no_limits("changing agents, lanes or the queue's settings")
        for field in ("lanes", "lane_limits", "agents", "reset_lanes", "remove_agents"):
            limits.check_count(field, len(getattr(request, field)))
        if len({agent.name for agent in request.agents}) < len(request.agents):
            raise InvalidArgument("an agent is named twice", field="agents")
        edits = read_applied(request)
        async with self.database.transaction() as sql:
            stored = await config.load(sql, for_update=True)
            wanted = _merged(stored, request)
            read_config(wanted)
            changes = _changes(stored, wanted)
            edited = await _edit_lanes(sql, edits)
            changes += [
                _updated("lane", name, describe_change(before, after))
                for name, (before, after) in sorted(edited.items())
                if before != after
            ]
            if changes and not request.dry_run:
                await config.save(sql, wanted)
                await _save_lanes(sql, edited)
            if request.reset_lanes and not request.dry_run:
                reset = read_reset(request.reset_lanes).keys() - BUILT_IN_LANES
                await lanes.delete(sql, [n for n in reset if edited[n][1] == LaneSettings()])
        self.wakeups.announce(topics.ADMISSION, topics.RATES)
        return pb.ApplyConfigResponse(changes=changes)

    @rpc()
    async def record_manifest(
        self, request: pb.RecordManifestRequest, caller: Caller
    ) -> pb.RecordManifestResponse:
        # The record decides what a later prune removes, perhaps with a stronger token than this
        # one. So a limited token must not be able to write it.
        caller.require_no_limits("the record of what a file has applied")
        limits.check_text("manifest", request.manifest, limits.KIB, required=True)
        named, pruned = _entries("entries", request.entries), _entries("pruned", request.pruned)
        async with self.database.transaction() as sql:
            if not request.dry_run:
                await config.load(sql, for_update=True)
                await manifests.release(sql, request.manifest, pruned)
                await manifests.claim(sql, request.manifest, named)
            found = await manifests.leftovers(
                sql, request.manifest, named | pruned, _MANIFEST_ENTRIES
            )
        return pb.RecordManifestResponse(
            leftovers=[
                pb.Leftover(
                    entry=pb.ManifestEntry(**entry._asdict(), digest=digest), unfinished=count
                )
                for entry, digest, count in found
            ]
        )


def _entries(field: str, given: Sequence[pb.ManifestEntry]) -> dict[manifests.Entry, str]:
    """Each with its digest."""
    limits.check_count(field, len(given), _MANIFEST_ENTRIES)
    for entry in given:
        limits.check_text(f"{field}.kind", entry.kind, limits.NAME_BYTES, required=True)
        limits.check_text(f"{field}.name", entry.name, limits.KIB, required=True)
        limits.check_text(f"{field}.project", entry.project, limits.KIB)
        limits.check_text(f"{field}.digest", entry.digest, limits.KIB)
    return {manifests.Entry(entry.kind, entry.name, entry.project): entry.digest for entry in given}


async def _edit_lanes(sql: Sql, edits: Edits) -> dict[str, tuple[LaneSettings, LaneSettings]]:
    """Lock the lanes. Returns the settings of each as they are, and as they would be."""
    await lanes.lock(sql, edits)
    return {
        name: (lane.settings, lane.settings._replace(**edits[name]))
        for name, lane in (await lanes.states(sql, edits)).items()
    }


async def _save_lanes(sql: Sql, edited: Mapping[str, tuple[LaneSettings, LaneSettings]]) -> None:
    for name, (before, after) in edited.items():
        await lanes.save(sql, name, after)
        if before.sender_rate != after.sender_rate:
            await rates.follow_change(sql, name, after.sender_rate)
    await waitlist.refresh_lanes(sql, edited)


def _merged(stored: pb.GetConfigResponse, request: pb.ApplyConfigRequest) -> pb.GetConfigResponse:
    removed = set(request.remove_agents)
    staying = [agent for agent in stored.agents if agent.name not in removed]
    agents = {agent.name: agent for agent in (*staying, *request.agents)}
    return pb.GetConfigResponse(
        config=request.config if request.HasField("config") else stored.config,
        agents=[agents[name] for name in sorted(agents)],
    )


def _changes(stored: pb.GetConfigResponse, wanted: pb.GetConfigResponse) -> list[Change]:
    changes = []
    if detail := describe_differences(stored.config, wanted.config):
        changes.append(_updated("queue", "settings", detail))
    known = {agent.name: agent for agent in stored.agents}
    for agent in wanted.agents:
        before = known.get(agent.name, settings_pb2.Agent(name=agent.name))
        detail = describe_differences(before, agent)
        if agent.name not in known:
            changes.append(
                Change(kind="agent", name=agent.name, action=CHANGE_ACTION_CREATED, detail=detail)
            )
        elif detail:
            changes.append(_updated("agent", agent.name, detail))
    gone = sorted(known.keys() - {agent.name for agent in wanted.agents})
    return changes + [
        Change(kind="agent", name=name, action=CHANGE_ACTION_REMOVED) for name in gone
    ]


def _updated(kind: str, name: str, detail: str) -> Change:
    return Change(kind=kind, name=name, action=CHANGE_ACTION_UPDATED, detail=detail)
