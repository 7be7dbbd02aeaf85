"""The file provider. It is imported when it is first used, as the CLI needs only its helpers."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from laneway_connector.providers.file.provider import FileProvider

__all__ = ["FileProvider"]


def __getattr__(name: str) -> object:
    if name not in __all__:
        raise AttributeError(name)
    return getattr(import_module(f"{__name__}.provider"), name)
