import pytest

from skill_eval_inspect.errors import InputError
from skill_eval_inspect.reading.notes import Notes
from skill_eval_inspect.skill.skill import read_skill
from skill_eval_inspect.suite.dialects.suite_reader import read_suite
from skill_eval_inspect.suite.loading import load_subject
from skill_eval_inspect.suite.staged import private_paths, skill_paths, staged_files


def staged(author):
    config = author.config()
    return [file.to for file in staged_files(config, load_subject(config).skills[0])]


def test_only_the_skill_itself_is_staged(author):
    left_out = [
        *(
            "evals/files/a.md",
            "PERFORMANCE.md",
            ".env",
            "scripts/.env.local",
            ".git/config",
            "scripts/__pycache__/a.pyc",
        ),
        *("out/iteration-1/a.md", "docs/a.md", "scripts/a.log", "node_modules/a/a.js", "venv/pyvenv.cfg"),
        *("tests/input.csv", "tests/check.py", "tests/suite.baseline.json"),
    ]
    author.write(dict.fromkeys([*left_out, "scripts/run.py", "references/guide.md"], ""))
    check = {"type": "command", "run": "true", "files": ["tests/check.py"]}
    case = {"prompt": "p", "files": ["tests/input.csv", "references/guide.md"], "assertions": [check]}
    settings = '[skill_eval]\nsuite = "tests/suite.json"\nworkspace = "out"\nexclude = ["docs/", "*.log"]'
    author.write({"tests/suite.json": [case], "skill-eval.toml": settings})
    assert staged(author) == ["SKILL.md", "references/guide.md", "scripts/run.py"]


def test_a_case_that_sweeps_up_the_whole_skill_takes_nothing_from_it(author):
    assert staged(author.write({"guide.md": ""}).cases({"files": ["."]})) == ["SKILL.md", "guide.md"]


def test_an_old_version_elsewhere_leaves_out_its_suite_too(author):
    files = {"SKILL.md": "Old.", "tests/suite.json": "[]", "skill-eval.toml": "suite = 'tests/suite.json'", "a.md": ""}
    author.write(files | {f"evals/workspace/old/{name}": text for name, text in files.items()})
    old = read_skill(author.folder / "evals/workspace/old/SKILL.md")
    assert [file.to for file in staged_files(author.config(), old)] == ["SKILL.md", "a.md"]


def test_links_are_followed_inside_the_repository_but_not_into_the_suite(author):
    author.write({"../common/style.md": "shared"}).cases({})
    (author.folder / "references").symlink_to("../common")
    (author.folder / "answers.json").symlink_to("evals/evals.json")
    assert staged(author) == ["SKILL.md", "references/style.md"]


def test_a_link_out_of_the_repository_is_refused(author):
    (author.folder / "home").symlink_to(author.repository.parent)
    with pytest.raises(InputError, match="notes/home: the link leads outside"):
        staged(author)


def test_private_paths_are_the_suite_results_config_and_hidden_checks(author):
    private = ["skill-eval.toml", ".env", "evals/check.py", "evals/workspace/iteration-1/a", "evals/trigger-eval.json"]
    public = ["evals/files/a.md", "Dockerfile", ".env.example"]
    author.write(dict.fromkeys(private + public, ""))
    author.cases({"assertions": [{"type": "command", "run": "true", "files": ["evals/check.py"]}]})
    is_private = private_paths(author.config())
    assert all(is_private(author.folder / name) for name in (*private, "evals/evals.json", "../.git/HEAD"))
    assert not any(is_private(author.folder / name) for name in public)


def test_a_workspace_that_holds_the_skill_hides_only_results(author):
    is_private = private_paths(author.write({"../iteration-1/a": ""}).config(workspace="."))
    assert is_private(author.repository / "iteration-1/a")
    assert not is_private(author.folder / "SKILL.md")


def test_skill_paths_are_its_files_its_companions_and_copies_of_it(author):
    author.write({"../helper/SKILL.md": "Help.", "../helper/a.py": "", "skill-eval.toml": 'companions = ["helper"]'})
    author.write({"evals/files/copy.md": (author.folder / "SKILL.md").read_text(), "evals/files/a.md": "a"})
    is_the_skills = skill_paths(author.config(), load_subject(author.config()))
    assert all(is_the_skills(author.folder / name) for name in ("SKILL.md", "../helper/a.py", "evals/files/copy.md"))
    assert not is_the_skills(author.folder / "evals/files/a.md")


SUITE = {"evals": [{"prompt": "p", "assertions": ["secret"]}]}


def swept(author, source=".", **flags):
    author.write({"evals/sweep.json": [{"prompt": "p", "files": [{"from": source, "to": "."}]}]})
    config = author.config(suite=author.folder / "evals/sweep.json", **flags)
    return {fixture.to: fixture.source for fixture in read_suite(config, Notes()).cases[0].fixtures}


@pytest.mark.parametrize(
    "result",
    [
        "results/iteration-1/iteration.json",
        "results/iteration-2/eval-1/eval_metadata.json",
        "iteration-1/a/with_skill/run-1/grading.json",
        "results/archived-iterations/iteration-1/iteration.zip",
        "results/trigger-1/trigger.json",
        "results/tune-1/logs/round-0/a.eval",
    ],
)
def test_results_of_another_workspace_stay_out(author, result):
    kept = ["SKILL.md", "references/iteration-1/plan.md", "results/table.csv", "tune-2/song.json"]
    author.write(dict.fromkeys([result, *kept[1:]], "{}"))
    assert staged(author) == sorted(swept(author)) == kept
    assert private_paths(author.config())(author.folder / result)


def test_suites_that_the_command_does_not_use_stay_out_and_data_stays_in(author):
    suites = {
        "evals.json": [{"prompt": "p"}],
        "smoke.json": SUITE,
        "more.yaml": "- prompt: p\n  expectedOutput: secret",
        "broken.json": '[{"prompt": "p", "assertions": ["secret"]',
        "queries.json": [{"query": "q", "should_trigger": True}],
        "evals/cases/one.yaml": "prompt: p",
        "tests/configured.json": [{"prompt": "p"}],
    }
    data = {
        "package.json": {"tests": ["a"], "input": "b"},
        "examples.json": [{"input": "a", "expected": "b"}],
        "prompts.yaml": "- prompt: Draw a cat.",
        "tsconfig.json": "{ // no JSON",
        "template.json": SUITE,
        "assets/sample.json": SUITE,
        "SKILL.md": "Fill in template.json.",
    }
    author.write(suites | data | {"skill-eval.toml": 'suite = "tests/configured.json"'})
    config = author.config(suite=author.folder / "smoke.json")
    assert [file.to for file in staged_files(config, load_subject(config).skills[0])] == sorted(data)
    assert staged(author) == sorted(swept(author)) == sorted(data)


@pytest.mark.parametrize("old", ["../old", "evals/workspace/old"])
def test_an_old_version_leaves_out_a_suite_that_has_since_moved(author, old):
    author.cases({}).write({f"{old}/SKILL.md": "Old.", f"{old}/evals.json": SUITE, f"{old}/smoke.json": SUITE})
    skill = read_skill((author.folder / old / "SKILL.md").resolve())
    assert [file.to for file in staged_files(author.config(), skill)] == ["SKILL.md"]


def test_a_second_copy_is_the_skills_and_its_suite_is_nobodys(author):
    copy = {"SKILL.md": "---\nname: notes\n---\nEarlier.", "references/r.md": "r", "evals/evals.json": SUITE}
    author.write({f"../.agents/skills/n/{name}": text for name, text in copy.items()})
    author.write({"../other/SKILL.md": "Other.", "../other/evals.json": SUITE, "evals/files/a.md": "a"})
    files = swept(author, "..")
    is_the_skills = skill_paths(author.config(), load_subject(author.config()))
    assert sorted(to for to, source in files.items() if not is_the_skills(source)) == [
        "notes/evals/files/a.md",
        "other/SKILL.md",
        "other/evals.json",
    ]
    assert ".agents/skills/n/references/r.md" in files
    assert ".agents/skills/n/evals/evals.json" not in files


def test_a_copy_at_the_top_of_the_project_leaves_the_baseline_the_project(author):
    author.write({"../SKILL.md": "---\nname: notes\n---\nEarlier.", "../references/r.md": "r", "../src/a.py": "a"})
    is_the_skills = skill_paths(author.config(), load_subject(author.config()))
    names = ("SKILL.md", "references/r.md", "src/a.py")
    assert [is_the_skills(author.repository / name) for name in names] == [True, True, False]
