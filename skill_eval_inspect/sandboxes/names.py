r"""File names as text. A name is any bytes, but JSON and models need Unicode.

A byte that is not part of UTF-8 is written as `\xe9`. A real backslash that could be mistaken for the start of such
an escape is written as `\x5c`, so two names never get the same text.
"""

import re

_CODE = rb"x(5c|[89a-f][0-9a-f])"


def readable_name(raw: bytes) -> str:
    return re.sub(rb"\\(?=" + _CODE + rb")", rb"\\x5c", raw).decode(errors="backslashreplace")


def raw_name(readable: str) -> bytes:
    """The reverse of `readable_name`. It also takes a name as Python's `os` functions return it."""
    encoded = readable.encode(errors="surrogateescape")
    return re.sub(rb"\\" + _CODE, lambda escape: bytes([int(escape[1], 16)]), encoded)
