import json

from skill_eval_inspect.records.snapshot import Snapshot


def test_a_snapshot_from_before_steps_keeps_every_call_and_message_in_order():
    calls = [
        {"tool": "skill", "input": '{"name": "signer"}', "output": "Always sign."},
        {"tool": "bash", "input": '{"command": "gh pr view"}', "output": "open"},
        {"tool": "gh", "input": "pr view", "output": "open"},
        {"tool": "read_file", "input": '{"path": "/skills/signer/ref.md"}', "output": "Reference."},
        {"tool": "bash", "input": '{"command": "make"}', "output": "no rule", "failed": True},
    ]
    story = ["bash gh pr view\nreturned: open", "gh pr view\nreturned: open", "agent said: Go on?", "user said: Yes."]
    old = {
        "answer": "Done.",
        "tool_calls": calls,
        "story": [*story, "bash make\nfailed: no rule"],
        "skills": ["signer"],
    }
    snapshot = Snapshot.model_validate_json(json.dumps(old | {"start": "0" * 64, "changes": {"a": {"digest": None}}}))
    assert [(step.kind, step.turn, step.text or step.result) for step in snapshot.steps] == [
        ("call", 1, "[text of the skill's file signer/SKILL.md]"),
        ("call", 1, "open"),
        ("mock", 1, "open"),
        ("agent", 1, "Go on?"),
        ("user", 2, "Yes."),
        ("call", 2, "[text of the skill's file signer/ref.md]"),
        ("call", 2, "no rule"),
        ("agent", 2, "Done."),
    ]
    assert [call.output for call in snapshot.calls] == [call["output"] for call in calls]
    assert Snapshot.model_validate_json(snapshot.model_dump_json()) == snapshot
