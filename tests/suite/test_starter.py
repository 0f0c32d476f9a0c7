from skill_eval_inspect.authoring.starter import write_starter
from skill_eval_inspect.lint import lint
from skill_eval_inspect.suite.loading import load_triggers


def contents(folder):
    return {str(path.relative_to(folder)): path.read_text() for path in folder.rglob("*") if path.is_file()}


def test_init_leaves_a_skill_ready_to_run(author):
    author.write({"SKILL.md": '---\nname: notes\ndescription: Writes "$5" notes\\. Use often.\n---\nBody'})
    assert author.run("init", "notes").returncode == 0
    files = contents(author.folder)
    assert {"skill-eval.toml", "PERFORMANCE.md", "evals/evals.json", "evals/trigger-eval.json"} < set(files)
    assert files["evals/.gitignore"] == "/workspace/\n"
    assert all(case.assertions and not case.blocked and '"$5" notes' in case.prompt for case in author.suite().cases)
    assert {query.should_trigger for query in load_triggers(author.config()).queries} == {True, False}
    assert lint(author.config()).errors == ()


def test_init_neither_overwrites_nor_shadows(author):
    author.write({"evals/mine.yaml": "- prompt: p", "pyproject.toml": "[tool.skill_eval]", "PERFORMANCE.md": "Mine"})
    before = contents(author.write({"evals/.gitignore": "*.log"}).folder)
    write_starter(author.config())
    after = contents(author.folder)
    assert before.items() < after.items()
    assert set(after) - set(before) == {"evals/trigger-eval.json", "evals/workspace/.gitignore"}


def test_init_gives_the_setup_that_installs_the_skills_dependencies(author):
    author.write({"requirements.txt": "pillow\n"})
    assert write_starter(author.config()).notes == ()
    [command] = author.config().sandbox.skill_setup
    assert "pip install -r requirements.txt" in command

    author.write({"skill-eval.toml": "[skill_eval]\n"})
    [advice] = write_starter(author.config()).notes
    assert advice.endswith(f'skill_setup = ["{command}"]')
