"""Fills a template into one self-contained page."""

import base64
import hashlib
import json
import re
from functools import cache
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup, escape

from skill_eval_inspect.reports import figures, wording
from skill_eval_inspect.reports.text import clipped, printable

_HERE = Path(__file__).parent


def render(template: str, assets: tuple[str, ...], **values: object) -> str:
    """The page's policy lets it load nothing, and run no script but the `assets`."""
    styles, script = (
        "\n".join((_HERE / "assets" / name).read_text("utf-8") for name in assets if name.endswith(suffix))
        for suffix in (".css", ".js")
    )
    digest = base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
    page = _environment().get_template(template)
    return printable(page.render(values, styles=Markup(styles), script=Markup(script), script_digest=Markup(digest)))


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=FileSystemLoader(_HERE / "templates"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.globals.update(wording=wording, figures=figures)
    environment.filters.update(
        percent=wording.percent, points=wording.points, clipped=clipped, with_code=_with_code, as_data=_as_data
    )
    return environment


def _with_code(sentence: str) -> Markup:
    return Markup(re.sub(r"`([^`]+)`", r"<code>\1</code>", str(escape(sentence))))


def _as_data(value: object) -> Markup:
    """JSON that cannot end its script element. It is ASCII, so that feedback gets an assertion's text back exactly."""
    return Markup(json.dumps(value, separators=(",", ":")).replace("<", "\\u003c").replace("\x7f", "\\u007f"))
