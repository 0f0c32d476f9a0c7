"""A model's Markdown as HTML that runs nothing and loads nothing."""

from collections.abc import Sequence
from functools import cache

from markdown_it import MarkdownIt
from markdown_it.common.utils import escapeHtml
from markdown_it.renderer import RendererHTML
from markdown_it.token import Token
from markdown_it.utils import EnvType, OptionsDict

_ADDRESS = 300
"""A reference link repeats its address at each use, so a long one could multiply the page's size."""


def rendered(markdown: str) -> str:
    return str(_parser().render(markdown))


@cache
def _parser() -> MarkdownIt:
    parser = MarkdownIt("commonmark", {"html": False}).enable(["table", "strikethrough"])
    parser.add_render_rule("image", _image)
    parser.add_render_rule("link_open", _link)
    for rule in ("heading_open", "heading_close"):
        parser.add_render_rule(rule, _heading)
    return parser


def _image(_: RendererHTML, tokens: Sequence[Token], at: int, options: OptionsDict, env: EnvType) -> str:
    label = f"{tokens[at].content} ({str(tokens[at].attrs['src'])[:_ADDRESS]})"
    return f'<span class="quiet">[image: {escapeHtml(label.strip())}]</span>'


def _link(_: RendererHTML, tokens: Sequence[Token], at: int, options: OptionsDict, env: EnvType) -> str:
    whole = str(tokens[at].attrs["href"])
    address = escapeHtml(whole[:_ADDRESS])
    if len(whole) > _ADDRESS or not address.lower().startswith(("https://", "http://")):
        return f'<a title="{address}">'
    return f'<a href="{address}" title="{address}" target="_blank" rel="noopener noreferrer">'


def _heading(_: RendererHTML, tokens: Sequence[Token], at: int, options: OptionsDict, env: EnvType) -> str:
    """Below the page's own headings, so that an answer cannot pose as a section of the report."""
    level = min(int(tokens[at].tag[1]) + 3, 6)
    return f"<h{level}>" if tokens[at].nesting > 0 else f"</h{level}>\n"
