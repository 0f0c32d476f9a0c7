"""Finished runs made directly, with no agent and no sandbox."""

import json

from skill_eval_inspect.records.snapshot import TREE, File, FinishedRun, Snapshot
from skill_eval_inspect.records.steps import Step
from skill_eval_inspect.records.store import Store


def said(text, kind="agent", **fields):
    return Step(kind=kind, text=text, **fields)


def called(tool, output="", failed=False, turn=1, call_id="", subagent=None, **arguments):
    given = json.dumps(arguments)
    return Step(
        kind="call", tool=tool, input=given, output=output, failed=failed, turn=turn, call_id=call_id, subagent=subagent
    )


def ran(command, output="", **fields):
    return called("bash", output, command=command, **fields)


def mocked(program, arguments="", **fields):
    return Step(kind="mock", tool=program, input=arguments, **fields)


def finished(folder, *steps, made=None, given=None, **fields):
    """`made` and `given` hold contents by path. In `made`, None deletes a file; in `given`, it is a link."""
    store = Store(folder / "files")

    def file(content):
        raw = content.encode() if isinstance(content, str) else content
        return File(store.add(raw), len(raw))

    start = {path: File(None, link="x") if text is None else file(text) for path, text in (given or {}).items()}
    changes = {path: None if content is None else file(content) for path, content in (made or {}).items()}
    answer = next((step.text for step in reversed(steps) if step.kind == "agent" and not step.subagent), "")
    snapshot = Snapshot(steps=steps, answer=answer, start=store.add(TREE.dump_json(start)), changes=changes, **fields)
    return FinishedRun(snapshot, store)
