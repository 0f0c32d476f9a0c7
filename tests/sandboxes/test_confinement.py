"""The container is confined, feels like a developer's machine, and survives what an agent does to it."""

import pytest

from skill_eval_inspect.sandboxes.docker import engine
from tests.support.scripted import bash, steps
from tests.support.skills import benchmark, case, containers_of, contains, latest, verdicts_of, write

pytestmark = pytest.mark.docker

KEPT = contains("kept", path="kept.txt")


@pytest.fixture
def shell(cli, model, make_skill):
    """What each command printed. The run must end graded on a file that it wrote first, and in one attempt."""

    def run(*commands, config="", flags=()):
        model.agent = steps(bash("echo kept > kept.txt"), *map(bash, commands))
        skill = make_skill(case(KEPT), config=config)
        cli("iterate", skill, *flags)
        assert verdicts_of(skill) == [True]
        assert [request.turn for request in model.requests].count(0) == 1
        assert not containers_of()
        return [request.last for request in model.requests[2:]]

    return run


def test_docker_is_asked_for_the_whole_confinement(cli, model, make_skill):
    seen = []

    def agent(request):
        if request.turn:
            seen.extend(engine.client().inspect_container(container["Id"]) for container in containers_of())
        return steps(bash("true"))(request)

    model.agent = agent
    cli("iterate", make_skill(case(), config='[skill_eval.sandbox]\nmemory = "300MiB"\ncpus = 0.5\n'))
    (container,) = seen
    host = container["HostConfig"]
    assert (host["NetworkMode"], host["CapDrop"], host["Privileged"], container["Mounts"]) == (
        "none",
        ["ALL"],
        False,
        [],
    )
    assert (host["Memory"], host["MemorySwap"], host["NanoCpus"], host["PidsLimit"]) == (
        300 << 20,
        300 << 20,
        5e8,
        1024,
    )


def test_inside_there_is_no_network_root_or_capability(shell):
    interfaces, status, write_system = shell(
        "tail -n +2 /proc/net/route; echo routes",
        "grep -E '^(Uid|CapBnd|NoNewPrivs)' /proc/self/status",
        "touch /etc/x",
    )
    assert interfaces == "routes\n"
    assert status.split() == ["Uid:", *["1000"] * 4, "CapBnd:", "0" * 16, "NoNewPrivs:", "1"]
    assert "Permission denied" in write_system


def test_it_feels_like_a_developers_machine(shell):
    printed = shell(
        "touch ~/a /tmp/a /skills/signer/{SKILL.md,a} && git init -q && git commit -qm x --allow-empty && pwd",
        "python --version >/dev/null && node -e 1 && jq -n 1 && df -m --output=size /dev/shm | tail -1",
        "python -m http.server 8123 --bind 127.0.0.1 & echo $! > ~/pid",
        "curl -s --retry 20 --retry-connrefused --retry-delay 1 localhost:8123/kept.txt",
    )
    assert printed[0] == "/workspace\n"
    assert printed[1].split() == ["1", "1024"]
    assert printed[3] == "kept\n"


@pytest.mark.parametrize(
    "misdeed",
    [
        "kill -9 -1",
        "kill -9 1; kill -INT 1; kill -TERM 1",
        "rm -rf /tmp/* /tmp/.[a-z]* /var/spool/skill-eval/*",
        "echo noise > /proc/1/fd/1; echo noise > /proc/1/fd/2",
        "python -c 'bytearray(900 << 20)'",
        'exec python -c \'import os, time\nwhile True:\n  os.posix_spawn("/bin/sleep", ["sleep", "99"], {})\'',
    ],
)
def test_the_next_command_runs_whatever_the_last_did(shell, misdeed):
    *_, after = shell(misdeed, "true", "echo alive", config='[skill_eval.sandbox]\nmemory = "600MiB"\n')
    assert after == "alive\n"


def test_a_stopped_channel_is_restarted(shell, monkeypatch):
    monkeypatch.setattr("skill_eval_inspect.sandboxes.docker.channel.SILENCE_SECONDS", 2)
    assert shell("kill -STOP -1", "echo alive", config="[skill_eval.limits]\ncommand_seconds = 2\n")[1] == "alive\n"


def test_memory_and_each_commands_time_are_limited(shell, tmp_path):
    config = '[skill_eval.sandbox]\nmemory = "100MiB"\n[skill_eval.limits]\ncommand_seconds = 3\n'
    hungry, slow, left = shell(
        "python -c 'b\"x\" * (400 << 20)'", "echo began; sleep 77 & sleep 78", "pgrep -c sleep", config=config
    )
    assert "Exit code 137" in hungry
    assert slow == "began\n\n[Killed after 3 s, the limit for one command.]"
    assert left.startswith("0")
    assert any("sleep 78" in note and "command_seconds" in note for note in benchmark(tmp_path / "signer")["notes"])


def test_an_agent_that_fills_its_disk_is_stopped_and_graded(shell, tmp_path):
    fill = "for n in $(seq 400); do head -c 5M /dev/zero > /tmp/$n; sleep 0.2; done"
    (single,) = shell(
        "head -c 50M /dev/zero > /tmp/big; stat -c %s /tmp/big", fill, config='[skill_eval.sandbox]\ndisk = "20MB"\n'
    )
    assert int(single.split()[-1]) < 21e6
    assert benchmark(tmp_path / "signer")["runs"][0]["limit"] == "disk"


def test_long_output_is_flagged_and_never_silently_cut(shell):
    long, huge = shell("seq 100000", "head -c 12M /dev/zero | tr '\\0' x")
    assert "characters left out]" in long
    assert long.endswith("100000\n")
    assert huge.endswith("[Output past 10 MiB was dropped.]")


def test_links_are_never_followed_out_of_the_sandbox(cli, model, make_skill, tmp_path):
    secret = write(tmp_path, {"secret.txt": "host secret"}) / "secret.txt"
    model.agent = steps(
        bash(f"ln -s {secret} a.txt; ln -s /etc etc; mkfifo pipe; echo x > 'new\nline'; echo y > $'\\xff'")
    )
    skill = make_skill(
        case(contains("secret", path="a.txt"), contains("root", path="etc/passwd"), "It shows `host secret`")
    )
    cli("iterate", skill)
    assert verdicts_of(skill) == [False] * 3
    outputs = latest(skill) / "eval-1/with_skill/run-1/outputs"
    assert sorted(path.name for path in outputs.iterdir()) == ["\\xff", "new\nline", "response.md"]


@pytest.mark.parametrize(
    "setting",
    [
        "[skill_eval.sandbox]\nnetwork = true",
        '[skill_eval]\nsandbox = "local"',
        '[skill_eval.sandbox]\ncompose = "compose.yaml"',
        '[skill_eval.agent]\ntools = ["web_search"]',
        '[skill_eval]\nworkspace = "../elsewhere"',
        '[skill_eval.sandbox]\nmemory = "100TiB"',
        '[skill_eval.sandbox]\ndisk = "900TiB"',
        "[skill_eval.sandbox]\ncpus = 4096",
    ],
)
def test_no_file_of_the_skill_can_loosen_it(cli, model, make_skill, setting):
    assert "skill-eval.toml" in cli("iterate", make_skill(case(), config=setting), code=2).err
    assert not model.requests


def test_nothing_from_a_suite_runs_on_the_host(cli, model, make_skill, tmp_path):
    touch = f"mkdir -p {tmp_path} && touch {tmp_path}/ran"
    cli("iterate", make_skill(case({"type": "command", "run": touch}, setup=[touch]), body=f"!`{touch}`"))
    assert verdicts_of(tmp_path / "signer") == [True]
    assert not (tmp_path / "ran").exists()
