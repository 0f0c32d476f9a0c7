"""Gathers an audit's edits into new texts for the suite's files, and writes them when asked."""

import filecmp
import os
import shutil
from collections.abc import Sequence
from pathlib import Path

from skill_eval_inspect.atomic import write_atomically
from skill_eval_inspect.authoring.audit_report import AuditFinding, AuditReport, FileCopy, Rewrite
from skill_eval_inspect.authoring.editing import Edit, SetKey, edited, spelled
from skill_eval_inspect.authoring.repairs import COPIES_FOLDER, Repair
from skill_eval_inspect.config.settings import Config
from skill_eval_inspect.errors import InputError
from skill_eval_inspect.reading import front_matter
from skill_eval_inspect.reading.walking import real
from skill_eval_inspect.suite.cases import Suite
from skill_eval_inspect.suite.configuring import require_beside
from skill_eval_inspect.text.quoting import located, quoted

_AUDIT_AGAIN = "Nothing was written. Run `skill-eval audit` again without --apply, then apply its edits."


def gather(repairs: Sequence[Repair], config: Config) -> tuple[list[AuditFinding], list[Rewrite], list[FileCopy]]:
    """The findings, each marked with whether its edits can be made; and those edits."""
    rewrites, fixed = [], []
    for file in dict.fromkeys(repair.file for repair in repairs if repair.file and repair.edits):
        own = [repair for repair in repairs if repair.file == file and repair.edits]
        before = file.read_bytes().decode()
        after, left_out = _edited(before, file, [edit for repair in own for edit in repair.edits])
        fixed += [repair for repair in own if not any(edit in left_out for edit in repair.edits)]
        if after != before:
            rewrites.append(Rewrite(path=os.path.relpath(file, config.folder), before=before, after=after))
    findings = [repair.finding.model_copy(update={"has_edit": repair in fixed}) for repair in repairs]
    return findings, rewrites, list(dict.fromkeys(copy for repair in repairs for copy in repair.copies))


def apply_edits(report: AuditReport, config: Config, suite: Suite) -> None:
    """Writes all of the edits, or none if a file has changed since the audit.

    A stored audit can come with a cloned skill, so it may touch only the suite's own files and fixtures.
    """
    suite_files = {real(case.origin[0]) for case in suite.cases if case.origin}
    fixtures = {real(fixture.source) for case in suite.cases for fixture in case.fixtures}
    rewrites = {real(config.folder / rewrite.path): rewrite for rewrite in report.rewrites}
    for file, rewrite in rewrites.items():
        if file not in suite_files:
            raise InputError(f"The stored audit is of {quoted(rewrite.path)}, which is not this suite. {_AUDIT_AGAIN}")
        if file.read_bytes().decode() != rewrite.before:
            raise InputError(f"{located(file)} has changed since the audit. {_AUDIT_AGAIN}")
    copies = {real(config.folder / copy.to): real(config.folder / copy.source) for copy in report.copies}
    for target, source in copies.items():
        require_beside(target, config.folder, config)
        if source not in fixtures or not target.is_relative_to(real(config.folder / COPIES_FOLDER)):
            raise InputError(f"The stored audit copies {located(source)}, which is no fixture now. {_AUDIT_AGAIN}")
        if target.exists() and not filecmp.cmp(source, target, shallow=False):
            raise InputError(f"{located(target)} exists and differs from {located(source)}. Move it, and apply again.")
    for target, source in copies.items():
        target.parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(source, target)
    for file, rewrite in rewrites.items():
        write_atomically(file, rewrite.after)


def _edited(text: str, file: Path, edits: list[Edit]) -> tuple[str, list[Edit]]:
    if file.suffix != ".md":
        return edited(text, file.suffix, edits)
    # A `claude plugin eval` case keeps its keys in the front matter of prompt.md.
    for edit in edits:
        if isinstance(edit, SetKey):
            text = front_matter.with_value(text, edit.key, spelled(edit.value))
    return text, [edit for edit in edits if not isinstance(edit, SetKey)]
