"""`report --open`: serves one iteration's page on loopback, and saves the reviewer's feedback as it is typed.

The address holds a secret, without which every request gets a 404. Under it are:

    GET  /                 report.html
    GET  /files/<digest>   a stored file that was too large to embed in the page
    GET  /feedback         feedback.json, with an ETag
    PUT  /feedback         replaces it if `If-Match` is still its ETag; otherwise the page merges and tries again

The same are under /iteration-<N>/ for the other iterations that the trend links to.
"""

import re
import secrets
import shutil
import socketserver
import threading
import webbrowser
from collections.abc import Callable
from contextlib import suppress
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler
from pathlib import Path

from pydantic import ValidationError

from skill_eval_inspect.atomic import write_atomically
from skill_eval_inspect.errors import InputError
from skill_eval_inspect.frozen import fingerprint
from skill_eval_inspect.log import log
from skill_eval_inspect.results.feedback import FEEDBACK, Feedback, read_feedback_file
from skill_eval_inspect.results.locating import Location

_FEEDBACK_BYTES = 16 << 20


class ReviewServer(socketserver.ThreadingTCPServer):
    daemon_threads = True
    allow_reuse_address = True

    def __init__(self, location: Location, port: int = 0) -> None:
        super().__init__(("127.0.0.1", port), _Handler)
        self.location = location
        self.secret = secrets.token_urlsafe(24)
        self.ticket: str | None = secrets.token_urlsafe(24)
        """Leads to the secret, once. The browser is started with this, as other users can read its arguments."""

    def address(self, key: str | None) -> str:
        return f"http://127.0.0.1:{self.server_address[1]}/{key}/"

    def handle_error(self, request: object, client_address: object) -> None:
        log.warning("A request to the review server failed", exc_info=True)


def serve(location: Location, port: int, say: Callable[[str], None]) -> None:
    """Opens the page in the browser, and serves it until Ctrl-C."""
    with ReviewServer(location, port) as server, suppress(KeyboardInterrupt):
        say(f"The report is at {server.address(server.secret)}")
        say(f"Each change is saved to {location.folder / FEEDBACK}. Press Ctrl-C to stop.")
        # A browser that runs in the terminal does not return until it is closed.
        threading.Thread(target=webbrowser.open, args=[server.address(server.ticket)], daemon=True).start()
        server.serve_forever()


class _Handler(BaseHTTPRequestHandler):
    server: ReviewServer
    timeout = 30

    def do_GET(self) -> None:
        if self.server.ticket and self._below(self.server.ticket) == "":
            self.server.ticket = None
            self._reply(HTTPStatus.SEE_OTHER, Location=self.server.address(self.server.secret))
        else:
            self._answer(self._get)

    def do_PUT(self) -> None:
        self._answer(self._put)

    def _answer(self, route: Callable[[Location, str], None]) -> None:
        if (path := self._below(self.server.secret)) is None:
            self._reply(HTTPStatus.NOT_FOUND, "Open the address that `skill-eval report --open` printed.")
            return
        try:
            other = re.fullmatch(r"iteration-(\d{1,9})/(.*)", path)
            route(self.server.location.current(int(other[1]) if other else None), other[2] if other else path)
        except (InputError, OSError, ValidationError) as error:
            log.warning("The review server could not answer", error=str(error))
            self._reply(HTTPStatus.CONFLICT, str(error))

    def _below(self, key: str) -> str | None:
        """The rest of the path, if it starts with this key. Another `Host` means a site that rebound its name."""
        given, _, rest = self.path.partition("?")[0][1:].partition("/")
        local = self.headers.get("Host", "").partition(":")[0] in ("127.0.0.1", "localhost")
        return rest if local and secrets.compare_digest(given.encode(), key.encode()) else None

    def _get(self, location: Location, path: str) -> None:
        if not path:
            self._send_file(location.folder / "report.html", "text/html; charset=utf-8")
        elif path == "feedback":
            self._send_feedback(read_feedback_file(location.folder / FEEDBACK))
        elif "files" in path.split("/"):
            with location.opened() as iteration:
                self._send_file(iteration.store.path(path.rpartition("/")[2]), "application/octet-stream")
        else:
            self._reply(HTTPStatus.NOT_FOUND)

    def _put(self, location: Location, path: str) -> None:
        size = self.headers.get("Content-Length", "")
        if path != "feedback" or not size.isdecimal() or int(size) > _FEEDBACK_BYTES:
            raise InputError("Only feedback of at most 16 MiB can be saved.")
        feedback = Feedback.model_validate_json(self.rfile.read(int(size)))
        with location.held() as folder:
            if self.headers.get("If-Match") == _etag(read_feedback_file(folder / FEEDBACK)):
                write_atomically(folder / FEEDBACK, feedback.model_dump_json(indent=2) + "\n")
                self._send_feedback(feedback)
            else:
                self._reply(HTTPStatus.PRECONDITION_FAILED)

    def _send_feedback(self, feedback: Feedback) -> None:
        self._reply(HTTPStatus.OK, feedback.model_dump_json(), "application/json", ETag=_etag(feedback))

    def _send_file(self, path: Path, kind: str) -> None:
        with path.open("rb") as content:
            self._start(HTTPStatus.OK, kind, path.stat().st_size)
            shutil.copyfileobj(content, self.wfile)

    def _reply(self, status: HTTPStatus, text: str = "", kind: str = "text/plain", **headers: str) -> None:
        body = text.encode(errors="replace")
        self._start(status, f"{kind}; charset=utf-8", len(body), **headers)
        self.wfile.write(body)

    def _start(self, status: HTTPStatus, kind: str, size: int, **headers: str) -> None:
        self.send_response(status)
        always = {"Cache-Control": "no-store", "X-Content-Type-Options": "nosniff", "X-Frame-Options": "DENY"}
        for name, value in {"Content-Type": kind, "Content-Length": str(size), **always, **headers}.items():
            self.send_header(name, value)
        self.end_headers()

    def log_message(self, format: str, *args: object) -> None:
        """Logs no request, since each holds the secret."""


def _etag(feedback: Feedback) -> str:
    return f'"{fingerprint(feedback)}"'
