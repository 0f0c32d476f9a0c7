"""The charts and pictures of an Office file, which Word, Excel and PowerPoint all store alike."""

from collections.abc import Iterator
from typing import Any
from xml.etree import ElementTree

from skill_eval_inspect.documents.lines import Line, features

_SHOWN_POINTS = 50


def chart_lines(part: Any) -> Iterator[Line]:
    """Describes what hangs from one part of the file: the document's body, a sheet or a slide."""
    for link in part.rels.values():
        kind = "" if link.is_external else link.reltype.rpartition("/")[2]
        if kind == "chart":
            yield from _chart(ElementTree.fromstring(link.target_part.blob))
        elif kind == "drawing":
            yield from chart_lines(link.target_part)
        elif kind == "image":
            yield Line(f"[picture: {link.target_part.content_type}]")


def _chart(root: ElementTree.Element) -> Iterator[Line]:
    title = _words(root.find("{*}chart/{*}title"))
    area = root.findall("{*}chart/{*}plotArea/*")
    axes = " / ".join(filter(None, (_words(axis.find("{*}title")) for axis in area if axis.tag.endswith("Ax"))))
    for plot in (element for element in area if element.tag.endswith("Chart")):
        about = features(
            direction=_value(plot, "barDir"),
            grouping=_value(plot, "grouping"),
            title=title and f'"{title}"',
            axis_titles=axes,
            legend=root.find("{*}chart/{*}legend") is not None,
            data_labels=any(shown.get("val") in ("1", "true") for shown in plot.findall(".//{*}showVal")),
        )
        yield Line(f"[{plot.tag.rpartition('}')[2].removesuffix('Chart')} chart: {about}]", title or None)
        for series in plot.findall("{*}ser"):
            about = features(
                name=_data(series, "tx"),
                categories=_data(series, "cat") or _data(series, "xVal"),
                values=_data(series, "val") or _data(series, "yVal"),
                colour=_value(series, "spPr//{*}srgbClr"),
            )
            yield Line(f"[series: {about}]")


def _words(title: ElementTree.Element | None) -> str:
    runs = [] if title is None else [*title.findall(".//{*}t"), *title.findall(".//{*}v")]
    return "".join(run.text or "" for run in runs)


def _value(element: ElementTree.Element, path: str) -> str | None:
    found = element.find(f"{{*}}{path}")
    return None if found is None else found.get("val")


def _data(series: ElementTree.Element, name: str) -> str:
    """The cells that the data comes from, and its first values where the file holds a copy of them."""
    points = [point.text or "" for point in series.findall(f"{{*}}{name}//{{*}}v")]
    values = "; ".join(points[:_SHOWN_POINTS]) + ("; ..." if len(points) > _SHOWN_POINTS else "")
    return " ".join(filter(None, [series.findtext(f"{{*}}{name}//{{*}}f"), values and f"({values})"]))
