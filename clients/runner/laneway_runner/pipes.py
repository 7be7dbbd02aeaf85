"""Our ends of a child's pipes, on the event loop.

asyncio's pipe transports take several turns of the loop to open and to close. For a short command
that costs more than the command does.
"""

import asyncio
import os
from collections.abc import Callable

_CHUNK_BYTES = 64 * 1024


class InputPipe:
    """Writes as the child reads. What a broken pipe cannot take is dropped."""

    def __init__(self, descriptor: int) -> None:
        os.set_blocking(descriptor, False)
        self._descriptor: int | None = descriptor
        self._loop = asyncio.get_running_loop()
        self._unwritten = bytearray()
        self._closing = False
        self._flushed: asyncio.Event | None = None
        """There only while the pipe is full."""

    @property
    def is_full(self) -> bool:
        return self._flushed is not None

    def write(self, data: bytes) -> None:
        if self._descriptor is not None and not self._closing:
            self._unwritten += data
            self._flush()

    async def drain(self) -> None:
        """Wait until all is written. Raises `BrokenPipeError` if the pipe has closed."""
        if self._flushed:
            await self._flushed.wait()
        if self._descriptor is None:
            raise BrokenPipeError

    def close(self) -> None:
        """Close once all is written."""
        self._closing = True
        self._flush()

    def abort(self) -> None:
        self._unwritten.clear()
        self.close()

    def _flush(self) -> None:
        if self._descriptor is None:
            return
        try:
            while self._unwritten:
                del self._unwritten[: os.write(self._descriptor, self._unwritten)]
        except BlockingIOError:
            if not self._flushed:
                self._flushed = asyncio.Event()
                self._loop.add_writer(self._descriptor, self._flush)
            return
        except OSError:
            self._unwritten.clear()
            self._closing = True
        if self._flushed:
            self._loop.remove_writer(self._descriptor)
            self._flushed.set()
            self._flushed = None
        if self._closing:
            os.close(self._descriptor)
            self._descriptor = None


class OutputPipe(asyncio.ReadTransport):
    """Reads what the child writes, from when `deliver_to` or `as_stream` is called."""

    def __init__(self, descriptor: int) -> None:
        os.set_blocking(descriptor, False)
        self._descriptor = descriptor
        self._loop = asyncio.get_running_loop()
        self._receive: Callable[[bytes], None] = lambda _: None
        self.ended: asyncio.Future[None] = self._loop.create_future()

    def deliver_to(self, receive: Callable[[bytes], None]) -> None:
        """It gets each chunk, and an empty one at the end."""
        self._receive = receive
        self.resume_reading()

    def as_stream(self) -> asyncio.StreamReader:
        stream = asyncio.StreamReader(_CHUNK_BYTES)
        stream.set_transport(self)
        self.deliver_to(lambda chunk: stream.feed_data(chunk) if chunk else stream.feed_eof())
        return stream

    def pause_reading(self) -> None:
        if not self.ended.done():
            self._loop.remove_reader(self._descriptor)

    def resume_reading(self) -> None:
        if not self.ended.done():
            self._loop.add_reader(self._descriptor, self.read_now)

    def read_now(self) -> None:
        """Deliver one chunk, or the end, if either is there."""
        if self.ended.done():
            return
        try:
            chunk = os.read(self._descriptor, _CHUNK_BYTES)
        except BlockingIOError:
            return
        if chunk:
            self._receive(chunk)
        else:
            self.close()

    def close(self) -> None:
        if not self.ended.done():
            self.pause_reading()
            os.close(self._descriptor)
            self.ended.set_result(None)
            self._receive(b"")
