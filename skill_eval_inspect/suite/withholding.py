"""Takes out of the cases' fixture folders what would give an answer away."""

from collections.abc import Iterator, Sequence
from functools import cache
from pathlib import Path

from skill_eval_inspect.checks.kinds import FileEquals
from skill_eval_inspect.reading.walking import is_within
from skill_eval_inspect.suite.backups import Backups
from skill_eval_inspect.suite.cases import Case
from skill_eval_inspect.suite.dialects.draft import Draft
from skill_eval_inspect.text.counting import listing
from skill_eval_inspect.text.quoting import quoted


def without_answers(cases: Sequence[Case], drafts: Sequence[Draft]) -> Iterator[Case]:
    """Each case without copies of the suite, or files that any case holds back. A file listed by name stays."""
    checks = (check for case in cases for check in case.assertions if isinstance(check, FileEquals))
    # A `file_equals` check may compare a fixture with itself, to see that the agent left it alone.
    expected = {check.expected_file.source for check in checks if check.expected_file}
    held_back = {path for case in cases for path in case.held_back} - expected
    folders, backups = {folder for case in cases for folder in case.read_from}, Backups(cases)

    @cache
    def gives_answers(file: Path) -> bool:
        path = str(file)
        return file in held_back or any(is_within(path, folder) for folder in folders) or backups.holds_answers(path)

    for case, draft in zip(cases, drafts, strict=True):
        named = {file.source for entry in draft.files if entry.by_name for file in entry.fixtures}
        if dropped := {file.to for file in case.fixtures if file.source not in named and gives_answers(file.source)}:
            draft.notes.warn(
                f"{case.place}: the agent is not given {listing(map(quoted, sorted(dropped)))}, which belongs to a "
                'check, a solution or a mock, or repeats the suite. To give it anyway, list it by name in "files".'
            )
            yield case.model_copy(update={"fixtures": tuple(file for file in case.fixtures if file.to not in dropped)})
        else:
            yield case
