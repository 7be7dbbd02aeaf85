"""A lane's settings, as they are asked for and as they are shown."""

from collections.abc import Iterable, Mapping
from datetime import timedelta
from typing import Any

from laneway._shared.durations import format_duration
from laneway.api.queue.v1 import queue_service_pb2 as pb
from laneway.api.queue.v1 import settings_pb2
from laneway.errors import InvalidArgument
from laneway_kit.database import Row
from laneway_queue.rules import limits
from laneway_queue.rules.lanes import (
    BUILT_IN_LANES,
    DEFAULT_CONCURRENCY,
    LaneSettings,
    lane_for,
    sized_together,
)
from laneway_queue.rules.model import Rate
from laneway_queue.store.lanes import settings_in
from laneway_queue.wire.config import clamp_duration

Edits = dict[str, dict[str, Any]]
"""By lane, the fields of its `LaneSettings` that are to change."""


def read_name(given: str) -> str:
    limits.check_text("lane", given, limits.LANE_BYTES)
    return lane_for(given)


def read_update(request: pb.UpdateLaneRequest) -> Edits:
    name = read_name(request.name)
    edits = _sizes({name: request.concurrency}) if request.HasField("concurrency") else {name: {}}
    if request.HasField("paused"):
        edits[name]["paused"] = request.paused
    if request.HasField("share_cap"):
        edits[name]["share_cap"] = _read_cap(request.share_cap)
    if request.HasField("sender_rate"):
        edits[name]["sender_rate"] = _read_rate(request.sender_rate)
    return edits


def read_applied(request: pb.ApplyConfigRequest) -> Edits:
    edits = read_reset(request.reset_lanes)
    for name, edit in _sizes(request.lanes).items():
        edits.setdefault(name, {}).update(edit)
    for given, wanted in request.lane_limits.items():
        edit = edits.setdefault(read_name(given), {})
        edit["share_cap"] = _read_cap(wanted.share_cap)
        edit["sender_rate"] = _read_rate(wanted.sender_rate)
    return edits


def read_reset(given: Iterable[str]) -> Edits:
    names = [read_name(each) for each in given]
    edits = _sizes({name: BUILT_IN_LANES.get(name, DEFAULT_CONCURRENCY) for name in names})
    for name in names:
        edits[name].update(share_cap=None, sender_rate=None)
    return edits


def write_lane(row: Row) -> settings_pb2.Lane:
    concurrency, paused, share_cap, rate = settings_in(row)
    return settings_pb2.Lane(
        name=row["name"],
        concurrency=concurrency,
        paused=paused,
        active=row["active"],
        waiting=row["waiting"],
        share_cap=share_cap or 0,
        sender_rate=settings_pb2.Rate(**rate._asdict()) if rate else None,
    )


def describe_change(before: LaneSettings, after: LaneSettings) -> str:
    changed = zip(LaneSettings._fields, before, after, strict=True)
    return ", ".join(
        f"{name} {_shown(old)} -> {_shown(new)}" for name, old, new in changed if old != new
    )


def _shown(value: object) -> str:
    if isinstance(value, Rate):
        return f"{value.runs}/{format_duration(value.period)}"
    return "none" if value is None else str(value)


def _sizes(given: Mapping[str, int]) -> Edits:
    sizes: dict[str, int] = {}
    for name, concurrency in given.items():
        together = sized_together(read_name(name))
        limits.check_range("concurrency", concurrency, 1, limits.CONCURRENCY)
        if any(sizes.setdefault(lane, concurrency) != concurrency for lane in together):
            raise InvalidArgument(f"{' and '.join(together)} can have only one concurrency")
    return {name: {"concurrency": concurrency} for name, concurrency in sizes.items()}


def _read_cap(given: int) -> int | None:
    limits.check_range("share_cap", given, 0, limits.CONCURRENCY)
    return given or None


def _read_rate(given: settings_pb2.Rate) -> Rate | None:
    limits.check_range("sender_rate.runs", given.runs, 0, limits.RATE_RUNS)
    if not given.runs:
        return None
    period = clamp_duration(given.period, 2 * limits.RATE_PERIOD)
    if not timedelta(seconds=1) <= period <= limits.RATE_PERIOD:
        message = f"a sender_rate's period must be from 1 second to {limits.RATE_PERIOD.days} days"
        raise InvalidArgument(message, field="sender_rate.period")
    return Rate(given.runs, period)
