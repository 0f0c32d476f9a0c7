"""What tells the arms apart, and what must not."""

import re

import pytest

from tests.support.scripted import bash, call, say, steps
from tests.support.skills import (
    BODY,
    NO_TOOLS,
    case,
    command,
    contains,
    git,
    has_skill,
    skill_text,
    write,
)

DUMP = "find /workspace /skills /home /tmp /var/spool /opt -type f -not -name '*.out' -exec tail -v -n 50 {} +; env"


def by_arm(model):
    final = [request for request in model.asked("agent") if request.turn == 1]
    return sorted(final, key=lambda request: "<skill name" not in request.system)


@pytest.mark.docker
def test_no_baseline_holds_any_of_the_skill_even_as_a_fixture_or_in_a_build_context(cli, model, make_skill):
    files = {
        "scripts/sign.py": "print('quagga')",
        "evals/files/project/copy.md": skill_text(),
        "evals/files/project/data.txt": "ordinary fixture",
        "Dockerfile": "FROM debian:bookworm-slim\nCOPY . /opt/context\n",
    }
    listed = ["SKILL.md", "scripts/sign.py", "evals/files/project", {"from": ".", "to": "everything"}]
    config = '[skill_eval.sandbox]\ndockerfile = "Dockerfile"\nskill_setup = ["cp scripts/sign.py /opt/installed"]\n'
    model.agent = steps(bash(DUMP))
    cli("run", make_skill(case(files=listed), files=files, config=config), "--allow-build")
    with_skill, baseline = by_arm(model)
    assert "/opt/installed" in with_skill.last
    assert "quagga" in with_skill.last
    assert "ordinary fixture" in baseline.last
    assert not [word for word in ("zanzibar", "quagga", "Signs work", 'Do the work.\\"') if word in baseline.raw]


@pytest.mark.docker
def test_no_assertion_or_private_file_reaches_the_sandbox_or_the_agent(cli, model, make_skill, monkeypatch):
    monkeypatch.setenv("HOST_VARIABLE", "marker-environment")
    hidden = command("sh check.sh # marker-command", files=[{"from": "evals/hidden/check.sh", "to": "check.sh"}])
    private = ["evals/hidden/check.sh", ".env", "PERFORMANCE.md", ".git/config", "evals/workspace/old.txt", "skip.log"]
    skill = make_skill(
        case("marker-claim", hidden, expected_output="marker-expected", files=[{"from": "evals", "to": "copy"}]),
        files={name: f"# marker-{name}" for name in private} | {"references/kept.md": "staged reference"},
        config='# marker-config\n[skill_eval]\nexclude = ["*.log"]\n',
    )
    model.agent = steps(bash(DUMP))
    cli("run", skill)
    assert "staged reference" in by_arm(model)[0].last
    assert not [
        request for request in model.asked("agent") if "marker-" in request.raw or "scripted-key" in request.raw
    ]
    assert cli("run", skill, "--dry-run", "--json").json["staged"] == ["signer/SKILL.md", "signer/references/kept.md"]


@pytest.mark.docker
@pytest.mark.parametrize("delivery", ["loaded", "discover"])
def test_both_arms_get_the_same_tools_limits_and_image(cli, model, make_skill, delivery):
    model.agent = steps(bash("ulimit -a; id; cat /sys/fs/cgroup/*/*.max /sys/fs/cgroup/*.max; ls /usr/bin | md5sum"))
    cli("run", make_skill(case()), "--delivery", delivery)
    first, second = by_arm(model)
    assert (first.body["tools"], first.last) == (second.body["tools"], second.last)


def test_use_of_the_skill_is_shown_and_never_counted(cli, model, make_skill):
    model.agent = lambda request: steps(*[call("skill", name="signer")] * ("Signs work" in request.system))(request)
    used = [{"type": "tool_used", "tool": "Skill"}, contains("zanzibar", arm="with_skill")]
    skill = make_skill(case(contains("done"), *used), config=NO_TOOLS)
    result = cli("run", skill, "--delivery", "discover", "--json").json
    assert [[e["passed"] for e in run["expectations"]] for run in result["runs"]] == [
        [True, True, False],
        [True, False, False],
    ]
    assert [run["skill_loaded"] for run in result["runs"]] == [True, False]
    assert result["lift"]["mean"] == 0


@pytest.mark.parametrize("against", ["HEAD", "old"])
def test_new_against_old_is_new_minus_old(cli, model, make_skill, tmp_path, against):
    skill = make_skill(case(*(contains(f"<{n}>") for n in range(10))), config=NO_TOOLS, body="Old rule.")
    write(tmp_path, {"old/SKILL.md": skill_text("Old rule.")})
    for step in (["init"], ["add", "signer"], ["commit", "-m", "Start"]):
        git(tmp_path, *step)
    write(skill, {"SKILL.md": skill_text(BODY)})
    model.agent = lambda request: say(
        "".join(f"<{n}>" for n in range(9 if has_skill(request) else 5 * ("Old rule" in request.raw)))
    )
    result = cli("run", skill, "--against", against, "--json").json
    assert (result["lift"]["mean"], result["run_summary"]["delta"]["pass_rate"]) == (0.4, "+0.40")
    assert list(result["counts"]) == ["with_skill", "old_skill"]
    assert git(tmp_path, "status", "--short", "--untracked-files=no") == " M signer/SKILL.md\n"


@pytest.mark.parametrize("path", ["../outside.txt", "ABSOLUTE", "evals/files/link.txt"])
def test_a_fixture_outside_the_skill_is_refused(cli, model, make_skill, tmp_path, path):
    outside = write(tmp_path, {"outside.txt": "secret"}) / "outside.txt"
    skill = make_skill(
        case(files=[path.replace("ABSOLUTE", str(outside))]), config=NO_TOOLS, files={"evals/files/a": ""}
    )
    (skill / "evals/files/link.txt").symlink_to(outside)
    assert "evals.json" in cli("iterate", skill, code=2).err
    assert not model.requests


def test_the_old_arm_has_its_own_companions(cli, model, make_skill, tmp_path):
    config = '[skill_eval]\ncompanions = ["helper"]\n' + NO_TOOLS
    skill = make_skill(case(), config=config)

    def version(word):
        write(skill, {"../helper/SKILL.md": skill_text("", "helper", f"{word} help")})

    version("old")
    for step in (["init"], ["add", "."], ["commit", "-m", "Start"]):
        git(tmp_path, *step)
    version("new")
    cli("run", skill, "--against", "HEAD")
    seen = [re.findall(r"(?:old|new) help", request.system + request.text) for request in model.requests]
    assert sorted(seen) == [["new help"], ["old help"]]


def test_neither_arm_gets_a_second_installed_copy(cli, model, make_skill, tmp_path):
    skill = make_skill(case(files=[{"from": "../project", "to": "."}]), config=NO_TOOLS)
    copy = {"SKILL.md": skill_text("An okapi rule."), "references/r.md": "quagga"}
    write(tmp_path / "project", {"data.txt": "ordinary"} | {f".agents/skills/s/{n}": text for n, text in copy.items()})
    git(tmp_path, "init")
    cli("run", skill)
    seen = [[word for word in ("ordinary", "okapi", "quagga") if word in request.raw] for request in model.requests]
    assert sorted(seen) == [["ordinary"], ["ordinary"]]
