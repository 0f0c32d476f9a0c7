"""A loopback server that stands in for a model provider. Its replies are scripted, so no score of its is a real one."""

import json
import re
import sys
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from tests.support.rules import faults
from tests.support.wire import Reply, Request, encode

_ROLES = {
    "You grade one run": "grader",
    "You play a person": "user",
    "You write ": "proposer",
    "You compare two results": "chooser",
    "This is a connection test": "trial",
}


def say(text):
    return Reply(text)


def call(tool, **arguments):
    return Reply(tool=tool, arguments=arguments)


def bash(command):
    return call("bash", command=command)


def codex_shell(*commands):
    """As a model must call the shell in Codex, which offers it only to scripts."""
    return call("exec", input="\n".join(f"text(await tools.exec_command({{cmd: {json.dumps(c)}}}));" for c in commands))


def steps(*replies):
    """An agent that gives these replies in turn, and then says that it is done."""
    return lambda request: replies[request.turn] if request.turn < len(replies) else say("done")


def claims(request):
    """What a grader's request asks about, by id."""
    listed = re.search(r"^Assertions:\n(.*?)\n<data-", request.text, re.DOTALL | re.MULTILINE)[1]
    return {int(number): text for number, text in re.findall(r"^(\d+)\. (.*)$", listed, re.MULTILINE)}


def record(request):
    """What a grader's request shows of the run."""
    return request.text[request.text.index("<data-") :]


def verdicts(request, decide):
    """`decide` gives each claim's ruling, over defaults that pass it by quoting the final answer."""
    answer = re.search(r"'final answer'>\n(.*)", request.text)[1]
    plain = {"reason": "Scripted.", "basis": "quote", "quote": answer, "files": [], "passed": True}
    return say(json.dumps({"verdicts": [plain | {"id": id} | decide(text) for id, text in claims(request).items()]}))


def literal_grader(request):
    """Passes a claim if the record holds what the claim has in backticks, or if it has nothing in them."""

    def decide(claim):
        if not (wanted := re.search(r"`(.+?)`", claim)):
            return {}
        return (
            {"quote": wanted[1]} if wanted[1] in record(request) else {"passed": False, "basis": "absence", "quote": ""}
        )

    return verdicts(request, decide)


def role_of(request):
    return next((role for opening, role in _ROLES.items() if request.system.startswith(opening)), "agent")


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_POST(self):
        data = self.rfile.read(int(self.headers["content-length"]))
        headers = {name.lower(): value for name, value in self.headers.items()}
        request, reply = Request(self.path, headers, json.loads(data), len(data)), Reply()
        if "count_tokens" in self.path:
            kind, text = "application/json", '{"input_tokens": 100}'
        else:
            reply = self.server.check(request) or self.server.answer(request)
            kind, text = encode(request, reply)
        self.send_response(reply.status)
        self.send_header("content-type", kind)
        self.send_header("content-length", str(len(text.encode())))
        if reply.status != 200:
            for name, value in reply.headers.items():
                self.send_header(name, value)
        self.end_headers()
        self.wfile.write(text.encode())

    def log_message(self, *_):
        pass


class ScriptedModel(ThreadingHTTPServer):
    """Set `agent`, `grader`, `user` or `proposer` to a function from a request to a reply.

    A request that breaks its provider's rules gets a 400, and fails the test when the server closes. Trial calls are
    answered by `trial` and kept in `trials`, apart from `requests`.
    """

    request_queue_size = 1024

    def __init__(self, latency=0.0, keep=True):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.agent, self.grader = steps(), literal_grader
        self.requests, self.calls, self.latency, self._keep = [], 0, latency, keep
        self.trial, self.trials, self.faults = lambda _: say('{"ready": true}'), [], []
        self.url = f"http://127.0.0.1:{self.server_port}"
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def check(self, request):
        found = faults(request)
        self.faults += found
        return Reply(found[0], status=400) if found else None

    def answer(self, request):
        if role_of(request) == "trial":
            self.trials.append(request)
            return self.trial(request)
        self.calls += 1
        self.requests += [request] * self._keep
        time.sleep(self.latency)
        return getattr(self, role_of(request))(request)

    def asked(self, role):
        return [request for request in self.requests if role_of(request) == role]

    def environment(self):
        return {
            "ANTHROPIC_API_KEY": "scripted-key",
            "ANTHROPIC_BASE_URL": self.url,
            "OPENAI_BASE_URL": f"{self.url}/v1",
            "BEDROCK_BASE_URL": self.url,
            "GOOGLE_BASE_URL": self.url,
            "AWS_EC2_METADATA_DISABLED": "true",
        }

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()
        assert not self.faults, f"A real provider would have rejected a request: {set(self.faults)}"

    def handle_error(self, request, address):
        if not isinstance(sys.exception(), ConnectionError):
            super().handle_error(request, address)
