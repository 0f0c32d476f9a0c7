import json
import subprocess

import pytest
import yaml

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


def test_the_skills_data_stays_though_it_is_a_fixture_or_looks_like_a_suite(author):
    data = {"data/rates.csv": "eur,1", "examples.json": SUITE, "queries.json": [{"query": "q", "should_trigger": True}]}
    author.write(data).cases({"files": ["data/rates.csv"]})
    assert staged(author) == ["SKILL.md", *data]


ASKED = {
    "prompt": 'Write the "notes"\nfor café 1.4.',
    "assertions": ["Leads with the breaking change", {"contains": "1.4"}],
}


@pytest.mark.parametrize(
    ("text", "withheld"),
    [
        (json.dumps({"evals": [ASKED]}), True),
        (yaml.safe_dump([ASKED], width=20), True),
        ('1. Write the "notes" for café 1.4.\n   - Leads with the breaking change', True),
        ('For example: Write the "notes" for café 1.4. That gives 1.4 its notes.', False),
        ("Leads with the breaking change", False),
    ],
)
def test_a_file_is_withheld_only_if_it_holds_a_prompt_with_its_assertions(author, text, withheld):
    author.write({"docs/old.bak": text, "docs/a.md": ""})
    (case,) = author.cases(ASKED | {"files": ["docs"]}).suite().cases
    assert ("docs/old.bak" not in staged(author)) == withheld
    assert ("docs/old.bak" not in [fixture.to for fixture in case.fixtures]) == withheld
    assert private_paths(author.config())(author.folder / "docs/old.bak") == withheld


def test_suites_in_the_usual_places_stay_out_whichever_the_command_uses(author):
    hidden = {"prompt": "p", "assertions": [{"type": "command", "run": "true", "files": ["scripts/grade.sh"]}]}
    author.write({"evals.json": SUITE, "qa/mine.json": [hidden], "skill-eval.toml": 'suite = "qa/mine.json"'})
    author.write({"scripts/grade.sh": "", "../other.json": SUITE})
    config = author.config(suite="other.json")
    assert [file.to for file in staged_files(config, load_subject(config).skills[0])] == ["SKILL.md"]


@pytest.mark.parametrize(("body", "kept"), [("Body", []), ("Run scripts/check.py", ["scripts/check.py"])])
def test_a_checks_files_stay_out_unless_the_skill_names_them(author, body, kept):
    author.write({"SKILL.md": body, "scripts/check.py": "", "assets/answer.md": "", "done/a.md": ""})
    checks = [
        {"type": "command", "run": "true", "files": ["scripts/check.py"]},
        {"type": "file_equals", "path": "a.md", "expected": "assets/answer.md"},
    ]
    assert staged(author.cases({"assertions": checks, "solution": "done"})) == ["SKILL.md", *kept]


@pytest.mark.parametrize("old", ["../old", "evals/workspace/old", "../../elsewhere"])
def test_an_old_version_leaves_out_the_suite_that_its_own_config_names(author, old):
    hidden = {"prompt": "p", "assertions": [{"type": "command", "run": "true", "files": ["scripts/grade.sh"]}]}
    files = {"SKILL.md": "Old.", "qa/cases.json": [hidden], "scripts/grade.sh": "", "a.md": "", "out/x.md": ""}
    files["skill-eval.toml"] = "suite = 'qa/cases.json'\nworkspace = 'out'\nretired_key = 1"
    author.cases({}).write({f"{old}/{name}": text for name, text in files.items()})
    skill = read_skill((author.folder / old / "SKILL.md").resolve())
    assert [file.to for file in staged_files(author.config(), skill)] == ["SKILL.md", "a.md"]


KEYS = [
    *(".env", ".env-prod", "prod.env", ".envrc", ".npmrc", ".pypirc", ".netrc", ".git-credentials", "id_ed25519"),
    *(".aws/credentials", ".claude/settings.local.json", "deep/credentials.json", "server.pem"),
    *(".envrc.bak", ".yarnrc.yml", "token.json", "secrets.json", ".cargo/credentials.toml"),
]


def test_keys_stay_out_of_the_skill_and_of_fixture_folders_unless_listed_by_name(author):
    harmless = {".env.example": "", "ca.pem": "CERTIFICATE", "src/env.py": ""}
    files = dict.fromkeys(KEYS, "PRIVATE KEY") | harmless
    author.write(files | {f"evals/app/{name}": text for name, text in files.items()})
    whole, named = author.cases({"files": [{"from": "app", "to": "."}]}, {"files": ["app/.npmrc"]}).suite().cases
    assert [fixture.to for fixture in whole.fixtures] == list(harmless)
    assert [fixture.to for fixture in named.fixtures] == ["app/.npmrc"]
    assert staged(author) == sorted([*harmless, "SKILL.md"])


def git(folder, *arguments):
    return subprocess.run(["git", "-C", folder, *arguments], check=True, capture_output=True, text=True).stdout


def test_what_the_repository_ignores_stays_out_unless_it_is_tracked_or_listed_by_name(author):
    ignored, kept = ["a.log", "build/a.js", "deep/local.txt", "mine.txt"], ["build/vendored.js", "keep.log"]
    git(author.repository, "init")
    author.write({"../.gitignore": "*.log\n!keep.log\nbuild/\n!\n", "../.git/info/exclude": "mine.txt"})
    for home in ("", "evals/app/"):
        author.write({home + name: "" for name in (*ignored, *kept)} | {f"{home}deep/.gitignore": "*"})
        git(author.folder, "add", "--force", f"{home}build/vendored.js")
    whole, named = author.cases({"files": [{"from": "app", "to": "."}]}, {"files": ["app/a.log"]}).suite().cases
    assert staged(author) == ["SKILL.md", *kept]
    assert [fixture.to for fixture in (*whole.fixtures, *named.fixtures)] == [*kept, "app/a.log"]
    assert 'leaves out "a.log"' in author.problems()


@pytest.mark.parametrize("rule", ["notes/", "notes/**", "/notes/*", "*"])
def test_a_skill_inside_an_ignored_folder_is_staged_without_what_other_rules_ignore(author, rule):
    author.write({"../.gitignore": f"{rule}\n*.log", "scripts/a.py": "", "a.log": "", "evals/app/a.md": ""})
    assert staged(author) == ["SKILL.md", "scripts/a.py"]
    assert len(author.case(files=["app"]).fixtures) == 1


def test_a_fixtures_repository_keeps_its_remote_and_loses_its_tokens(author, tmp_path):
    git(author.write({"evals/app/a.md": "", "../.gitignore": "refs/\nHEAD"}).folder / "evals/app", "init")
    for key, value in {"remote.origin.url": "https://me:TOKEN@a.invalid/x", "http.extraheader": "TOKEN"}.items():
        git(author.folder / "evals/app", "config", key, value)
    case = author.case(files=[{"from": "app", "to": "."}])
    assert {".git/HEAD", ".git/config"} & {fixture.to for fixture in case.fixtures} == {".git/HEAD"}
    assert "TOKEN" not in case.model_dump_json()
    subprocess.run(["sh", "-c", case.setup[0]], cwd=tmp_path, check=True)
    assert git(tmp_path, "config", "--file", ".git/config", "remote.origin.url") == "https://a.invalid/x\n"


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


def test_what_the_users_own_git_settings_ignore_stays_out(author):
    git(author.repository, "init")
    git(author.repository, "config", "core.excludesFile", str(author.repository / "rules"))
    author.cases({}).write({"../rules": "mine.txt", "mine.txt": ""})
    assert staged(author) == ["SKILL.md"]


def test_guidance_that_has_a_prompts_words_and_a_checks_operands_is_no_backup(author):
    checks = [{"type": "file_exists", "path": "CHANGELOG.md"}, {"type": "contains", "value": "under Added"}]
    author.cases({"prompt": "Update the changelog", "assertions": checks})
    author.write({"guide.md": "## Update the changelog\n\nPut new entries in CHANGELOG.md under Added."})
    assert staged(author) == ["SKILL.md", "guide.md"]
