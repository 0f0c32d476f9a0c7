import json
import subprocess
import sys

import pytest

from skill_eval_inspect.errors import InputError
from skill_eval_inspect.lint import lint
from skill_eval_inspect.suite.loading import load_config, load_suite

SKILL_MD = "---\nname: notes\ndescription: Writes release notes. Use for changelogs.\n---\nList the changes.\n"


class Author:
    """A skill in a repository, and what its author does with it."""

    def __init__(self, repository):
        self.repository, self.folder = repository, repository / "notes"
        (repository / ".git").mkdir(parents=True)
        self.write({"SKILL.md": SKILL_MD})

    def write(self, files):
        for name, content in files.items():
            path = self.folder / name
            path.parent.mkdir(parents=True, exist_ok=True)
            text = content if isinstance(content, str | bytes) else json.dumps(content, indent=1)
            path.write_bytes(text.encode() if isinstance(text, str) else text)
        return self

    def cases(self, *cases):
        return self.write({"evals/evals.json": {"evals": [{"prompt": "Write them.", **case} for case in cases]}})

    def config(self, **flags):
        return load_config(self.folder, **flags)

    def suite(self):
        return load_suite(self.folder)

    def case(self, **keys):
        return self.cases(keys).suite().cases[0]

    def refusal(self):
        """Why the suite, or else some of its cases, cannot run."""
        try:
            reasons = [case.blocked for case in self.suite().cases if case.blocked]
        except InputError as error:
            return str(error)
        assert reasons
        return "\n".join(reasons)

    def problems(self, level=None):
        return "\n".join(p.message for p in lint(self.config()).problems if level in (None, p.level))

    def run(self, *arguments):
        command = [sys.executable, "-m", "skill_eval_inspect", *arguments]
        return subprocess.run(command, capture_output=True, text=True, check=False)


@pytest.fixture
def author(tmp_path, monkeypatch):
    made = Author(tmp_path.resolve() / "repository")
    monkeypatch.chdir(made.repository)
    return made
