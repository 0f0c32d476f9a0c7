"""A page is the part of a run's record that goes into one request to the grader."""

import re
from dataclasses import dataclass, field
from functools import cached_property

from inspect_ai.model import Content, ContentImage, ContentText

from skill_eval_inspect.frozen import fingerprint

MARKUP = 56
"""The characters that a block's opening and closing lines take, apart from its heading."""


@dataclass(frozen=True)
class Block:
    heading: str
    text: str
    step: int | None = None
    """The number of the step that the text comes from."""
    file: str | None = None
    """The path of the file that the text comes from."""

    @property
    def size(self) -> int:
        return MARKUP + len(self.heading) + len(self.text)

    @cached_property
    def comparable(self) -> str:
        return _comparable(f"{self.heading}\n{self.text}")


@dataclass(frozen=True)
class PageImage:
    heading: str
    url: str
    file: str


@dataclass
class Page:
    blocks: list[Block] = field(default_factory=list)
    images: list[PageImage] = field(default_factory=list)

    @property
    def size(self) -> int:
        return sum(block.size for block in self.blocks)

    def content(self) -> list[Content]:
        """The page as part of a message to a model."""
        # The tag is a hash of the blocks, so no block can contain its own closing line.
        tag = f"data-{fingerprint([(block.heading, block.text) for block in self.blocks])}"
        record = "\n\n".join(f"<{tag} {block.heading!r}>\n{block.text}\n</{tag}>" for block in self.blocks)
        content: list[Content] = [ContentText(text=record)]
        for image in self.images:
            content += [ContentText(text=f"<{tag} image {image.heading!r}/>"), ContentImage(image=image.url)]
        return content

    def source_of(self, quote: str) -> Block | None:
        """The block in which the quote starts, or None if the quote is not on the page. "..." may join its parts."""
        parts = [part for part in map(_comparable, re.split(r"\.\.\.|\u2026", quote)) if part]
        if not parts or not all(any(part in block.comparable for block in self.blocks) for part in parts):
            return None
        starting = [block for block in self.blocks if parts[0] in block.comparable]
        # A file is better evidence than the call that wrote it, or than a list that names it.
        return max(starting, key=lambda b: (sum(part in b.comparable for part in parts), bool(b.file), bool(b.step)))


def _comparable(text: str) -> str:
    """Drops what a model changes without meaning to when it copies: spacing, case, quotes and Markdown marks."""
    return re.sub(r"\\[nt]|[\s\\\"'`*_\u2018\u2019\u201c\u201d]+", "", text).lower()
