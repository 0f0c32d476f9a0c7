import pytest

from skill_eval_inspect.suite.dependencies import declared_setup, needed_setup
from skill_eval_inspect.suite.loading import load_config, load_subject

NODE = {"dependencies": {"ms": "^2"}}
SCRIPT = "# /// script\n# dependencies = [\n#   'six>=1',\n#   '--index-url=x',\n# ]\n# ///\nimport six\n"


def setup(author):
    return needed_setup(author.config(), load_subject(author.config()))


@pytest.mark.parametrize(
    ("files", "command"),
    [
        ({"package.json": NODE}, "npm install --no-audit --no-fund"),
        ({"scripts/package.json": NODE}, "(cd ./scripts && npm install --no-audit --no-fund)"),
        ({"scripts/requirements.txt": "six"}, "python3 -m pip install -r scripts/requirements.txt"),
        (
            {"pyproject.toml": "[project]\ndependencies = ['a; os_name < \"z\"']"},
            "python3 -m pip install 'a; os_name < \"z\"'",
        ),
        ({"pyproject.toml": "[tool.poetry.dependencies]\npython = '*'\nsix = '*'"}, "python3 -m pip install six"),
        ({"scripts/a.py": SCRIPT}, "python3 -m pip install 'six>=1'"),
    ],
)
def test_declared_packages_give_a_setup_and_lints_advice_settles_it(author, files, command):
    assert setup(author.write(files)) == (command,)
    (advice,) = [line for line in author.problems().split("\n") if "skill_setup" in line]
    author.write({"skill-eval.toml": "[skill_eval.sandbox]\n" + advice[advice.index("skill_setup =") :]})
    assert (author.config().sandbox.skill_setup, setup(author)) == ((command,), ())


@pytest.mark.parametrize(
    "files",
    [
        {
            "package.json": {"devDependencies": {"jest": "*"}},
            "requirements.txt": "# None yet",
            "requirements-dev.txt": "a",
        },
        {"assets/app/package.json": NODE, "evals/files/requirements.txt": "six"},
        {"package.json": "{", "pyproject.toml": "[project]\ndependencies = 3"},
        {"package.json": NODE, "skill-eval.toml": "sandbox.skill_setup = []"},
    ],
)
def test_nothing_is_installed_for_what_the_skill_does_not_run(author, files):
    assert setup(author.write(files)) == ()


def test_in_a_plugin_each_command_runs_only_where_its_file_is(author):
    author.write({"../.claude-plugin/plugin.json": {"skills": "./"}, "../server/package.json": NODE})
    author.write({"../tags/SKILL.md": "T", "../tags/requirements.txt": "six"})
    config = load_config(author.repository)
    subject = load_subject(config)
    assert needed_setup(config, subject) == ("[ ! -f requirements.txt ] || python3 -m pip install -r requirements.txt",)
    assert declared_setup(config, subject.plugin) == (
        "(cd ./server && npm install --no-audit --no-fund)",
        "python3 -m pip install -r tags/requirements.txt",
    )


@pytest.mark.parametrize(
    "files",
    [
        {"pyproject.toml": '[project]\ndependencies = ["six"]\n[tool.skill_eval]\nexclude = ["x"]\n'},
        {"requirements-docx.txt": "six"},
        {"scripts/tool": '#!/usr/bin/env python3\n# /// script\n# dependencies = ["six"]\n# ///\n'},
    ],
)
def test_packages_are_noticed_in_our_own_config_and_in_files_with_unusual_names(author, files):
    config = author.cases({}).write(files).config()
    assert len(needed_setup(config, load_subject(config))) == 1
