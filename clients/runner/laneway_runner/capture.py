"""One output stream of a command, as masked text of bounded size."""

import codecs
from collections.abc import Callable, Iterable

from laneway_runner.masking import Masker


class Capture:
    """Passes text on as it comes, and keeps the last `keep` bytes of it."""

    def __init__(self, secrets: Iterable[bytes], keep: int, on_text: Callable[[str], None]) -> None:
        self.omitted = 0
        """How many bytes came before those that are kept."""
        self._masker = Masker(secrets)
        self._decoder = codecs.getincrementaldecoder("utf-8")("replace")
        self._keep = keep
        self._kept = bytearray()
        self._on_text = on_text

    def receive(self, chunk: bytes) -> None:
        """An empty chunk is the end of the stream."""
        self.add(chunk, final=not chunk)

    @property
    def text(self) -> str:
        """What is kept, less the final line break and any character that the cut went through."""
        text = self._kept.decode(errors="ignore")
        return text.removesuffix("\r\n") if text.endswith("\r\n") else text.removesuffix("\n")

    def add(self, chunk: bytes, *, final: bool = False) -> None:
        # Masking comes first, as a cut or a replaced byte would leave a secret unrecognisable.
        text = self._decoder.decode(self._masker.feed(chunk, final=final), final)
        text = text.replace("\0", "\N{REPLACEMENT CHARACTER}")  # PostgreSQL cannot store NUL
        self._kept += text.encode()
        excess = max(0, len(self._kept) - self._keep)
        del self._kept[:excess]
        self.omitted += excess
        if text:
            self._on_text(text)
