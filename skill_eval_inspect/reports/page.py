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
from skill_eval_inspect.reports.text import displayable
from skill_eval_inspect.results import naming
from skill_eval_inspect.text.counting import counted
from skill_eval_inspect.text.shortening import shorten

_HERE = Path(__file__).parent


def render(template: str, assets: tuple[str, ...], *, previews: bool = False, **values: object) -> str:
    """The page's policy lets it run no script but the `assets`, and reach no other site.

    A preview's frame inherits that policy, so with `previews` it has to allow any script that needs no request.
    """
    styles, script = (
        "\n".join((_HERE / "assets" / name).read_text("utf-8") for name in assets if name.endswith(suffix))
        for suffix in (".css", ".js")
    )
    digest = base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
    scripts = "'unsafe-inline' 'unsafe-eval' data:" if previews else f"'sha256-{digest}'"
    page = _environment().get_template(template)
    return displayable(
        page.render(values, styles=Markup(styles), script=Markup(script), allowed_scripts=Markup(scripts))
    )


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=FileSystemLoader(_HERE / "templates"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.globals.update(wording=wording, figures=figures, counted=counted, naming=naming)
    environment.filters.update(
        percent=wording.percent,
        points=wording.points,
        shorten=shorten,
        with_code=_with_code,
        as_data=_as_data,
        capitalized=wording.capitalized,
    )
    return environment


def _with_code(sentence: str) -> Markup:
    return Markup(re.sub(r"`([^`]+)`", r"<code>\1</code>", str(escape(sentence))))


def _as_data(value: object) -> Markup:
    """JSON that cannot end its script element. It is ASCII, so that feedback gets an assertion's text back exactly."""
    return Markup(json.dumps(value, separators=(",", ":")).replace("<", "\\u003c").replace("\x7f", "\\u007f"))
