"""Read the first batch of an NNUE's stream."""

import struct
import sys

BATCH_SIZE = 16384
NO_FEATURE = 0xFFFF
BATCH_FRAME = 2
BATCH_HEADER_BYTES = 64


def first_payload() -> bytes:
    """Return its tensors, and read standard input to its end."""
    stream = sys.stdin.buffer
    stream.read(12)
    kind, body = 0, b""
    while kind != BATCH_FRAME:
        kind, length = struct.unpack("<II16x", stream.read(24))
        body = stream.read(length)
    stream.read()
    return body[BATCH_HEADER_BYTES:]
