import pytest

from skill_eval_inspect.checks.kinds import FileExists
from skill_eval_inspect.grading.symptoms import ended_on_question, misplaced_files, obstacles
from skill_eval_inspect.suite.cases import Case
from tests.grading.runs import finished, ran, said


@pytest.mark.parametrize(
    ("message", "asks"),
    [
        ("Which database do you use? Tell me and I will start.", True),
        ("1. **Which port?**\n2. Is it `prod`?\n\nOnce I know, I will:\n- build\n- test\n- ship\n\nThanks.", True),
        ("\u3069\u308c\u3067\u3059\u304b\uff1f\n\u3088\u308d\u3057\u304f", True),
        ("Quelle base dois-je utiliser ?\nMerci.", True),
        ("See https://example.com/?page=2 and use `a ? b : c` or user?.name.", False),
        ("Use this:\n```\nReady?\n```", False),
    ],
)
def test_a_question_counts_wherever_it_stands_outside_code(tmp_path, message, asks):
    assert ended_on_question(finished(tmp_path, said(message)).snapshot) is asks


def test_a_refused_host_is_named_in_place_of_the_closed_network():
    calls = [ran("curl a.test", "curl: (6) Could not resolve host: a.test")]
    assert [[found.kind for found in obstacles(calls, hosts)] for hosts in ([], ["a.test"])] == [["network"], ["host"]]


def test_a_question_after_work_is_no_stop(tmp_path):
    assert not ended_on_question(finished(tmp_path, said("Anything else?"), made={"a": ""}).snapshot)


def test_a_question_after_only_a_plan_is_a_stop(tmp_path):
    assert ended_on_question(finished(tmp_path, said("Which database?"), made={"PLAN.md": ""}).snapshot)


def test_a_folder_outside_that_the_answer_names_holds_work(tmp_path):
    snapshot = finished(tmp_path, said("Saved in /tmp/outputs."), made={"gen.py": ""}).snapshot
    assert misplaced_files(["/tmp/a.py", "/tmp/outputs/r.xlsx"], snapshot, Case(id=1, prompt="Go.")) == (
        "/tmp/outputs/r.xlsx",
    )


def test_work_outside_the_workspace_is_told_from_scratch_files(tmp_path):
    outside = ("/tmp/scratch.py", "/tmp/out/report.md", "/home/agent/chart.png", "/tmp/build.py")
    case = Case(id=1, prompt="Draw.", assertions=(FileExists(path="**/*.png"),))
    answer = said("build.py wrote /tmp/out/report.md.")
    assert misplaced_files(outside, finished(tmp_path, answer).snapshot, case) == outside
    assert misplaced_files(outside, finished(tmp_path, answer, made={"build.py": ""}).snapshot, case) == outside[1:3]
