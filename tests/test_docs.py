"""The manual's commands run, its snippets parse, and its links lead somewhere."""

import json
import re
import shlex
import tomllib

import pytest
import yaml

from skill_eval_inspect.cli import application
from skill_eval_inspect.config.settings import Settings
from tests.authoring.scripted_author import author
from tests.support.skills import NO_TOOLS, ROOT, case, skill_text, write

PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md"), *ROOT.glob("examples/**/README.md")])
every_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))


def snippets(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(), re.DOTALL | re.MULTILINE)


def commands(page):
    lines = (line for snippet in snippets(page, "sh") for line in snippet.replace("\\\n", "").splitlines())
    return [shlex.split(line, comments=True)[1:] for line in lines if line.startswith("skill-eval ")]


@every_page
def test_commands_and_snippets_parse(page):
    for arguments in commands(page):
        assert application().parse_args(arguments, exit_on_error=False)[0].__name__ == arguments[0]
    for text in snippets(page, "toml"):
        assert Settings.model_validate(tomllib.loads(text)["skill_eval"])
    assert all([*map(json.loads, snippets(page, "json")), *map(yaml.safe_load, snippets(page, "yaml"))])


@every_page
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists(), path
        headings = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE) if anchor else [""]
        assert anchor in [re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings]


def test_the_config_page_shows_the_real_defaults_and_its_other_keys_exist():
    (text,) = snippets(ROOT / "docs/config.md", "toml")
    assert Settings.model_validate(tomllib.loads(text)["skill_eval"]).model_dump() == Settings().model_dump()
    whole = Settings.model_validate(tomllib.loads(re.sub(r"(?m)^# ", "", text))["skill_eval"])
    assert whole.model_fields_set == set(Settings.model_fields)


@pytest.mark.docker
def test_the_readme_takes_a_skill_with_no_evals_to_a_benchmark(cli, model, tmp_path):
    model.proposer = author()
    skill = write(tmp_path / "my-skill", {"SKILL.md": skill_text(name="my-skill")})
    for arguments in commands(ROOT / "README.md"):
        cli(*arguments)
    assert json.loads((skill / "evals/workspace/iteration-latest/benchmark.json").read_text())["lift"]["cases"]


def test_the_api_page_runs(make_skill, capsys, model):
    make_skill(case(), name="my-skill", config=NO_TOOLS)
    exec(snippets(ROOT / "docs/api.md", "python")[0], {})
    assert capsys.readouterr().out == "1 cases\n1.0 inconclusive 0\n"
