"""The frames that the host and the forwarder exchange: a kind, a connection's number, a size, and that many bytes."""

import struct
from collections.abc import Iterator
from enum import Enum

CHUNK = 1 << 16
"""The most data in one frame."""
WINDOW = 1 << 20
"""How much a side may send on one connection before the other has taken it. A stalled one then blocks no other."""

_HEADER = struct.Struct(">cLL")


class FrameKind(bytes, Enum):
    READY = b"r"
    """The forwarder is listening."""
    OPEN = b"o"
    """A client has connected. The data is the port."""
    DATA = b"d"
    TAKEN = b"a"
    """The data is how many more bytes have been taken."""
    END = b"e"
    """This side will send no more, but still receives."""
    CLOSE = b"c"
    QUIT = b"q"


def frame(kind: FrameKind, connection: int, data: bytes = b"") -> bytes:
    return _HEADER.pack(kind.value, connection, len(data)) + data


def take_frames(buffer: bytearray) -> Iterator[tuple[FrameKind, int, bytes]]:
    """Removes the whole frames from the buffer. Raises ValueError for bytes that are not a frame."""
    while len(buffer) >= _HEADER.size:
        kind, connection, size = _HEADER.unpack_from(buffer)
        if size > CHUNK:
            raise ValueError(f"A frame of {size:,} bytes is too large.")
        if len(buffer) < (end := _HEADER.size + size):
            return
        data = bytes(buffer[_HEADER.size : end])
        del buffer[:end]
        yield FrameKind(kind), connection, data
