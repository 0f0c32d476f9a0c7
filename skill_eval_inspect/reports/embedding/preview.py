"""Folds the styles, scripts and images of a page that an agent wrote into the page, so that it needs no request."""

import base64
import mimetypes
import posixpath
import re
from urllib.parse import unquote

from skill_eval_inspect.records.snapshot import FinishedRun

PREVIEW_BYTES = 3 << 20
_DEPTH = 3
_REFERRING = ("text/css", "text/javascript")
_REFERENCE = re.compile(
    r"""(?P<before>\b(?:src|href|poster)\s{0,9}=\s{0,9}["']?|\burl\(\s{0,9}["']?|\b(?:import|from)\s{0,9}["'])"""
    r"""(?P<path>(?<=["'])[^"'<>\n?#:]{1,300}+|[^"'<>\s?#:)]{1,300}+)(?!:)(?:[?#][^"'<>\s)]{0,300})?""",
    re.IGNORECASE,
)


def self_contained(html: str, path: str, run: FinishedRun, room: int) -> str:
    """Turns each reference to a file of the run into a data URL, until the page would take more than `room`."""
    room -= len(html)

    def inlined(text: str, source: str, depth: int) -> str:
        def replaced(reference: re.Match[str]) -> str:
            nonlocal room
            wanted = unquote(reference["path"])
            folder = posixpath.dirname(path if wanted.startswith("/") else source)
            target = posixpath.normpath(posixpath.join(folder, wanted.lstrip("/")))
            kind, file = mimetypes.guess_type(target)[0], run.after.get(target)
            if not (file and kind) or kind == "text/html" or file.size > room or not (content := run.read(target)):
                return reference[0]
            room -= file.size
            if kind in _REFERRING and depth < _DEPTH:
                content = inlined(content.decode(errors="replace"), target, depth + 1).encode()
            return f"{reference['before']}data:{kind};charset=utf-8;base64,{base64.b64encode(content).decode()}"

        return _REFERENCE.sub(replaced, text)

    return inlined(html, path, 0)
