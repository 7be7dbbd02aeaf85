"""Calls that show sessions and runs."""

import json
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any

from laneway.api.queue.v1 import queue_service_pb2 as pb
from laneway.api.queue.v1 import sessions_pb2
from laneway.errors import InvalidArgument, NotFound
from laneway_kit.access import Caller, Role
from laneway_kit.database import Database, Row, Sql
from laneway_kit.paging import Page
from laneway_kit.rpc import rpc
from laneway_queue.api.scope import require_view, with_project_agents
from laneway_queue.rules import limits
from laneway_queue.rules.settings import UNSET, InForce, Settings
from laneway_queue.store import config, lanes, reading
from laneway_queue.store.columns import from_json
from laneway_queue.wire import views
from laneway_queue.wire.config import read_config, write_in_force
from laneway_queue.wire.enums import RUN_STATE
from laneway_queue.wire.submissions import check_session

READERS = (Role.CLIENT, Role.SERVICE, Role.VIEWER)


@dataclass
class Inspecting:
    database: Database

    @rpc(*READERS)
    async def get_session(
        self, request: pb.GetSessionRequest, caller: Caller
    ) -> pb.GetSessionResponse:
        caller = await with_project_agents(self.database, caller)
        key = check_session(request.key, caller)
        async with self.database.transaction(snapshot=True) as sql:
            has_sent = await require_view(sql, key, caller)
            row = await reading.session(sql, key)
            if not (row and (has_sent or await reading.covers_any_work_in(sql, key, caller))):
                raise NotFound(f"there is no session {key!r}", kind="session")
            run = await reading.run(sql, row["run_id"], caller) if row["run_id"] else None
            messages = await reading.preview_unfinished(sql, key, caller)
            reason, until = await why_it_waits(sql, row, run)
            limit = await limit_behind(sql, reason, run)
            settings = from_json(row["governing"], InForce) if row["depth"] else None
            if not settings:
                stored = from_json(row["stored"], Settings) or UNSET
                settings = read_config(await config.load(sql)).resolve(
                    row["channel"], stored=stored
                )
        return pb.GetSessionResponse(
            session=views.session(row),
            run=views.run(run, caller) if run else None,
            messages=[views.message(message, caller) for message in messages],
            settings=write_in_force(settings),
            wait_reason=reason,
            wait_end_time=views.timestamp(until),
            **limit,
        )

    @rpc(*READERS)
    async def list_sessions(
        self, request: pb.ListSessionsRequest, caller: Caller
    ) -> pb.ListSessionsResponse:
        caller = await with_project_agents(self.database, caller)
        prefix, busy_only = request.key_prefix, request.busy_only
        limits.check_text("key_prefix", prefix, limits.SESSION_BYTES)
        page = Page(request.page_size, request.page_token, str, prefix, busy_only)
        async with self.database.connection() as sql:
            found = await reading.sessions(
                sql, caller, prefix, busy_only, page.after or "", page.limit
            )
        rows, token = page.cut(found, lambda row: row["key"])
        return pb.ListSessionsResponse(sessions=map(views.session, rows), next_page_token=token)

    @rpc(*READERS)
    async def get_run(self, request: pb.GetRunRequest, caller: Caller) -> pb.GetRunResponse:
        caller = await with_project_agents(self.database, caller)
        async with self.database.transaction(snapshot=True) as sql:
            run = await find_run(sql, request.id, caller)
            ids = json.loads(run["message_ids"])[: reading.PREVIEW_MESSAGES]
            messages = await reading.preview(sql, run["session"], ids, caller)
        return pb.GetRunResponse(
            run=views.run(run, caller), messages=[views.message(row, caller) for row in messages]
        )

    @rpc(*READERS)
    async def list_runs(self, request: pb.ListRunsRequest, caller: Caller) -> pb.ListRunsResponse:
        caller = await with_project_agents(self.database, caller)
        equal = {
            name: getattr(request, name) for name in ("session", "agent", "lane", "parent_run_id")
        }
        for name, value in equal.items():
            limits.check_text(name, value, limits.LANE_BYTES)
        equal["state"] = RUN_STATE.read(request.state)
        since, retryable = _since(request), request.retryable
        page = Page(request.page_size, request.page_token, str, equal, since, retryable)
        async with self.database.connection() as sql:
            found = await reading.runs(
                sql, caller, equal, page.after, page.limit, since=since, retryable=retryable
            )
        rows, token = page.cut(found, lambda row: row["id"])
        runs = [views.run(row, caller) for row in rows]
        return pb.ListRunsResponse(runs=runs, next_page_token=token)


def _since(request: pb.ListRunsRequest) -> datetime | None:
    try:
        return request.since_time.ToDatetime(UTC) if request.HasField("since_time") else None
    except (ValueError, OverflowError):
        raise InvalidArgument("since_time is not a valid time", field="since_time") from None


async def find_run(sql: Sql, run_id: str, caller: Caller) -> Row:
    limits.check_text("id", run_id, limits.ID_BYTES, required=True)
    if run := await reading.run(sql, run_id, caller):
        return run
    raise NotFound(f"there is no run {run_id!r}", kind="run")


async def why_it_waits(
    sql: Sql, session: Row, run: Row | None
) -> tuple[sessions_pb2.WaitReason.ValueType, datetime | None]:
    if session["run_id"] is None and session["depth"]:
        return sessions_pb2.WAIT_REASON_QUIET_WINDOW, session["wake_at"]
    if run is None or session["held_lane"]:
        waits = session["depth"] > 0
        return (
            sessions_pb2.WAIT_REASON_ACTIVE_RUN if waits else sessions_pb2.WAIT_REASON_UNSPECIFIED,
            None,
        )
    if run["queued_at"] > session["now"]:
        if run["attempts"]:
            return sessions_pb2.WAIT_REASON_RETRY_DELAY, run["queued_at"]
        return sessions_pb2.WAIT_REASON_SENDER_RATE, run["queued_at"]
    lane = await lanes.state(sql, run["lane"])
    if lane.settings.paused:
        return sessions_pb2.WAIT_REASON_LANE_PAUSED, None
    # The cap comes first, since a slot that came free would not help this run.
    if cap := lane.settings.share_cap:
        active = await lanes.active_shares(sql, [run["lane"]])
        if active[run["lane"]][run["share"]] >= cap:
            return sessions_pb2.WAIT_REASON_SHARE_CAP, None
    if lane.free <= 0:
        return sessions_pb2.WAIT_REASON_LANE_FULL, None
    return sessions_pb2.WAIT_REASON_NO_WORKER, None


async def limit_behind(
    sql: Sql, reason: sessions_pb2.WaitReason.ValueType, run: Row | None
) -> dict[str, Any]:
    """The lane's limit that is the reason for a wait, if one is, as a field of the response."""
    if run and reason == sessions_pb2.WAIT_REASON_SHARE_CAP:
        return {"share_cap": (await lanes.state(sql, run["lane"])).settings.share_cap}
    if run and reason == sessions_pb2.WAIT_REASON_SENDER_RATE:
        rate = (await lanes.state(sql, run["lane"])).settings.sender_rate
        return {"sender_rate": rate and rate._asdict()}
    return {}
