"""Finds the queue settings in an OpenClaw configuration. It reads no file and calls no service.

A configuration holds secrets, so what is left out is reported by its key and never its value.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from datetime import timedelta
from typing import Any

from laneway._shared.durations import format_duration
from laneway.api.queue.v1 import settings_pb2
from laneway.errors import InvalidArgument
from laneway.models import Drop, Mode
from laneway_cli.openclaw.earlier_names import EARLIER_MODES, MOVES, with_present_names
from laneway_manifest.queue import LONGEST_WARN_AFTER, SHORTEST_WARN_AFTER, QueueSection

_LONGEST_MS = timedelta(days=36_500) // timedelta(milliseconds=1)
_Path = tuple[str, ...]


@dataclass(frozen=True)
class Imported:
    """What an OpenClaw configuration gives, and what was left out of it."""

    sections: dict[str, Any]
    """The `queue` and `lanes` of a laneway.yaml."""
    config: settings_pb2.Config
    lanes: dict[str, int]
    left_out: list[str]
    """The keys that are not queue settings."""
    warnings: list[str]


class _Ignored(Exception):
    """A value that OpenClaw accepts, and then replaces with its default."""


def _integer(value: object, least: int, most: int = 2**53 - 1) -> int:
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    if isinstance(value, bool) or not isinstance(value, int) or not least <= value <= most:
        raise ValueError(f"must be a whole number from {least:,} to {most:,}")
    return value


def _word(words: type[Mode | Drop]) -> Callable[[object], str]:
    def check(value: object) -> str:
        if value not in list(words):
            raise ValueError(f"must be one of {', '.join(words)}")
        return str(value)

    return check


def _debounce(value: object) -> str:
    return format_duration(timedelta(milliseconds=_integer(value, 0, _LONGEST_MS)))


def _timeout(value: object) -> str:
    return _debounce(_integer(value, 1, _LONGEST_MS // 1000) * 1000)


def _at_least(least: int, value: object) -> int:
    if isinstance(value, int | float) and not isinstance(value, bool) and value < least:
        raise _Ignored(f"is below {least:,}")
    return _integer(value, least)


def _warn_after(value: object) -> str:
    millisecond = timedelta(milliseconds=1)
    if _at_least(SHORTEST_WARN_AFTER // millisecond, value) > LONGEST_WARN_AFTER // millisecond:
        raise _Ignored("is longer than a day")
    return _debounce(value)


def _switch(value: object) -> bool:
    if not isinstance(value, bool):
        raise ValueError("must be true or false")
    return value


def _concurrency(value: object) -> dict[str, int]:
    return {"concurrency": _integer(value, 1, 1_000_000)}


# OpenClaw's key, ours, and how the value carries over. A * stands for a channel's name.
_KEYS: dict[str, tuple[str, Callable[[object], object]]] = {
    "messages.queue.mode": ("queue.mode", _word(Mode)),
    "messages.queue.debounceMs": ("queue.debounce", _debounce),
    "messages.queue.cap": ("queue.cap", lambda value: _at_least(1, value)),
    "messages.queue.drop": ("queue.drop", _word(Drop)),
    "messages.queue.byChannel.*": ("queue.mode_by_channel.*", _word(Mode)),
    "messages.queue.debounceMsByChannel.*": ("queue.debounce_by_channel.*", _debounce),
    "agents.defaults.timeoutSeconds": ("queue.run_timeout", _timeout),
    "agents.defaults.maxConcurrent": ("lanes.main", _concurrency),
    "agents.defaults.subagents.maxConcurrent": ("lanes.subagent", _concurrency),
    "cron.maxConcurrentRuns": ("lanes.cron", _concurrency),
    "diagnostics.enabled": ("queue.diagnostics", _switch),
    "diagnostics.stuckSessionWarnMs": ("queue.warn_after", _warn_after),
    "diagnostics.stuckSessionAbortMs": (
        "queue.stall_after",
        lambda value: _debounce(_at_least(1, value)),
    ),
}
_RULES = {tuple(key.split(".")): rule for key, rule in _KEYS.items()}
_FOLDERS = {path[:length] for path in _RULES for length in range(len(path))}
_QUEUE = ("messages", "queue")


def parse(document: object) -> Imported:
    """`document` is the parsed JSON5. Every mistake in it is reported in one error."""
    sections: dict[str, Any] = {}
    left_out, mistakes = [], []
    document, warnings = with_present_names(document)
    for path, value in _leaves((), document):
        key = ".".join(path)
        if _is_mode(path) and isinstance(value, str) and value in EARLIER_MODES:
            warnings.append(
                f"{key}: {value} is an earlier mode, and is read as {EARLIER_MODES[value]}"
            )
            value = EARLIER_MODES[value]
        try:
            if not _carry_over(path, value, sections):
                left_out.append(key)
        except _Ignored as reason:
            warnings.append(f"{key} {reason}, so it is left out")
        except ValueError as mistake:
            mistakes.append(f"{key or 'the file'} {mistake}")
    if mistakes:
        raise InvalidArgument("\n".join(mistakes))
    checked = QueueSection.model_validate(sections)
    return Imported(
        sections={key: sections[key] for key in ("queue", "lanes") if key in sections},
        config=checked.queue.config().to_proto() if checked.queue else settings_pb2.Config(),
        lanes={name: lane.concurrency for name, lane in checked.lanes.items() if lane.concurrency},
        left_out=left_out,
        warnings=warnings,
    )


def may_hold_settings(path: _Path) -> bool:
    """Whether a queue setting is at or below this key, by its present name or an earlier one."""
    for old, new, _ in MOVES:
        if path == old[: len(path)]:
            return True
        if path[: len(old)] == old:
            path = (*new, *path[len(old) :])
    return path in _FOLDERS or path in _RULES or (*path[:-1], "*") in _RULES


def _is_mode(path: _Path) -> bool:
    return path[:3] in ((*_QUEUE, "mode"), (*_QUEUE, "byChannel"))


def _leaves(path: _Path, value: object) -> Iterator[tuple[_Path, object]]:
    if path in _FOLDERS and isinstance(value, dict):
        for key, inner in value.items():
            yield from _leaves((*path, key), inner)
    else:
        yield path, value


def _carry_over(path: _Path, value: object, sections: dict[str, Any]) -> bool:
    if path in _FOLDERS:
        raise ValueError("must be an object")
    rule = _RULES.get(path) or _RULES.get((*path[:-1], "*"))
    if not rule:
        if path[:-1] == _QUEUE:
            allowed = ", ".join(known[2] for known in _RULES if known[:2] == _QUEUE)
            raise ValueError(f"is not a setting; these are: {allowed}")
        return False
    ours, convert = rule
    converted = convert(value)
    *folders, name = ours.split(".")
    for folder in folders:
        sections = sections.setdefault(folder, {})
    sections[path[-1].strip().lower() if name == "*" else name] = converted
    return True
