"""Keeps what a model or a skill wrote as text, wherever it is shown."""

import re

# Control characters, lone surrogates and the non-characters are illegal in XML; the overrides reorder what follows.
_UNPRINTABLE = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")
_MARKUP = re.compile(r"[\\`*\[\]|~$#]|(?<![^\W_])_|_(?![^\W_])|^[-+=]")
_NUMBERED = re.compile(r"^\d+(?=[.)](?: |$))")
_ENTITIES = str.maketrans({"&": "&amp;", "<": "&lt;", ">": "&gt;"})
# GitHub finds mentions, issue numbers and addresses after unescaping, so only an invisible character stops it.
_LINKABLE = re.compile(r"(?<![A-Za-z0-9])@(?=\w)|#(?=\d)|:(?=//)|\bwww(?=\.)|\bGH-(?=\d)", re.IGNORECASE)


def printable(text: str) -> str:
    return _UNPRINTABLE.sub("\ufffd", text)


def clipped(text: str, most: int) -> str:
    return text if len(text) <= most else text[: most - 1] + "…"


def markdown_text(text: str, most: int = 120) -> str:
    """One line that is safe in a table cell or a list item."""
    line = _LINKABLE.sub("\\g<0>\u2060", clipped(printable(" ".join(text.split())), most))
    return _NUMBERED.sub(r"\g<0>\\", _MARKUP.sub(r"\\\g<0>", line)).translate(_ENTITIES)
