"""One case, the same scores: on our provider, on a remote engine and on Inspect's compose sandbox."""

import socket
import socketserver
import threading
from contextlib import suppress

import pytest

from tests.support.scripted import bash, steps
from tests.support.skills import case, command, contains, verdicts_of, write

COMPOSE = """
services:
  default:
    image: ${SAMPLE_METADATA_IMAGE}
    x-local: true
    init: true
    command: tail -f /dev/null
    user: "1000:1000"
    network_mode: service:store
  store:
    image: ${SAMPLE_METADATA_IMAGE}
    x-local: true
    init: true
    command: python -m http.server 8000 --directory /etc
    network_mode: none
"""


@pytest.fixture
def remote_engine():
    """The local engine behind a loopback TCP port."""

    def copy(source, target):
        with suppress(OSError):
            while data := source.recv(1 << 16):
                target.sendall(data)
            target.shutdown(socket.SHUT_WR)

    class Relay(socketserver.BaseRequestHandler):
        def handle(self):
            with socket.socket(socket.AF_UNIX) as engine:
                engine.connect("/var/run/docker.sock")
                threading.Thread(target=copy, args=(self.request, engine), daemon=True).start()
                copy(engine, self.request)

    class Server(socketserver.ThreadingTCPServer):
        daemon_threads, request_queue_size = True, 64

    with Server(("127.0.0.1", 0), Relay) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"tcp://127.0.0.1:{server.server_address[1]}"
        server.shutdown()


@pytest.mark.docker
def test_a_case_scores_the_same_everywhere(cli, model, make_skill, remote_engine, monkeypatch, tmp_path):
    model.agent = steps(bash(r"(cat big.txt; echo end) > copy.txt; rm old.txt; echo latin > $'caf\xe9.md'"))
    checks = [
        contains("xend", path="copy.txt"),
        contains("latin", path="*.md"),
        {"type": "file_exists", "path": "old.txt"},
        command("cmp -n 5000000 big.txt copy.txt"),
    ]
    files = {"big.txt": "x" * 5_000_000, "old.txt": "old"}
    skill = make_skill(case(*checks, files=list(files)), files=files)

    def verdicts(*flags):
        cli("iterate", skill, *flags)
        return verdicts_of(skill)

    assert verdicts() == [True, True, False, True]
    compose = write(tmp_path, {"compose.yaml": COMPOSE}) / "compose.yaml"
    assert verdicts("--sandbox", f"docker:{compose}") == [True, True, False, True]
    monkeypatch.setenv("DOCKER_HOST", remote_engine)
    assert verdicts() == [True, True, False, True]


@pytest.mark.docker
def test_the_agent_reaches_a_second_service_that_outlives_it(cli, model, make_skill, tmp_path):
    fetch = "curl -sf --retry 20 --retry-connrefused --retry-delay 1 localhost:8000/debian_version"
    model.agent = steps(bash(f"{fetch} > fetched; sleep 99 >/dev/null 2>&1 &"))
    skill = make_skill(case(command("test -s fetched"), command(fetch), command("! pgrep sleep")))
    cli("iterate", skill, "--sandbox", f"docker:{write(tmp_path, {'compose.yaml': COMPOSE})}/compose.yaml")
    assert verdicts_of(skill) == [True] * 3


@pytest.mark.docker
def test_inspects_docker_sandbox_is_confined_when_given_no_file(cli, make_skill):
    checks = [
        "test $(id -u) = 1000",
        "grep -E 'CapBnd:\\s0+$' /proc/self/status",
        "test $(wc -l < /proc/net/route) -le 1",
    ]
    skill = make_skill(case(*map(command, checks)))
    cli("iterate", skill, "--sandbox", "docker")
    assert verdicts_of(skill) == [True] * 3
