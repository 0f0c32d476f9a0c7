"""Escapes what a model or a skill wrote, so that it is shown as text in HTML, XML and Markdown."""

import re

from skill_eval_inspect.text.shortening import shorten

# Control characters, lone surrogates and the non-characters are illegal in XML; the overrides reorder what follows.
_UNPRINTABLE = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")
_MARKUP = re.compile(r"[\\`*\[\]|~$#]|(?<![^\W_])_|_(?![^\W_])|^[-+=]")
_NUMBERED = re.compile(r"^\d+(?=[.)](?: |$))")
_ENTITIES = str.maketrans({"&": "&amp;", "<": "&lt;", ">": "&gt;"})
# GitHub finds mentions, issue numbers and addresses after unescaping, so only an invisible character stops it.
_LINKABLE = re.compile(r"(?<![A-Za-z0-9])@(?=\w)|#(?=\d)|:(?=//)|\bwww(?=\.)|\bGH-(?=\d)", re.IGNORECASE)


def displayable(text: str) -> str:
    """Replaces the characters that a page or an XML file cannot hold. Line breaks and tabs stay."""
    return _UNPRINTABLE.sub("\ufffd", text)


def markdown_text(text: str, most: int = 120) -> str:
    """One line that is safe in a table cell or a list item."""
    line = _LINKABLE.sub("\\g<0>\u2060", shorten(displayable(" ".join(text.split())), most))
    return _NUMBERED.sub(r"\g<0>\\", _MARKUP.sub(r"\\\g<0>", line)).translate(_ENTITIES)
