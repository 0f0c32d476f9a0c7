import json
import re
import subprocess

import pytest

from skill_eval_inspect.reading import bounds

FILES = {
    "evals/files/a.md": "a",
    "evals/files/app/main.py": "m",
    "evals/files/app/lib/util.py": "u",
    "../shared.csv": "s",
}


def placed(case):
    return {fixture.to: fixture.source.read_text() for fixture in case.fixtures}


@pytest.mark.parametrize(
    ("entry", "expected"),
    [
        ("evals/files/a.md", {"evals/files/a.md": "a"}),
        ("files/a.md", {"files/a.md": "a"}),
        ("notes/evals/files/a.md", {"notes/evals/files/a.md": "a"}),
        (".\\evals\\files\\a.md", {"evals/files/a.md": "a"}),
        ("../shared.csv", {"shared.csv": "s"}),
        ("files/app/", {"files/app/main.py": "m", "files/app/lib/util.py": "u"}),
        ("files/*/*.py", {"files/app/main.py": "m"}),
        ({"from": "files/app", "to": "."}, {"main.py": "m", "lib/util.py": "u"}),
        ({"from": "files/app/**/u*.py", "to": "src"}, {"src/lib/util.py": "u"}),
        ({"from": "files/a.md", "to": "/workspace/README.md"}, {"README.md": "a"}),
        ({"from": "files/a.md", "to": "docs/"}, {"docs/a.md": "a"}),
    ],
)
def test_a_fixture_lands_where_it_is_listed_or_sent(author, entry, expected):
    assert placed(author.write(FILES).case(files=[entry])) == expected


@pytest.mark.parametrize("path", ["README.md", "docs", "docs/*.md"])
def test_a_path_that_two_roots_have_stops_its_case_and_each_fix_works(author, path):
    for home, text in (("", "skill"), ("evals/", "suite"), ("../", "repository")):
        author.write({f"{home}README.md": text, f"{home}docs/a.md": text})
    fixes = [json.loads(fix) for fix in re.findall(r'\{"from".*?\}', author.case(files=[path]).blocked)]
    target = "README.md" if path == "README.md" else "docs/a.md"
    assert [placed(author.case(files=[fix])) for fix in fixes] == [
        {target: t} for t in ("skill", "suite", "repository")
    ]


def test_a_file_root_settles_which_file_is_meant(author):
    author.write({"README.md": "skill", "evals/README.md": "suite", "skill-eval.toml": "file_root = 'evals'"})
    assert placed(author.case(files=["README.md"])) == {"README.md": "suite"}


def test_a_missing_fixture_blocks_its_own_case_alone(author):
    first, second = author.write(FILES).cases({"files": ["evals/files/main.py"]}, {}).suite().cases
    assert first.blocked == (
        'notes/evals/evals.json:6, case 1: files[0] "evals/files/main.py" does not exist. '
        'Did you mean "evals/files/app/main.py"?'
    )
    assert second.blocked is None


@pytest.mark.parametrize(
    "entry", ["../../secret", "{outside}/secret", "../../sec*", "evals/files/link", "evals/files", "~/x"]
)
def test_a_fixture_cannot_leave_the_repository(author, entry):
    outside = author.write(FILES).repository.parent
    (outside / "secret").write_text("key")
    (author.folder / "evals/files/link").symlink_to(outside / "secret")
    assert "leads outside" in author.cases({"files": [entry.format(outside=outside)]}).refusal()


@pytest.mark.parametrize(
    ("files", "said"),
    [
        ([{"from": "files/a.md", "to": "../a.md"}], "leaves the workspace"),
        (["evals/evals.json"], "no agent may see"),
        ([".env"], "no agent may see"),
        ([{"from": "files/a.md", "to": "x"}, {"from": "files/app", "to": "x"}], 'a file and a folder at "x"'),
    ],
)
def test_a_fixture_that_cannot_be_given_is_refused(author, files, said):
    assert said in author.write(FILES | {".env": "KEY=1"}).cases({"files": files}).refusal()


def test_a_sweep_leaves_out_the_suite_results_secrets_and_hidden_checks(author):
    private = [
        "skill-eval.toml",
        ".env",
        "evals/workspace/iteration-1/x.md",
        "evals/evals.baseline.json",
        "evals/check.py",
    ]
    author.write(dict.fromkeys([*private, "evals/files/a.md"], ""))
    author.write({"evals/other.json": [{"prompt": "p"}], "evals/trigger-eval.json": "[]"})
    check = {"type": "command", "run": "python check.py", "files": [{"from": "evals/check.py", "to": "check.py"}]}
    sweeping, checking = author.cases({"files": ["."]}, {"assertions": [check]}).suite().cases
    assert set(placed(sweeping)) == {"SKILL.md", "evals/files/a.md"}
    assert [file.to for file in checking.assertions[0].files] == ["check.py"]


def test_a_stand_in_env_file_is_given_when_named(author):
    assert placed(author.write({"evals/files/.env": "KEY=fake"}).case(files=["files/.env"])) == {
        "files/.env": "KEY=fake"
    }


def test_a_link_back_up_the_tree_is_not_followed_for_ever(author):
    (author.write(FILES).folder / "evals/files/app/loop").symlink_to("..")
    assert set(placed(author.case(files=["files/app"]))) == {"files/app/main.py", "files/app/lib/util.py"}


@pytest.mark.parametrize("content", ["it's $HOME\n", "", "'" * 200_000], ids=len)
def test_inline_content_is_written_by_the_setup(author, tmp_path, content):
    for command in author.case(files=[{"path": "my docs/a.txt", "content": content}]).setup:
        subprocess.run(["sh", "-c", command], cwd=tmp_path, check=True)
    assert (tmp_path / "my docs/a.txt").read_text() == content


def test_too_many_bytes_of_fixtures_are_refused(author):
    with (author.folder / "huge.bin").open("wb") as file:
        file.truncate(bounds.FILE_BYTES + 1)
    assert "or 2 GB" in author.cases({"files": ["huge.bin"]}).refusal()
