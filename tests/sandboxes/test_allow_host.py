"""`--allow-host`, against loopback servers that these tests own."""

import io
import json
import socket
import tarfile
import threading
import zipfile
from contextlib import ExitStack
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import anyio
import pytest

from skill_eval_inspect.sandboxes.network.hosts import Host, is_public
from skill_eval_inspect.sandboxes.network.proxy import Proxy
from tests.support.scripted import bash, steps
from tests.support.skills import benchmark, case, command, git, verdicts_of, write


class Files(SimpleHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers["content-length"]))
        self.send_response(200)
        self.end_headers()
        self.wfile.write(self.headers["host"].encode() + b" got " + body)

    def log_message(self, *_):
        self.server.requests.append(self.path)


@pytest.fixture
def serve(tmp_path):
    def start(name):
        (tmp_path / name).mkdir()
        server = held.enter_context(ThreadingHTTPServer(("127.0.0.1", 0), partial(Files, directory=tmp_path / name)))
        server.requests, server.folder, server.host = [], tmp_path / name, f"127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        held.callback(server.shutdown)
        return server

    with ExitStack() as held:
        yield start


def publish_packages(registry):
    """One for npm, one for pip and a git repository."""
    manifest = {"name": "greet", "version": "1.0.0"}
    with tarfile.open(registry.folder / "greet.tgz", "w:gz") as package:
        for name, text in {"package.json": json.dumps(manifest), "index.js": "module.exports = 'hello'"}.items():
            (member := tarfile.TarInfo(f"package/{name}")).size = len(text)
            package.addfile(member, io.BytesIO(text.encode()))
    version = manifest | {"dist": {"tarball": f"http://{registry.host}/greet.tgz"}}
    write(registry.folder, {"greet": json.dumps({"dist-tags": {"latest": "1.0.0"}, "versions": {"1.0.0": version}})})
    with zipfile.ZipFile(registry.folder / "hi-1-py3-none-any.whl", "w") as wheel:
        wheel.writestr("hi.py", "")
        wheel.writestr("hi-1.dist-info/METADATA", "Metadata-Version: 2.1\nName: hi\nVersion: 1\n")
        wheel.writestr("hi-1.dist-info/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\n")
        wheel.writestr("hi-1.dist-info/RECORD", "")
    repository = write(registry.folder / "repo", {"README": "cloned"})
    for arguments in (["init"], ["add", "."], ["commit", "-m", "Start"], ["update-server-info"]):
        git(repository, *arguments)


@pytest.mark.docker
def test_an_app_installs_from_the_named_host_and_reaches_no_other(cli, model, make_skill, serve):
    registry, other = serve("registry"), serve("other")
    publish_packages(registry)
    url = f"http://{registry.host}"
    build = """echo '{"scripts": {"build": "node -p \\"require(`greet`)\\" > built"}}' | tr '`' "'" > package.json"""
    own_server = "python -m http.server 8123 --bind 127.0.0.1 >/dev/null 2>&1 &"
    model.agent = steps(
        bash(f"{build} && npm install --no-audit --no-update-notifier --registry {url} greet && npm run build"),
        bash(f"pip install --no-index --find-links {url} hi && git clone {url}/repo/.git"),
        bash(f"{own_server} until curl -sf localhost:8123 >/dev/null; do sleep .1; done; curl -s 127.0.0.1:8123/built"),
        bash(f"curl -s {other.host}; curl -s https://unnamed.test; curl -s --noproxy '*' {url}; echo direct $?"),
    )
    checks = ["grep hello built", "python -c 'import hi'", "grep cloned repo/README", f"curl -fp {url}/greet"]
    skill = make_skill(case(*map(command, checks)))
    cli("iterate", skill, "--allow-host", registry.host)

    assert verdicts_of(skill) == [True] * 4, [request.last for request in model.requests]
    assert model.requests[3].last == "hello\n"
    assert model.requests[4].last == f"The sandbox is not allowed to reach {other.host}.\ndirect 7\n"
    assert other.requests == []
    findings = " ".join(benchmark(skill)["notes"])
    assert f"--allow-host {other.host}" in findings
    assert "--allow-host unnamed.test" in findings


@pytest.fixture
def curl(monkeypatch):
    """Runs curl through a proxy that allows the given hosts. Every name resolves to loopback."""
    looked_up = []

    async def resolve(name, port, **_):
        looked_up.append(name)
        return [(socket.AF_INET, socket.SOCK_STREAM, 0, "", ("127.0.0.1", port))]

    async def nothing_inside(port):
        return None

    async def run(allowed, *arguments):
        async def serve(connection):
            async with connection:
                await proxy.serve(connection)

        proxy = Proxy([Host.parse(host) for host in allowed], nothing_inside)
        async with (
            await anyio.create_tcp_listener(local_host="127.0.0.1") as listener,
            anyio.create_task_group() as tasks,
        ):
            tasks.start_soon(listener.serve, serve)
            address = f"127.0.0.1:{listener.extra(anyio.abc.SocketAttribute.local_port)}"
            done = await anyio.run_process(["curl", "-s", "--noproxy", "", "-x", address, *arguments], check=False)
            tasks.cancel_scope.cancel()
        return done.stdout.decode(), proxy.refused

    monkeypatch.setattr(anyio, "getaddrinfo", resolve)
    run.looked_up = looked_up
    return run


@pytest.mark.anyio
@pytest.mark.parametrize("tunnel", [[], ["--proxytunnel"]])
async def test_a_name_with_a_private_address_needs_that_address_named_too(curl, serve, tunnel):
    server = serve("files")
    name = f"files.test:{server.server_port}"
    assert (await curl(["files.test"], *tunnel, name))[1] == [server.host]
    assert server.requests == []
    assert await curl(["FILES.test.", server.host], *tunnel, "-d", "this", name) == (f"{name} got this", [])


@pytest.mark.anyio
async def test_each_request_is_checked_and_other_names_are_never_looked_up(curl, serve):
    first, second = serve("first"), serve("second")
    urls = first.host, second.host, "http://a.test/", "https://a.test/", "a.test:81", f"{first.host}@b.test"
    assert (await curl([first.host], *urls))[1] == [second.host, "a.test", "a.test:81", "b.test"]
    assert (second.requests, curl.looked_up) == ([], ["127.0.0.1"])
    assert (await curl([first.host], "-H", "Host: c.test", "-d", "it", first.host))[0] == f"{first.host} got it"


def test_special_addresses_are_not_public():
    special = ["127.0.0.2", "10.0.0.1", "169.254.0.1", "100.64.0.1", "0.0.0.0", "fe80::1", "fd00::1", "::ffff:10.0.0.1"]
    assert not any(map(is_public, [*special, "64:ff9b::a00:1", "224.0.0.1"]))
    assert all(map(is_public, ["1.2.3.4", "2600::1"]))


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["https://files.test/simple"], "Pass --allow-host files.test"),
        (["*.files.test"], "no wildcard"),
        (["files.test:99999"], "is not HOST or HOST:PORT"),
        (["files.test", "--allow-network"], "one or the other"),
        (["files.test", "--sandbox", "local"], "Leave out --sandbox local"),
    ],
)
def test_a_value_that_cannot_be_honoured_stops_the_command(cli, make_skill, flags, message):
    assert message in cli("iterate", make_skill(case()), "--dry-run", "--allow-host", *flags, code=2).err
