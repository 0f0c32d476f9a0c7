"""Finds copies of a suite by their content, whatever they are called and wherever they lie."""

import os
import re
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from skill_eval_inspect.reading import bounds
from skill_eval_inspect.suite.cases import Case
from skill_eval_inspect.suite.dialects import names as dialects

_CHECKED_TEXTS = ("text", "value", "pattern", "expected", "run", "path")
_ANSWER_KEYS = {*dialects.ASSERTIONS, *dialects.NEGATIVE_ASSERTIONS, *dialects.REQUIRED_TEXTS, *dialects.EXPECTED}
_ESCAPE = re.compile(r"\\+(?:u([0-9a-fA-F]{4})|x([0-9a-fA-F]{2})|U[0-9a-fA-F]{8}|[a-z])")
_TELLING_LENGTH = 20
"""Less text than this, such as "done", can be in any file by chance."""


class _CaseWords(NamedTuple):
    prompt: str
    assertions: list[list[str]]
    """For each assertion, the texts that it could be recognised by."""
    sentences: list[str]
    """The assertions' own wording. A check's file name or expected text may well be in the skill's guidance too."""


class Backups:
    def __init__(self, cases: Iterable[Case]) -> None:
        self._by_longest_words: dict[frozenset[bytes], list[_CaseWords]] = {}
        for case in cases:
            if case.assertions and (prompt := _words(case.prompt)).strip():
                texts = [[getattr(assertion, key, None) for key in _CHECKED_TEXTS] for assertion in case.assertions]
                words = [[_words(text) for text in each if isinstance(text, str)] for each in texts]
                sentences = [_words(assertion.text) for assertion in case.assertions if assertion.text]
                longest = sorted(re.findall(b"[A-Za-z]+", prompt.encode()), key=len)[-3:]
                self._by_longest_words.setdefault(frozenset(longest), []).append(_CaseWords(prompt, words, sentences))

    def holds_answers(self, path: str) -> bool:
        """Whether a file has a case's prompt together with at least half of that case's assertions."""
        content = _text_content(path) if self._by_longest_words else b""
        # Most files are ruled out by a few words of each prompt, without being decoded.
        groups = (cases for words, cases in self._by_longest_words.items() if all(word in content for word in words))
        suspects = [case for cases in groups for case in cases]
        if not content or not suspects:
            return False
        text = _words(content.decode(errors="replace"))
        return any(_is_in(case, text) for case in suspects if case.prompt in text)


def _is_in(case: _CaseWords, text: str) -> bool:
    text = text.replace(case.prompt, " ")
    matches = ([words for words in texts if words.strip() and words in text] for texts in case.assertions)
    found = [max(each, key=len) for each in matches if each]
    if 2 * len(found) < len(case.assertions):
        return False
    quoted_length = sum(len(sentence) for sentence in case.sentences if sentence in text)
    return quoted_length >= _TELLING_LENGTH or any(_words(key) in text for key in _ANSWER_KEYS)


def _words(text: str) -> str:
    """The words alone, so that JSON, YAML and Markdown spellings of one text compare equal."""
    return " ".join(["", *re.findall(r"[^\W_]+", _unescaped(text)), ""])


def _unescaped(text: str) -> str:
    """Reads JSON's and YAML's escapes. An emoji or a line break is no part of a word, so it becomes a space."""
    return _ESCAPE.sub(lambda match: chr(int(code, 16)) if (code := match[1] or match[2]) else " ", text)


def _text_content(path: str) -> bytes:
    """Nothing for a binary file, or for one that is larger than a suite can be."""
    if not os.path.isfile(path) or not os.access(path, os.R_OK):  # noqa: PTH113
        return b""
    with Path(path).open("rb") as file:
        start = file.read(8192)
        if b"\0" in start or os.fstat(file.fileno()).st_size > bounds.DOCUMENT_BYTES:
            return b""
        return start + file.read()
