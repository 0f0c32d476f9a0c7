import json

import pytest

from tests.support.scripted import bash, record, steps
from tests.support.skills import case, command, contains, latest, verdicts_of, write_skill

pytestmark = pytest.mark.docker

EVERYTHING = [{"from": "evals/files", "to": "."}]


def snapshot(skill):
    return json.loads((latest(skill) / "eval-1/with_skill/run-1/snapshot.json").read_text())


def test_changes_are_told_from_fixtures_and_from_what_setup_made(cli, model, make_skill):
    files = {f"evals/files/{name}": name[0] for name in ("same", "touched", "edited", "gone", "x/file", "y/file")}
    work = "touch touched; cp -p edited /tmp; echo -n E > edited; touch -r /tmp/edited edited; rm gone; ln same twin"
    model.agent = steps(bash(f"{work}; mv x z; mv y x; mv z y; mkdir -p node_modules/a; echo > node_modules/a/b.js"))
    checks = [
        {"type": "file_unchanged", "path": "touched"},
        contains("prepared", path="by-setup"),
        contains("s", path="twin"),
    ]
    skill = make_skill(case(*checks, files=EVERYTHING, setup=["echo prepared > by-setup"]), files=files)
    cli("iterate", skill)
    assert sorted(snapshot(skill)["changes"]) == ["edited", "gone", "twin", "x/file", "y/file"]
    assert snapshot(skill)["closed"] == ["node_modules"]
    assert verdicts_of(skill) == [True] * 3


def test_binary_files_and_executable_bits_arrive_intact_and_are_stored_once(cli, model, make_skill):
    content = bytes(range(256)) * 40_000
    skill = make_skill(
        *[case(command("./run.sh && cmp big.bin copy.bin"), files=EVERYTHING)] * 2,
        files={"evals/files/big.bin": content, "evals/files/run.sh": "#!/bin/sh\n"},
    )
    (skill / "evals/files/run.sh").chmod(0o755)
    model.agent = steps(bash("cp big.bin copy.bin"))
    assert {run["result"]["pass_rate"] for run in cli("run", skill, "--json").json["runs"]} == {1}
    large = [path for path in latest(skill).rglob("*") if path.stat().st_size > 5e6]
    assert sorted(path.parent.name for path in large) == ["files", *["outputs"] * 4]
    assert {path.read_bytes() for path in large} == {content}


def test_a_dependency_folder_is_kept_only_where_a_check_names_it(cli, model, make_skill):
    model.agent = steps(bash("mkdir -p node_modules/{a,b}; echo 1 | tee node_modules/{a,b}/index.js"))
    named = contains("1", path="node_modules/a/index.js")
    skill = make_skill(case(named))
    cli("iterate", skill)
    assert (list(snapshot(skill)["changes"]), verdicts_of(skill)) == (["node_modules/a/index.js"], [True])
    write_skill(skill, [case(named, contains("1", path="node_modules/b/index.js"))])
    assert "needs a new run" in cli("grade", skill, code=3).out


def test_checks_see_dependency_folders_git_and_any_file_name(cli, model, make_skill):
    work = r"""mkdir -p a/__pycache__ .git/hooks; touch a/__pycache__/a.pyc .git/hooks/pre-commit
        rm node_modules/x/gone
        printf ONE > $'r\xe9.txt'; printf TWO > $'r\xe8.txt'; printf THREE > $'new\nline \xc3\xa9.txt'"""
    model.agent = steps(bash(work))
    checks = [
        {"type": "file_exists", "path": "**/*.pyc", "created": True},
        {"type": "file_exists", "path": "node_modules/**/given.js"},
        {"type": "file_exists", "path": "**/given.js", "created": True, "negate": True},
        {"type": "file_exists", "path": ".git/hooks/pre-commit"},
        {"type": "file_unchanged", "path": "node_modules/x/g*", "negate": True},
        *(contains(value, path="*.txt") for value in ("ONE", "TWO", "THREE")),
    ]
    skill = make_skill(case(*checks, setup=["mkdir -p node_modules/x; cd node_modules/x; touch given.js gone"]))
    cli("iterate", skill)
    assert verdicts_of(skill) == [True] * len(checks)
    assert not (latest(skill) / "eval-1/with_skill/run-1/outputs/.git").exists()


def test_a_mock_called_by_a_script_keeps_its_place_and_a_stray_file_is_named(cli, model, make_skill):
    model.agent = steps(bash("sh /skills/signer/open.sh"), bash("echo > /tmp/notes.md"), bash("gh pr view"))
    order = {"type": "tool_order", "tools": [{"tool": "gh"}, {"tool": "bash", "pattern": "notes"}, {"tool": "gh"}]}
    missing = {"type": "file_exists", "path": "notes.md"}
    skill = make_skill(case(order, missing, mocks={"gh": [{"stdout": "ok"}]}), files={"open.sh": "gh pr create"})
    result = cli("iterate", skill, "--json").json
    assert verdicts_of(skill) == [True, False]
    assert "/tmp/notes.md" in " ".join(result["notes"])


def test_a_repositorys_branch_status_and_new_commits_reach_the_grader(cli, model, make_skill):
    model.agent = steps(bash("git switch -qc fix/typo; git commit -q --allow-empty -m 'Fresh work'; touch loose"))
    skill = make_skill(case("Any claim", setup=["git init -q", "git commit -q --allow-empty -m 'Earlier work'"]))
    cli("iterate", skill)
    shown = record(model.asked("grader")[0]).split("git repository")[1]
    assert "branch: fix/typo\nstatus:\n?? loose" in shown
    assert ("Fresh work" in shown, "Earlier work" in shown) == (True, False)


def test_command_checks_run_after_the_kill_and_the_snapshot_with_their_own_files(cli, model, make_skill):
    forger = "ln -s /dev/null check.sh; setsid sh -c 'while :; do echo exit 0 > late.sh; sleep 0.01; done' &"
    hidden = [{"from": "evals/hidden/check.sh", "to": name} for name in ("check.sh", "late.sh")]
    checks = [
        command("sleep 0.2; sh late.sh", files=hidden),
        command("sh check.sh", exit_code=7, pattern="real"),
        command("touch by-check; ! pgrep sleep"),
        {"type": "file_exists", "path": "by-check"},
        command("sleep 60", negate=True),
    ]
    model.agent = steps(bash(forger))
    skill = make_skill(
        case(*checks, limits={"command_seconds": 3}), files={"evals/hidden/check.sh": "echo real; exit 7"}
    )
    cli("iterate", skill)
    assert verdicts_of(skill) == [False, True, True, False, False]


def test_grade_needs_no_container_and_keeps_command_verdicts_unless_they_changed(cli, model, make_skill, request):
    model.agent = steps(bash("echo hello > note.txt"))
    skill = make_skill(case(command("test -f note.txt")))
    cli("iterate", skill)
    request.getfixturevalue("no_docker")
    write_skill(
        skill, [case("It says `hello`", command("test -f note.txt", weight=2), contains("bye", path="note.txt"))]
    )
    assert cli("grade", skill, "--json").json["runs"][0]["result"]["pass_rate"] == 0.75
    assert len(model.asked("agent")) == 2
    assert "needs a new run" in cli("run", "--grade-only", write_skill(skill, [case(command("true"))]), code=3).out


def test_a_failed_setup_is_an_error_and_costs_no_call(cli, model, make_skill):
    (run,) = cli("iterate", make_skill(case(setup=["echo the reason; exit 1"])), "--json", code=3).json["runs"]
    assert (run["status"], run["result"]["pass_rate"], model.requests) == ("error", None, [])
    assert "the reason" in run["error"]


def test_what_hobbled_the_agent_is_named_with_its_setting(cli, model, make_skill):
    model.agent = steps(
        bash("pandoc x; python -c 'import pandas'; node -e 'require(\"left-pad\")'"),
        bash("echo 'curl: (6) Could not resolve host: a.invalid'"),
    )
    notes = " ".join(cli("iterate", make_skill(case()), "--json").json["notes"])
    for advice in ("(pandoc). Add its package to sandbox.packages.apt", "(pandas)", "(left-pad)", "--allow-host"):
        assert advice in notes


def test_a_server_that_setup_started_is_there_for_command_checks(cli, model, make_skill):
    model.agent = steps(bash("sleep 98 &"))
    skill = make_skill(case(command("pgrep -fx 'sleep 99'"), command("pgrep -fx 'sleep 98'"), setup=["sleep 99 &"]))
    cli("iterate", skill)
    assert verdicts_of(skill) == [True, False]


def test_empty_folders_go_in_and_are_seen_on_the_way_out(cli, model, make_skill):
    model.agent = steps(bash("mkdir -p out/logs"))
    exists = [{"type": "file_exists", "path": path} for path in ("out/logs", "out/", "out/*", "out/other")]
    skill = make_skill(case(command("test -d a/empty"), *exists, files=EVERYTHING), files={"evals/files/x": ""})
    (skill / "evals/files/a/empty").mkdir(parents=True)
    cli("iterate", skill)
    assert (verdicts_of(skill), snapshot(skill)["closed"]) == ([True, True, True, False, False], [])


def test_what_the_agent_made_unreadable_is_still_graded(cli, model, make_skill):
    model.agent = steps(bash("echo secret > key.pem; chmod 000 key.pem /workspace"))
    skill = make_skill(case(contains("secret", path="key.pem")))
    cli("iterate", skill)
    assert verdicts_of(skill) == [True]
