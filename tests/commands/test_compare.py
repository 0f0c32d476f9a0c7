"""`compare` and `--epochs auto`."""

import threading

import pytest

from tests.support.scripted import say
from tests.support.skills import NO_TOOLS, case, has_skill
from tests.support.wire import Reply

SMALL, LARGE = "claude-haiku-4-5", "claude-sonnet-4-5"
MODELS = ("--model", LARGE, "--model", SMALL)


@pytest.fixture
def skill(make_skill, model):
    """The large model needs no skill, and the small one does."""
    model.agent = lambda request: say("done" if has_skill(request) or request.body["model"] == LARGE else "No.")
    return make_skill(*[case()] * 3, config=NO_TOOLS + "[skill_eval]\nkeep_iterations = 1\n")


def test_each_cell_is_a_live_iteration_with_its_own_lift(cli, skill):
    result = cli("compare", skill, *MODELS, "--json").json
    cells = [(cell["model"], cell["iteration"], cell["pass_rate"], cell["lift"]) for cell in result["cells"]]
    assert cells == [(f"anthropic/{LARGE}", 1, 1, 0), (f"anthropic/{SMALL}", 2, 1, 1)]
    assert SMALL in result["cheapest"]
    assert all((skill / f"evals/workspace/iteration-{number}/report.html").is_file() for number in (1, 2))
    assert cli("grade", skill, "--iter", 1, "--json").json["metadata"]["comparison"] == 1


def test_every_combination_runs_at_once_under_one_grader(cli, model, make_skill):
    all_asked = threading.Barrier(8, timeout=60)
    model.agent = lambda request: say(f"done {all_asked.wait()}")
    skill = make_skill(case("It is `done`."), config=NO_TOOLS)
    result = cli(
        "compare", skill, *MODELS, "--delivery", "loaded", "--delivery", "agents-md", "--epochs", 1, "--json"
    ).json
    assert len({(cell["model"], cell["delivery"]) for cell in result["cells"]}) == 4
    assert {request.body["model"] for request in model.asked("grader")} == {LARGE}


def test_resume_makes_only_what_the_cells_lack(cli, model, skill):
    working = model.agent
    model.agent = lambda request: Reply("Bad.", status=400) if request.body["model"] == SMALL else working(request)
    cli("compare", skill, *MODELS, "--epochs", 1, code=3)
    model.agent, model.requests[:] = working, []
    result = cli("compare", skill, *MODELS, "--epochs", 1, "--resume", "--json").json
    assert (result["number"], [cell["iteration"] for cell in result["cells"]]) == (1, [1, 2])
    assert [request.body["model"] for request in model.requests] == [SMALL] * 6


def test_a_dry_run_gives_the_cost_of_all_the_cells(cli, model, skill):
    each = [cli("validate", skill, "--model", name, "--dry-run", "--json").json for name in (LARGE, SMALL)]
    whole = cli("compare", skill, *MODELS, "--dry-run", "--json").json
    assert (whole["runs"], whole["cost_usd"]) == (36, pytest.approx(sum(cell["cost_usd"] for cell in each)))
    assert not model.requests


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ([], "only one combination"),
        (["--model", SMALL, "--model", f"anthropic/{SMALL}"], "only one combination"),
        (["--model", SMALL, "--model", "openai/gpt-4.1"], "OPENAI_API_KEY"),
        ([*MODELS, "--agent", "builtin", "--agent", "codex", "--sandbox", "folder"], "no shell"),
        ([word for n in range(33) for word in ("--model", f"m{n}")], "at most 32"),
    ],
)
def test_a_cell_that_cannot_run_stops_the_comparison_before_any_call(cli, model, skill, flags, cause):
    assert cause in cli("compare", skill, *flags, code=2).err
    assert not model.requests
    assert not (skill / "evals/workspace").exists()


def test_epochs_auto_stops_once_the_verdict_is_known(cli, model, skill):
    result = cli("validate", skill, "--model", SMALL, "--epochs", "auto", "--json").json
    epochs = result["metadata"]["runs_per_configuration"]
    assert (result["lift"]["verdict"], result["rounds"]["reason"]) == ("helps", "verdict")
    assert epochs < 8
    assert len(model.requests) == len(result["runs"]) == 6 * epochs


def test_epochs_auto_adds_rounds_up_to_the_most_and_reuses_no_baseline(cli, model, make_skill):
    seen = {True: 0, False: 0}

    def every_other_time(request):
        seen[has_skill(request)] += 1
        return say("done" if seen[has_skill(request)] % 2 else "No.")

    model.agent, skill = every_other_time, make_skill(case(), config=NO_TOOLS)
    cli("validate", skill, "-j", 1)
    result = cli("validate", skill, "-j", 1, "--epochs", "auto", "--max-epochs", 6, "--json").json
    assert (result["rounds"]["reason"], len(result["runs"])) == ("max_epochs", 12)
    assert not any(run["reused"] for run in result["runs"])


def test_a_cell_with_most_of_its_runs_missing_is_not_the_best(cli, model, make_skill):
    def agent(request):
        if "Hard" in request.text and request.body["model"] == LARGE:
            return Reply("Bad.", status=400)
        return say("No." if "Hardest" in request.text else "done")

    model.agent = agent
    skill = make_skill(case(), case(prompt="Hard."), case(prompt="Hardest."), config=NO_TOOLS)
    assert SMALL in cli("compare", skill, *MODELS, "--epochs", 1, "--json", code=3).json["best"]


def test_a_comparison_whose_cells_are_archived_is_not_paid_for_again(cli, model, skill):
    cli("compare", skill, *MODELS, "--epochs", 1)
    cli("iterate", skill)
    model.requests.clear()
    assert "archived" in cli("compare", skill, *MODELS, "--epochs", 1, "--resume", code=2).err
    assert not model.requests


def test_under_a_budget_pairs_are_judged_as_they_are_run(cli, model, make_skill):
    a_dollar_a_call = '[skill_eval.pricing]\n"claude-sonnet-5-6" = { input = 10000, output = 0 }\n'
    skill = make_skill(*[case()] * 4, config=NO_TOOLS + a_dollar_a_call)
    model.chooser = lambda request: say('{"reason": "Alike.", "choice": "neither"}')
    first = cli("validate", skill, "--prefer", "--max-cost", 20, "--json", code=3).json
    assert first["preference"]["ties"] >= 3
    last = cli("validate", skill, "--resume", "--json").json
    assert last["preference"]["ties"] == 12
