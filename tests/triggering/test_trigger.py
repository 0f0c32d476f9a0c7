import json

import pytest

from skill_eval_inspect.sandboxes.docker import launching
from tests.support.scripted import bash, call, say, steps
from tests.support.skills import BODY, DESCRIPTION, case, skill_text, write
from tests.support.wire import Reply

LOAD = call("skill", name="signer")
FOLDER = ("--sandbox", "folder")


def with_queries(skill, wanted, unwanted):
    queries = [{"query": prompt, "should_trigger": prompt in wanted} for prompt in [*wanted, *unwanted]]
    return write(skill, {"evals/trigger-eval.json": json.dumps(queries)})


@pytest.fixture
def skill(make_skill):
    return with_queries(make_skill(case()), ["Sign this.", "Initial that."], ["Sing this.", "Design that."])


@pytest.fixture
def neighbours(tmp_path):
    return write(tmp_path / "others", {"notary/SKILL.md": skill_text("Stamp it.", "notary", "Stamps things.")})


def fired(result):
    return [query["fired"] for query in result["queries"]]


def test_rates_are_over_queries_and_the_same_with_one_worker_and_ten(cli, model, skill):
    model.agent = lambda request: LOAD if "sign" in request.text.lower() else say("No need.")
    one, ten = (cli("trigger", skill, "-j", workers, "--json", *FOLDER).json for workers in (1, 10))
    assert fired(one) == fired(ten) == [3, 0, 0, 3]
    assert one["overall"] == ten["overall"]
    assert (one["overall"]["balanced"], one["overall"]["sensitivity_ci95"]) == (0.5, [0.0945, 0.9055])
    assert len(model.requests) == 24


def test_the_first_request_is_the_bare_query_with_the_description_and_none_of_the_body(cli, model, skill):
    ran = cli("trigger", skill, *FOLDER)
    assert {request.text for request in model.requests} == {"Sign this.", "Initial that.", "Sing this.", "Design that."}
    assert all(DESCRIPTION in request.system and BODY not in request.raw for request in model.requests)
    assert "Planned: 12 probes" in ran.err
    assert (skill / "evals/workspace/trigger-1/report.html").is_file()


@pytest.mark.docker
@pytest.mark.parametrize(
    ("script", "times", "containers"),
    [
        ([bash("ls"), call("skill", name="notary"), LOAD], 1, 4),
        ([call("list_files"), call("read_file", path="/skills/signer/SKILL.md")], 1, 0),
        ([bash("cd /skills/signer\nhead SKILL.md")], 1, 4),
        ([say("I am using the signer skill and have read /skills/signer/SKILL.md.")], 0, 0),
        ([call("skill", name="signer-pro")] * 9, 0, 0),
    ],
)
def test_firing_is_read_from_calls_and_only_a_command_starts_a_container(
    cli, model, skill, neighbours, monkeypatch, script, times, containers
):
    launched, launch = [], launching.launch
    monkeypatch.setattr(launching, "launch", lambda spec: launched.append(spec) or launch(spec))
    model.agent = steps(*script)
    assert fired(cli("trigger", skill, "--epochs", "1", "--neighbors", neighbours, "--json").json) == [times] * 4
    assert (len(launched), len(model.requests)) == (containers, 4 * min(len(script), 5))


@pytest.mark.docker
def test_files_written_before_the_first_command_are_in_its_container(cli, model, skill):
    model.agent = steps(
        call("write_file", path="a.txt", content="early"), bash("cat a.txt; echo late > b"), call("read_file", path="b")
    )
    cli("trigger", skill, "--epochs", "1")
    assert {request.last for request in model.requests if request.turn > 1} == {"early", "late\n"}


def test_the_neighbour_that_took_a_query_is_named(cli, model, skill, neighbours):
    model.agent = lambda request: steps(call("skill", name="notary" if "Initial" in request.text else "signer"))(
        request
    )
    ran = cli("trigger", skill, "--neighbors", neighbours, "--min-trigger-score", "0.5", *FOLDER, code=1)
    assert "taken by notary" in next(line for line in ran.out.splitlines() if "Initial that." in line)


def test_a_crashed_probe_is_neither_a_miss_nor_a_silence(cli, model, skill):
    model.agent = lambda request: (
        Reply(status=400) if "that" in request.text else LOAD if "Sign" in request.text else say("No.")
    )
    result = cli("trigger", skill, "--json", *FOLDER, code=3).json
    assert [query["errors"] for query in result["queries"]] == [0, 3, 0, 3]
    assert result["overall"]["balanced"] == 1
    model.agent = lambda _: Reply(status=400)
    overall = cli("trigger", skill, "--json", *FOLDER, code=3).json["overall"]
    assert (overall["sensitivity"], overall["specificity"], overall["balanced"]) == (None, None, None)


def test_a_probe_that_runs_out_of_time_is_unknown(cli, model, skill):
    model.latency = 4
    write(skill, {"skill-eval.toml": "[skill_eval.limits]\nseconds = 1\n"})
    assert {query["errors"] for query in cli("trigger", skill, "--json", *FOLDER, code=3).json["queries"]} == {3}


def test_the_users_files_are_unchanged_during_and_after(cli, model, skill, tmp_path):
    def files():
        return {
            path: path.read_bytes() for path in tmp_path.rglob("*") if path.is_file() and "workspace" not in path.parts
        }

    before, during = files(), []
    model.agent = lambda request: (
        during.append(files()) or steps(call("write_file", path="/skills/signer/SKILL.md", content=""))(request)
    )
    cli("trigger", skill, "--epochs", "1", *FOLDER)
    assert [*during, files()] == [before] * 9


def test_a_skill_that_opts_out_gets_an_explanation_and_no_probes(cli, model, skill):
    write(skill, {"SKILL.md": skill_text(extra="disable-model-invocation: true\n")})
    assert "never loads it by itself" in cli("trigger", skill).out
    assert not model.requests


def test_probes_run_without_docker(cli, skill, no_docker):
    assert "Docker is not available" in cli("trigger", skill).err


def test_generate_drafts_twenty_marked_queries_and_overwrites_nothing(cli, model, make_skill):
    draft = {"should_trigger": [f"Sign {n}" for n in range(10)], "near_misses": [f"Sing {n}" for n in range(10)]}
    model.proposer = lambda _: say(json.dumps(draft))
    skill = make_skill(case())
    cli("trigger", skill, "--generate")
    first = (skill / "evals/trigger-eval.json").read_text()
    assert "Model-written" in first
    draft["near_misses"][0] = "Another"
    assert "draft" in cli("trigger", skill, "--generate").out
    assert (skill / "evals/trigger-eval.json").read_text() == first
    read = cli("lint", skill, "--json").json
    assert [query["should_trigger"] for query in read["triggers"]] == [True] * 10 + [False] * 10
    assert not [problem for problem in read["problems"] if "trigger-eval" in problem["message"]]


def test_a_slash_name_is_a_command_only_at_the_start_of_a_query(cli, model, skill):
    assert fired(
        cli("trigger", with_queries(skill, ["/signer now"], ["Add a /signer route."]), "--json", *FOLDER).json
    ) == [3, 0]
    assert {request.text for request in model.requests} == {"Add a /signer route."}


def test_a_reply_that_was_cut_short_is_unknown(cli, model, skill):
    model.agent = lambda _: Reply("I will now call", cut_short=True)
    assert {query["errors"] for query in cli("trigger", skill, "--json", *FOLDER, code=3).json["queries"]} == {3}
