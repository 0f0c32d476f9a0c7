import pytest

from skill_eval_inspect.errors import InputError
from skill_eval_inspect.suite.loading import load_config, load_subject


@pytest.mark.parametrize(
    "files",
    [
        {"skill-eval.toml": "[skill_eval.limits]\nturns = 7"},
        {"skill-eval.toml": "\ufeff[limits]\r\nturns = 7\r\n"},
        {"pyproject.toml": "[project]\nname = 'x'\n[tool.skill_eval.limits]\nturns = 7"},
        {"../skill-eval.toml": "[skill_eval.limits]\nturns = 7", "pyproject.toml": "not toml"},
    ],
)
def test_settings_are_found_in_the_skill_or_the_current_folder(author, files):
    assert author.write(files).config().limits.turns == 7


def test_every_path_is_absolute(author):
    settings = "[skill_eval]\ncompanions = ['helper']\nsandbox.dockerfile = 'env/Dockerfile'"
    author.write({"skill-eval.toml": settings, "env/Dockerfile": "", "../helper/SKILL.md": "Help."}).cases({})
    config = load_config("notes/SKILL.md")
    assert (config.folder, config.repository) == (author.folder, author.repository)
    assert (config.suite, config.triggers) == (author.folder / "evals/evals.json", None)
    assert config.sandbox.dockerfile == author.folder / "env/Dockerfile"
    assert config.companions == (author.repository / "helper",)


def test_flags_are_relative_to_the_current_folder_and_may_lie_anywhere(author):
    author.write({"../../suite.json": [{"prompt": "p"}], "skill-eval.toml": "suite = 'other.json'"})
    config = author.config(suite="../suite.json", workspace="../out")
    assert (config.suite, config.workspace) == (
        author.repository.parent / "suite.json",
        author.repository.parent / "out",
    )


@pytest.mark.parametrize(
    ("setting", "said"),
    [
        ("worksapce = 'x'", 'Did you mean "workspace"?'),
        ("limits.secs = 1", 'Did you mean "seconds"?'),
        ("pricing.big = { input = 1, output = 2, ouput = 2 }", 'Did you mean "output"?'),
        ("turns = 3", "belongs under [skill_eval.limits]"),
        ("limits.turns = 0", "limits.turns should be greater than 0"),
        ("exclude = 'docs'", "should be a list"),
        ("suite = ", "not valid TOML"),
        ("sandbox.network = true", "Pass --allow-network"),
        ("sandbox = 'local'", "Pass --sandbox"),
        ("sandbox.volumes = ['/:/host']", "would loosen the sandbox"),
        ("sandbox.packages.pip = ['--index-url=x']", "not a package name"),
        ("sandbox.packages.apt = ['jq; id']", "not a package name"),
        ("sandbox.packages.npm = ['$(id)']", "not a package name"),
        ("workspace = '../../out'", "leads outside the repository"),
        ("suite = '/etc/suite.json'", "leads outside the repository"),
        ("file_root = 'link'", "leads outside the repository"),
    ],
)
def test_a_bad_setting_is_refused_with_its_line(author, setting, said):
    (author.folder / "link").symlink_to(author.repository.parent)
    with pytest.raises(InputError) as raised:
        author.write({"skill-eval.toml": f"# Mine\n[skill_eval]\n{setting}\n"}).config()
    assert str(raised.value).startswith("notes/skill-eval.toml:3: ")
    assert said in str(raised.value)


def test_packages_may_carry_versions(author):
    packages = {"apt": ["g++", "jq=1.6-2"], "pip": ["pandas[excel]>=2,<3"], "npm": ["@scope/kit@^3.1"]}
    author.write({"skill-eval.toml": "[sandbox.packages]\n" + "\n".join(f"{k} = {v}" for k, v in packages.items())})
    assert author.config().sandbox.packages.model_dump(mode="json") == packages


def test_a_mistyped_folder_and_a_parent_folder_say_what_to_name(author):
    with pytest.raises(InputError, match='Did you mean "notes"'):
        load_config("ntoes")
    with pytest.raises(InputError, match=r"no SKILL\.md here. Name one of the skills in it: notes"):
        load_subject(load_config("."))


def test_a_plugin_stands_for_its_skills(author):
    author.write(
        {"../.claude-plugin/plugin.json": {"name": "kit"}, "../skills/b/SKILL.md": "B", "../skills/a/SKILL.md": "A"}
    )
    subject = load_subject(load_config("."))
    assert (subject.name, [skill.name for skill in subject.skills]) == ("kit", ["a", "b"])
