"""A page that an agent wrote runs in the report, and can reach nothing."""

import select
import socket

import pytest
from playwright.sync_api import expect

from tests.reports.builder import Run, png
from tests.reports.pages import press, published, saved

pytestmark = pytest.mark.browser

REACHING = """
<link rel="preconnect" href="URL"><link rel="stylesheet" href="URL"><script src="URL"></script><img src="URL">
<style>@import "URL"; body { background: url(URL) }</style><iframe src="URL"></iframe><object data="URL"></object>
<form action="URL" method="post"></form><a href="URL" ping="URL" target="_top">away</a>
<iframe srcdoc="<script>CALL</script>"></iframe>
<p id="done"></p>
<script>
const add = (tag, fields) => document.body.append(Object.assign(document.createElement(tag), fields));
for (const attempt of [
  () => fetch("URL").catch(() => {}),
  () => fetch("feedback", { method: "PUT", body: "{}" }).catch(() => {}),
  () => navigator.sendBeacon("URL"),
  () => new WebSocket("URL".replace("http", "ws")),
  () => new EventSource("URL"),
  () => new Worker("data:text/javascript,fetch('URL')"),
  () => { CALL },
  () => add("iframe", { ["src" + "doc"]: "<script>CALL<\\/script>" }),
  () => add("iframe", { src: "URL" }),
  () => add("link", { rel: "preconnect", href: "URL" }),
  () => add("link", { rel: "prefetch", href: "URL" }),
  () => open("URL"),
  () => document.forms[0].submit(),
  () => document.links[0].click(),
  () => (top.location = "URL"),
  () => (parent.document.body.textContent = "touched"),
  () => parent.localStorage.clear(),
  () => localStorage.clear(),
]) try { attempt() } catch {}
setTimeout(() => (done.textContent = "tried"), 500);
onclick = () => (location = "URL");
</script>
"""
CALL = (
    "const c = new RTCPeerConnection({iceServers: [{urls: 'stun:127.0.0.1:PORT'}]});"
    "c.createDataChannel('a'); c.setLocalDescription()"
)


def waiting(listener):
    return bool(select.select([listener], [], [], 0)[0])


def test_a_page_is_a_picture_and_a_live_preview_with_its_own_files(iteration, visit):
    files = {
        "site/index.html": '<link rel="stylesheet" href="css/a.css"><img src="../logo.png?v=2">'
        '<button onclick="count(this)">0</button><script src="app.js"></script>',
        "site/css/a.css": '@import "b.css";',
        "site/css/b.css": "button { color: rgb(1, 2, 3) }",
        "site/app.js": "function count(b) { localStorage.setItem('n', 1); b.textContent = localStorage.getItem('n') }",
    }
    pictures = {"site/index.html": {"desktop": png(), "phone": png(20)}}
    page = visit(
        published(iteration, {"a": ([Run("P", files=files, fixtures={"logo.png": png()}, pictures=pictures)],)})
    )
    expect(page.locator("figcaption")).to_have_text(["desktop", "phone"])
    press(page, "Preview")
    frame = page.frame_locator("iframe")
    frame.get_by_role("button").click()
    expect(frame.get_by_role("button")).to_have_text("1")
    expect(frame.get_by_role("button")).to_have_css("color", "rgb(1, 2, 3)")
    expect(frame.locator("img")).to_have_js_property("naturalWidth", 40)


@pytest.mark.parametrize("served", [False, True])
def test_a_previewed_page_makes_no_request_and_touches_neither_report_nor_feedback(iteration, tabs, serve, served):
    with socket.create_server(("127.0.0.1", 0)) as tcp, socket.socket(type=socket.SOCK_DGRAM) as udp:
        udp.bind(("127.0.0.1", 0))
        html = REACHING.replace("CALL", CALL.replace("PORT", str(udp.getsockname()[1])))
        html = html.replace("URL", f"http://127.0.0.1:{tcp.getsockname()[1]}/")
        server = serve(published(iteration, {"a": ([Run("P", files={"index.html": html})],)}))
        address = server.address(server.secret) if served else (iteration.folder / "report.html").as_uri()
        page = tabs.new_page()
        page.goto(address)
        page.fill("textarea", "Mine.")
        press(page, "Preview")
        done = page.frame_locator("iframe.preview").locator("#done")
        expect(done).to_have_text("tried")
        done.click()
        page.wait_for_timeout(500)
        assert not waiting(udp)
        # Chromium connects ahead of a navigation, before its policy refuses it. Nothing may be sent.
        while waiting(tcp):
            with tcp.accept()[0] as connection:
                assert not (waiting(connection) and connection.recv(100))
    assert (page.url, len(tabs.pages)) == (address, 1)
    page.reload()
    expect(page.locator("textarea")).to_have_value("Mine.")
    assert saved(iteration.folder) == ({"eval-1/with_skill/run-1": ("Mine.", {})} if served else {})
