import json
import os
import shutil
import subprocess
import sys

import pytest

import skill_eval_inspect
from tests.support.scripted import bash, call, say, steps
from tests.support.skills import (
    FILE_TOOLS,
    NO_TOOLS,
    ROOT,
    benchmark,
    case,
    contains,
    has_skill,
    latest,
    skill_text,
    spawn,
    write,
)

SIGNED = case(contains("zanzibar"), contains("work"))


def signs_if_told(request):
    return say("work, zanzibar" if has_skill(request) else "work")


@pytest.fixture
def signer(make_skill, model):
    model.agent = signs_if_told
    return make_skill(SIGNED | {"name": "first"}, SIGNED, config=NO_TOOLS)


def test_validate_ends_in_a_benchmark_with_the_lift(cli, signer):
    ran = cli("validate", signer)
    result = benchmark(signer)
    assert result["lift"] | {"p_value": None} == {
        "mean": 0.5,
        "p_value": None,
        "verdict": "helps",
        "ci95": None,
        "cases": 2,
        "epochs_to_settle": None,
        "cases_to_settle": None,
        "missing": None,
    }
    assert result["run_summary"]["delta"]["pass_rate"] == "+0.50"
    assert result["counts"]["without_skill"] == {"planned": 6, "graded": 6, "errored": 0, "ungraded": 0, "review": 0}
    for expected in ("The skill helps", "3 of 3 without skill", "skill-eval view signer --iter 1"):
        assert expected in ran.out
    assert "[12/12]" in ran.err


def test_the_iteration_has_the_promised_files(cli, signer):
    cli("validate", signer)
    folder = latest(signer)
    assert {"benchmark.json", "benchmark.md", "report.html", "junit.xml"} <= {path.name for path in folder.iterdir()}
    run = folder / "eval-1-first/with_skill/run-3"
    assert json.loads((folder / "eval-1-first/eval_metadata.json").read_text())["prompt"] == "Do the work."
    assert (run / "outputs/response.md").read_text() == "work, zanzibar"
    assert json.loads((run / "timing.json").read_text())["total_tokens"] == 110
    grading = json.loads((run / "grading.json").read_text())
    assert grading["summary"] == {"passed": 2, "failed": 0, "total": 2, "pass_rate": 1}
    assert "timing" not in grading
    assert all((folder / "logs" / run["log"]).is_file() for run in benchmark(signer)["runs"])


@pytest.mark.parametrize(
    ("arguments", "model_id", "runs"),
    [
        (["iterate"], "claude-haiku-5-5", 2),
        (["run"], "claude-sonnet-5-6", 4),
        (["run", "--no-baseline", "--epochs", "2"], "claude-sonnet-5-6", 4),
        (["iterate", "--case", "first"], "claude-haiku-5-5", 1),
        (["iterate", "--model", "claude-haiku-4-5"], "claude-haiku-4-5", 2),
    ],
)
def test_each_command_has_its_model_arms_and_epochs(cli, model, signer, arguments, model_id, runs):
    result = cli(*arguments, signer, "--json").json
    assert len(result["runs"]) == len(model.requests) == runs
    assert {request.body["model"] for request in model.requests} == {model_id}


def test_tokens_and_cost_are_the_providers_and_the_agents_alone(cli, model, make_skill):
    reply = say("done")
    reply.input_tokens, reply.cached_tokens, reply.output_tokens = 1000, 4000, 200
    model.agent = lambda _: reply
    prices = '[skill_eval.pricing]\n"claude-haiku-5-5" = { input = 2, output = 10, cache_read = 0.5 }\n'
    result = cli("iterate", make_skill(case("It is done"), config=NO_TOOLS + prices), "--json").json
    (run,) = result["runs"]
    assert run["result"]["tokens"] == 5200
    assert run["result"]["cost_usd"] == pytest.approx((1000 * 2 + 4000 * 0.5 + 200 * 10) / 1e6)
    assert result["spent"]["agent"]["cold_cost_usd"] == pytest.approx((5000 * 2 + 200 * 10) / 1e6)
    assert result["spent"]["agent"]["warm_cost_usd"] == pytest.approx((5000 * 0.5 + 200 * 10) / 1e6)
    assert result["spent"]["grader"]["tokens"] == 2 * 110  # The trial call and the grading.
    assert result["metadata"]["runs_per_configuration"] == 1


def test_what_an_endpoint_does_not_report_is_null_with_one_warning(cli, model, signer, monkeypatch):
    reply = say("work")
    reply.input_tokens = 0
    model.agent = lambda _: reply
    monkeypatch.setenv("OWN_BASE_URL", f"{model.url}/v1")
    monkeypatch.setenv("OWN_API_KEY", "key")
    ran = cli("run", signer, "--model", "openai-api/own/homemade", "--json")
    assert ran.err.count("price of openai-api/own/homemade is unknown") == 1
    assert {(run["result"]["tokens"], run["result"]["cost_usd"]) for run in ran.json["runs"]} == {(None, None)}
    assert ran.json["run_summary"]["with_skill"]["tokens"]["mean"] is None


def test_runs_of_an_arm_open_with_identical_requests_whose_shared_part_is_first(cli, model, make_skill):
    cli("validate", make_skill(case(), case(prompt="Other work."), config=FILE_TOOLS), "--sandbox", "folder")
    with_skill = [request for request in model.requests if has_skill(request)]
    assert len({request.raw for request in with_skill}) == 2
    assert len({json.dumps([request.body["tools"], request.body["system"]]) for request in with_skill}) == 1
    assert "zanzibar" in with_skill[0].system


def test_a_case_with_a_missing_fixture_is_named_and_the_others_run(cli, make_skill):
    skill = make_skill(case(), case(files=["evals/files/absent.txt"]), config=NO_TOOLS)
    ran = cli("iterate", skill, code=3)
    assert "Case 2 was not run" in ran.out
    assert "absent.txt" in ran.err.splitlines()[0]
    assert [run["eval_id"] for run in benchmark(skill)["runs"]] == [1]


def test_a_case_with_nothing_to_grade_runs_for_review_outside_the_rates(cli, make_skill):
    result = cli("iterate", make_skill(case(), {"prompt": "Just look."}, config=NO_TOOLS), "--json").json
    assert result["counts"]["with_skill"] == {"planned": 2, "graded": 1, "errored": 0, "ungraded": 0, "review": 1}
    assert result["run_summary"]["with_skill"]["pass_rate"]["mean"] == 1


def test_a_plugins_skills_are_staged_together(cli, model, tmp_path):
    files = {f"skills/{name}/SKILL.md": skill_text(f"Rule of {name}.", name) for name in ("one", "two")}
    files |= {".claude-plugin/plugin.json": '{"name": "pair"}', "evals/evals.json": json.dumps([case()])}
    result = cli("iterate", write(tmp_path / "pair", files), "--sandbox", "folder", "--json").json
    assert result["metadata"]["skill_name"] == "pair"
    assert "Rule of one." in model.requests[0].system
    assert "Rule of two." in model.requests[0].system


def test_the_python_api_runs_and_grades(model, signer, capsys):
    config = skill_eval_inspect.load_config(signer)
    assert len(skill_eval_inspect.load_suite(config).cases) == 2
    result = skill_eval_inspect.run_suite(config, skill_eval_inspect.Options(epochs=1))
    assert (result.lift.mean, result.exit_code) == (0.5, 0)
    assert skill_eval_inspect.grade(config).lift == result.lift
    assert capsys.readouterr() == ("", "")


@pytest.mark.docker
def test_plain_inspect_runs_the_same_tasks_and_report_reads_its_logs(cli, model, make_skill, tmp_path):
    model.agent = lambda request: steps(bash(f"echo {has_skill(request)} > note.txt"))(request)
    skill = make_skill(*[case(contains("True", path="note.txt"), "It says `done`")] * 3)
    inspect = [sys.executable, "-m", "inspect_ai._cli.main", "eval", str(ROOT / "tasks/skill.py"), "-T", "skill=signer"]
    flags = ["--model", "anthropic/claude-haiku-5-5", "--epochs", "2", "--log-dir", "logs", "--display", "none"]
    done = subprocess.run([*inspect, *flags], capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    plain = cli("report", tmp_path / "logs", "--json").json
    ours = cli("validate", skill, "--epochs", "2", "--model", "claude-haiku-5-5", "--json").json
    assert (plain["lift"], plain["counts"]) == (ours["lift"], ours["counts"])
    assert plain["lift"]["mean"] == 0.5
    assert (tmp_path / "logs/eval-3/with_skill/run-2/outputs/note.txt").read_text() == "True\n"


def test_without_docker_a_suite_with_no_shell_runs_in_a_confined_folder(cli, model, make_skill, no_docker, tmp_path):
    secret = write(tmp_path, {"secret.txt": "host secret"}) / "secret.txt"
    escapes = [call("read_file", path=str(secret)), call("write_file", path=f"../../..{tmp_path}/out", content="x")]
    model.agent = steps(*escapes, call("write_file", path="a/b.txt", content="inside"), call("list_files"))
    ran = cli("iterate", make_skill(case(contains("inside", path="a/b.txt")), config=FILE_TOOLS))
    assert "temporary folder" in ran.err
    assert "100%" in ran.out
    assert "host secret" not in model.requests[-1].raw
    assert model.requests[-1].last == "a/b.txt"
    assert not (tmp_path / "out").exists()


def test_a_reader_that_leaves_early_ends_nothing(model, signer):
    with spawn("iterate", signer, stderr=subprocess.STDOUT) as process:
        process.stdout.readline()
        process.stdout.close()
    assert (process.returncode, benchmark(signer)["complete"]) == (0, True)


def test_runs_that_are_missing_are_pointed_out_and_the_rest_not_called_saturated(cli, signer):
    cli("iterate", signer)
    shutil.rmtree(latest(signer) / "eval-2/with_skill")
    assert [finding["kind"] for finding in cli("report", signer, "--json", code=3).json["findings"]] == [
        "stopped_early"
    ]


def test_a_home_that_cannot_be_written_stops_nothing(model, make_skill):
    environment = {name: value for name, value in os.environ.items() if not name.startswith("XDG_")}
    process = spawn("iterate", make_skill(case(), config=NO_TOOLS), env=environment | {"HOME": os.devnull})
    assert (process.communicate()[1].count("100%"), process.returncode) == (1, 0)


@pytest.mark.parametrize(
    "given", [{"effort": "huge"}, {"agent": "nope"}, {"cases": "12"}, {"cases": [1]}, {"epochs": "3"}]
)
def test_the_python_api_refuses_a_bad_option(given):
    with pytest.raises(skill_eval_inspect.SkillEvalError, match=next(iter(given))):
        skill_eval_inspect.Options(**given)


def test_the_python_api_never_ignores_max_cost_for_a_larger_ledger(model, make_skill):
    api = skill_eval_inspect
    with pytest.raises(api.SkillEvalError, match="max_cost"):
        api.run_suite(make_skill(case(), config=NO_TOOLS), api.Options(max_cost=1), ledger=api.Ledger(5))
    assert not model.requests
