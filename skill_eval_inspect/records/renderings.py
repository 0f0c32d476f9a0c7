"""What a page or a document looks like, as pictures in the store."""

from skill_eval_inspect.frozen import Frozen


class Picture(Frozen):
    label: str
    """Which part of the file it shows, such as "page 2" or "phone, 375 px wide"."""
    digest: str
    """Of a PNG in the store, at most 2,000 px a side."""


class Rendering(Frozen):
    pictures: tuple[Picture, ...] = ()
    console_errors: tuple[str, ...] = ()
    """What a page's scripts threw or logged as errors, and what it failed to load."""
    notes: tuple[str, ...] = ()
    """Facts that the pictures do not show, such as a page's overflow or the pages that were left out."""
    recalculated: str | None = None
    """The digest of a workbook's copy in which every formula has its computed value."""
    problem: str | None = None
    """Why there are no pictures."""
