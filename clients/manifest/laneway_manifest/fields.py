"""What the sections of `laneway.yaml` are written with."""

from abc import abstractmethod
from collections.abc import Collection
from dataclasses import dataclass
from datetime import timedelta
from difflib import get_close_matches
from pathlib import Path
from typing import Annotated, Literal, NamedTuple, TypeAlias

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    ValidationInfo,
    model_validator,
)

from laneway import Connection
from laneway._shared.durations import parse_duration
from laneway_manifest.spelling import as_meant


def local_path(folder: Path, path: str | Path) -> Path:
    try:
        return Path(folder, Path(path).expanduser())
    except RuntimeError:
        raise ValueError(f"cannot find the home folder of {Path(path).parts[0]}") from None


def _in_manifest_folder(path: Path, info: ValidationInfo) -> Path:
    assert info.context is not None
    return local_path(info.context["folder"], path)


Duration = Annotated[timedelta, BeforeValidator(lambda value: parse_duration(str(value), "it"))]
LocalPath = Annotated[Path, AfterValidator(_in_manifest_folder)]
"""Absolute once read. A relative path starts at the manifest's folder."""


def unknown_key(key: object, allowed: list[str]) -> str:
    guess = "".join(f"did you mean {near!r}? " for near in get_close_matches(str(key), allowed, 1))
    return f"unknown key {key!r}; {guess}allowed here: {', '.join(allowed)}"


class Model(BaseModel):
    """A mapping with closed keys. A key with nothing after it counts as absent."""

    model_config = ConfigDict(extra="forbid", frozen=True, coerce_numbers_to_str=True)

    @classmethod
    def allowed_keys(cls) -> list[str]:
        return [spec.alias or name for name, spec in cls.model_fields.items()]

    @model_validator(mode="before")
    @classmethod
    def _close_keys(cls, given: object) -> object:
        if not isinstance(given, dict):
            return {} if given is None else given
        allowed = cls.allowed_keys()
        if cls.model_config.get("extra") == "forbid":
            for key in given:
                if key not in allowed:
                    raise ValueError(unknown_key(key, allowed))
        kinds = {spec.alias or name: spec.annotation for name, spec in cls.model_fields.items()}
        present = {key: value for key, value in given.items() if value is not None}
        return {key: as_meant(value, kinds.get(key)) for key, value in present.items()}


class Entry(NamedTuple):
    """One thing that a manifest can name."""

    kind: str
    name: str
    project: str = ""


CRON_LANES = ("cron", "cron-nested")
"""They have one concurrency, so they are one entry, named `cron`."""


def lanes_of(entry: Entry) -> tuple[str, ...]:
    if entry.kind != "lane":
        return ()
    return CRON_LANES if entry.name == "cron" else (entry.name,)


Needs: TypeAlias = dict[Entry, set[Entry]]
"""Entries, each with those that it relies on."""


@dataclass(frozen=True)
class Change:
    """What applying does to one object."""

    kind: str
    """Singular, such as `task` or `lane`."""
    name: str
    action: Literal["create", "update", "unchanged", "remove", "keep", "leave"]
    """`keep`: it was to be pruned, and cannot go yet. `leave`: it is no longer the file's."""
    detail: str = ""
    """For people, such as `concurrency: 4 -> 8`. Never a secret."""


@dataclass(frozen=True)
class Target:
    """The deployment that a section is applied to, and what the section may assume."""

    connection: Connection
    folder: Path
    """The manifest's folder."""
    dry_run: bool
    named: Collection[Entry] = ()
    """All that the file names. In a dry run, these may not exist yet."""
    leaving: Collection[Entry] = ()
    """What is to be pruned afterwards."""


class Section(Model):
    """Some top-level keys of the manifest, all of which one service looks after."""

    @abstractmethod
    def entries(self) -> Needs:
        """All that the section names."""

    def connector_projects(self) -> list[tuple[str, str]]:
        """The name and the project of each connector that it defines."""
        return []

    @abstractmethod
    async def apply(self, target: Target) -> list[Change]:
        """Make the service match, and report on each object. A dry run checks and only reports."""
