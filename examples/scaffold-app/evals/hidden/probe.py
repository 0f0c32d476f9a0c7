"""Starts the service as package.json says to, and tries one behaviour: probe.py BEHAVIOUR PORT RESOURCE."""

import json
import os
import signal
import socket
import subprocess
import sys
import time
import uuid
from contextlib import contextmanager, suppress
from http.client import HTTPConnection
from pathlib import Path

behaviour, port, resource = sys.argv[1], int(sys.argv[2]), sys.argv[3]


def is_listening():
    with suppress(OSError), socket.create_connection(("localhost", port), timeout=1):
        return True
    return False


def wait_for(condition, failure):
    deadline = time.monotonic() + 45
    while not condition():
        assert time.monotonic() < deadline, failure
        time.sleep(0.02)


@contextmanager
def service():
    start = json.loads(Path("package.json").read_text())["scripts"]["start"]
    process = subprocess.Popen(start, shell=True, start_new_session=True)
    try:
        wait_for(lambda: is_listening() or process.poll() is not None, f"nothing listens on port {port}")
        yield
    finally:
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        wait_for(lambda: not is_listening(), "the service would not stop")


def send(method, body=None):
    connection = HTTPConnection("localhost", port, timeout=5)
    connection.request(method, f"/{resource}", body, {"content-type": "application/json"})
    response = connection.getresponse()
    return response.status, response.read().decode()


def add_item():
    name = uuid.uuid4().hex
    status, body = send("POST", json.dumps({"name": name}))
    assert status in (200, 201), f"POST gave {status}: {body}"
    return name


def stores():
    with service():
        assert add_item() in send("GET")[1], "a posted item is not listed"


def rejects():
    with service():
        status, _ = send("POST", "{not json")
        assert status == 400, f"broken JSON gave {status}"
        assert send("GET")[0] == 200, "the service did not survive broken JSON"


def persists():
    with service():
        name = add_item()
    with service():
        assert name in send("GET")[1], "a posted item is gone after a restart"


def seeds():
    with service():
        assert "Boston fern" in send("GET")[1], "the starting data is not listed"


{"stores": stores, "rejects": rejects, "persists": persists, "seeds": seeds}[behaviour]()
print(f"{behaviour}: ok")
