"""Runs in the render image: `page.py FOLDER PATH` draws an HTML page or an SVG with Chromium.

It writes pictures and `report.json` into the current folder.
"""

import json
import mimetypes
import re
import sys
from pathlib import Path, PurePosixPath
from typing import Any
from urllib.parse import quote, unquote, urlsplit

from playwright.sync_api import Browser, ConsoleMessage, Page, Route, sync_playwright

ORIGIN = "http://localhost"
NEEDS_A_BUILD = re.compile(r"(^|/)node_modules/|\.(tsx?|jsx|vue|svelte|scss)$")
SCREENS = {"desktop": (1280, 800), "phone": (375, 812)}
PART_HEIGHT = 1600
MAX_PARTS = 4
MAX_MESSAGES = 20
SETTLE_MILLISECONDS = 1000
"""For scripts that fetch their data, or animate a chart, after the page has loaded."""

# Scrolling loads lazy images, and starts the animations that wait until they are in view.
SCROLL_THROUGH = """async (limit) => {
  for (let top = 0; top < Math.min(document.documentElement.scrollHeight, limit); top += innerHeight / 2) {
    scrollTo({top, behavior: "instant"});
    await new Promise((done) => requestAnimationFrame(() => setTimeout(done, 30)));
  }
  scrollTo({top: 0, behavior: "instant"});
}"""
PAGE_SIZE = """() => {
  const page = document.scrollingElement ?? document.documentElement;
  return [page.scrollWidth, page.scrollHeight];
}"""
FIT_SVG = """() => {
  const svg = document.documentElement;
  if (!(svg instanceof SVGSVGElement)) return null;
  const absolute = (length) => length.unitType !== SVGLength.SVG_LENGTHTYPE_PERCENTAGE && length.value;
  const box = svg.viewBox.baseVal, drawn = svg.getBBox();
  const width = absolute(svg.width.baseVal) || box.width || drawn.x + drawn.width || 300;
  const natural = box.width ? box.height * width / box.width : drawn.y + drawn.height;
  const height = absolute(svg.height.baseVal) || natural || 150;
  if (!box.width) svg.setAttribute("viewBox", `0 0 ${width} ${height}`);
  svg.style.width = "100vw";
  svg.style.height = "100vh";
  return [width, height];
}"""


class Drawing:
    def __init__(self, browser: Browser, folder: Path, path: str) -> None:
        self._browser, self._folder, self._path = browser, folder, path
        self._pictures: dict[str, str] = {}
        self._errors: list[str] = []
        self._notes: list[str] = []
        self._remote: list[str] = []
        self._unserved: list[str] = []

    def draw_html(self) -> None:
        pages = {screen: self._open(*size) for screen, size in SCREENS.items()}
        for page in pages.values():
            page.evaluate(SCROLL_THROUGH, PART_HEIGHT * MAX_PARTS)
        page.wait_for_timeout(SETTLE_MILLISECONDS)
        for screen, page in pages.items():
            self._draw_screen(page, screen)

    def draw_svg(self) -> None:
        page = self._open(*SCREENS["desktop"])
        if size := page.evaluate(FIT_SVG):
            scale = min(1280 / size[0], PART_HEIGHT / size[1])
            page.set_viewport_size({"width": max(round(size[0] * scale), 1), "height": max(round(size[1] * scale), 1)})
            self._notes.append(f"The image is {size[0]:.0f} by {size[1]:.0f} px, and is shown scaled to fit.")
        else:
            self._notes.append("This is not a valid SVG image. The picture shows what a browser makes of it.")
        self._take(page, "image")

    def report(self) -> dict[str, Any]:
        notes = list(self._notes)
        if self._remote:
            notes.append(
                f"It was rendered with no network, so these did not load: {', '.join(_first_few(self._remote))}. "
                "Missing styles, images or charts, and script errors, may be due to that and not to the file."
            )
        if self._unserved:
            notes.append(
                "It was opened as a static file, with no server, build step or node_modules, so these did not load: "
                f"{', '.join(_first_few(self._unserved))}. If its app provides them, it looks different there."
            )
        return {"pictures": self._pictures, "console_errors": _first_few(self._errors), "notes": notes}

    def _open(self, width: int, height: int) -> Page:
        page = self._browser.new_page(viewport={"width": width, "height": height}, service_workers="block")
        # The caller limits the time, and leaves out any wait for a core.
        page.set_default_timeout(0)
        page.route("**/*", self._serve)
        page.on("console", self._on_console)
        page.on("pageerror", lambda error: self._errors.append(f"Uncaught {error.name or 'error'}: {error.message}"))
        page.goto(f"{ORIGIN}/{quote(self._path)}")
        return page

    def _serve(self, route: Route) -> None:
        url = route.request.url
        if not url.startswith(f"{ORIGIN}/"):
            self._remote.append(url)
            # An aborted navigation would replace the page with Chromium's error page.
            route.fulfill(status=204) if route.request.is_navigation_request() else route.abort()
            return
        name = unquote(urlsplit(url).path).lstrip("/")
        file = self._find(name)
        asks_a_server = not file and route.request.resource_type in ("fetch", "xhr", "eventsource")
        if asks_a_server or NEEDS_A_BUILD.search(name):
            self._unserved.append(f"/{name}")
            route.fulfill(status=404)
            return
        if file:
            kind = mimetypes.guess_type(file)[0] or "application/octet-stream"
            route.fulfill(path=file, content_type=kind + _charset(file, kind))
            return
        if name != "favicon.ico":
            self._errors.append(f"Failed to load /{name}: the run left no such file.")
        route.fulfill(status=404)

    def _find(self, name: str) -> Path | None:
        """A page in `dist/` that asks for `/app.js` expects to be served from `dist/`, so each parent is tried."""
        for root in reversed(PurePosixPath(self._path).parents):
            file = (self._folder / root / name).resolve()
            file = file / "index.html" if file.is_dir() else file
            if file.is_relative_to(self._folder) and file.is_file():
                return file
        return None

    def _on_console(self, message: ConsoleMessage) -> None:
        if message.type == "error" and not message.text.startswith("Failed to load resource"):
            self._errors.append(message.text)

    def _draw_screen(self, page: Page, screen: str) -> None:
        width = SCREENS[screen][0]
        full_width, height = page.evaluate(PAGE_SIZE)
        if full_width > width:
            self._notes.append(f"At {width} px the page is {full_width} px wide, so it overflows sideways.")
        else:
            self._notes.append(f"At {width} px the page does not scroll sideways.")
        if height > (shown := PART_HEIGHT * MAX_PARTS):
            self._notes.append(f"At {width} px the page is {height} px tall, and only the first {shown} px are shown.")
        tops = range(0, min(max(height, 1), shown), PART_HEIGHT)
        for number, top in enumerate(tops, 1):
            part = f", part {number} of {len(tops)}" if len(tops) > 1 else ""
            clip = {"x": 0, "y": top, "width": width, "height": PART_HEIGHT}
            self._take(page, f"{screen}, {width} px wide{part}", full_page=True, clip=clip)

    def _take(self, page: Page, label: str, **area: Any) -> None:
        name = f"{len(self._pictures)}.png"
        page.screenshot(path=name, animations="disabled", **area)
        self._pictures[name] = label


def _charset(file: Path, kind: str) -> str:
    """Chromium detects UTF-8 in a file that it opens from disk, but not in one that it is served."""
    if not kind.startswith("text/"):
        return ""
    try:
        file.read_bytes().decode()
    except UnicodeDecodeError:
        return ""
    return "; charset=utf-8"


def _first_few(messages: list[str]) -> list[str]:
    return [message[:300].encode(errors="replace").decode() for message in dict.fromkeys(messages)][:MAX_MESSAGES]


def main(folder: str, path: str) -> None:
    with sync_playwright() as playwright:
        drawing = Drawing(
            playwright.chromium.launch(executable_path="/usr/bin/chromium", timeout=0), Path(folder), path
        )
        if path.lower().endswith(".svg"):
            drawing.draw_svg()
        else:
            drawing.draw_html()
        Path("report.json").write_text(json.dumps(drawing.report()))


if __name__ == "__main__":
    main(*sys.argv[1:])
