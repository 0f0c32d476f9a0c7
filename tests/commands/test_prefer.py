import io
import json

import pytest
from PIL import Image

from skill_eval_inspect.results.preferences import sign_test
from tests.support.scripted import call, say
from tests.support.skills import BODY, FILE_TOOLS, NO_TOOLS, case, has_skill, skill_text, write, write_skill
from tests.support.wire import Reply

CASES = [case(prompt=f"Job {n}.") for n in range(2)]


def picks(choice):
    return say(json.dumps({"reason": "Scripted.", "choice": choice}))


def picks_the_polished(request):
    first, second = ("polished" in result for result in request.text.split("The second result:"))
    return picks("neither" if first == second else "first" if first else "second")


def tally(result):
    return [result["preference"][name] for name in ("wins", "ties", "losses", "missing")]


@pytest.fixture
def skill(make_skill, model):
    model.agent = lambda request: say("done, polished" if has_skill(request) else "done")
    model.chooser = picks_the_polished
    return make_skill(*CASES, config=NO_TOOLS)


def test_it_finds_what_the_assertions_miss_and_leaves_out_excluded_cases(cli, model, skill):
    write_skill(skill, [*CASES, case(prompt="/signer now")], NO_TOOLS)
    result = cli("validate", skill, "--prefer", "--json").json
    assert (tally(result), result["preference"]["p_value"], result["lift"]["mean"]) == ([6, 0, 0, 0], 0.03125, 0)
    assert len(model.asked("chooser")) == 12
    assert sum(used["calls"] for used in result["spent"].values()) == model.calls + len(model.trials)
    assert "the grader prefers the results with the skill" in cli("report", skill).out


def test_a_grader_that_always_picks_the_first_gives_only_ties(cli, model, skill):
    model.chooser = lambda _: picks("first")
    result = cli("run", skill, "--prefer", "--json").json
    assert (tally(result), result["preference"]["p_value"]) == ([0, 2, 0, 0], 1)


def test_grade_judges_stored_runs_with_no_assertions_against_an_old_version(cli, model, skill, tmp_path):
    write_skill(skill, [{"prompt": "Job."}], NO_TOOLS, body="Broken.")
    write(tmp_path, {"old/SKILL.md": skill_text()})
    assert cli("run", skill, "--against", "old", "--json", code=3).json["preference"] is None
    assert tally(cli("grade", skill, "--prefer", "--json").json) == [0, 0, 1, 0]
    assert len(model.asked("agent")) == 2


def test_the_grader_sees_files_and_pictures_and_nothing_that_tells_the_arm(cli, model, skill):
    picture = io.BytesIO()
    Image.new("RGB", (8, 8)).save(picture, "PNG")
    pictures = {f"evals/p/{n}.png": picture.getvalue() for n in range(12)}
    write_skill(skill, [case(files=list(pictures))], FILE_TOOLS, files=pictures)

    def agent(request):
        script = [call("write_file", path="out.txt", content="only in the file"), say("done")]
        return ([call("skill", name="signer"), *script] if "signer" in request.system else script)[request.turn]

    model.agent = agent
    cli("run", skill, "--prefer", "--delivery", "discover", "--sandbox", "folder")
    for request in model.asked("chooser"):
        assert (request.text.count("only in the file"), request.raw.count('"image/')) == (2, 20)
        assert not [word for word in ("skill", "signer", BODY) if word in request.raw]


def test_a_failed_choice_is_no_tie_is_resumed_and_never_replaces_one_that_was_made(cli, model, skill):
    model.chooser = lambda request: say("No.") if "Job 1" in request.text else picks_the_polished(request)
    assert tally(cli("run", skill, "--prefer", "--json", code=3).json) == [1, 0, 0, 1]
    model.chooser, asked = picks_the_polished, len(model.asked("chooser"))
    assert tally(cli("run", skill, "--prefer", "--resume", "--json").json) == [2, 0, 0, 0]
    assert len(model.asked("chooser")) == asked + 2
    model.chooser = lambda _: Reply("bad request", status=400)
    assert tally(cli("grade", skill, "--prefer", "--json", code=None).json) == [2, 0, 0, 0]


@pytest.mark.parametrize(("more", "fewer", "p"), [(0, 0, 1), (5, 0, 0.0625), (9, 1, 22 / 1024), (2, 5, 1)])
def test_the_sign_test(more, fewer, p):
    assert sign_test(more, fewer) == p
