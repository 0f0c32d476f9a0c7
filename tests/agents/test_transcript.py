import json
from pathlib import Path

import pytest
from inspect_ai.model import ChatMessageAssistant, ChatMessageSystem, ChatMessageTool, ChatMessageUser
from inspect_ai.tool import ToolCall, ToolCallError

from skill_eval_inspect.agents.mocks import with_mock_calls
from skill_eval_inspect.agents.transcript import answer_in, loaded_skills, opening_of, steps_of
from skill_eval_inspect.config.settings import Artifact
from skill_eval_inspect.skill.skill import Skill
from tests.grading.runs import called, ran

BODY = "# Signing\n\nRead the draft.\nSign it at the end.\nKeep a copy of $ARGUMENTS."
SIGNER = Skill(name="signer", description="Signs work.", body=BODY, file=Path("SKILL.md"), front_matter={})


def exchange(tool, arguments, result="", failed=False, text="", **marks):
    call = ToolCall(id=f"{tool}{arguments}", function=tool, arguments=arguments)
    error = ToolCallError("unknown", result) if failed else None
    return [
        ChatMessageAssistant(content=text, tool_calls=[call], metadata=marks),
        ChatMessageTool(content="" if failed else result, tool_call_id=call.id, error=error, metadata=marks),
    ]


def test_every_message_and_call_is_a_step_but_for_the_task_and_injected_text():
    messages = [
        ChatMessageSystem(content="System."),
        ChatMessageUser(content="Earlier.", metadata={"history": True}),
        ChatMessageAssistant(content="Earlier answer.", metadata={"history": True}),
        ChatMessageUser(content="The task."),
        *exchange("Bash", {"command": "make"}, "no rule", failed=True, text="Building."),
        ChatMessageAssistant(content="Which target?"),
        ChatMessageUser(content="A hook's words.", metadata={"injected": True}),
        ChatMessageUser(content="The first. And a skill.", metadata={"follow_up": "The first."}),
        ChatMessageAssistant(content="Built."),
        ChatMessageUser(content="Its brief.", metadata={"subagent": "helper"}),
        *exchange("mcp__tracker__find", {}, "found", text="A long report.", subagent="helper"),
    ]
    steps = steps_of(messages)
    assert [(s.kind, s.turn, s.subagent, s.text or (s.tool, s.output, s.failed)) for s in steps] == [
        ("user", 0, None, "Earlier."),
        ("agent", 0, None, "Earlier answer."),
        ("agent", 1, None, "Building."),
        ("call", 1, None, ("bash", "no rule", True)),
        ("agent", 1, None, "Which target?"),
        ("user", 2, None, "The first."),
        ("agent", 2, None, "Built."),
        ("agent", 2, "helper", "A long report."),
        ("call", 2, "helper", ("mcp__tracker__find", "found", False)),
    ]
    assert (opening_of(messages), answer_in(steps, Artifact())) == (("System.", "The task."), "Built.")


def test_each_command_of_a_codex_script_has_its_own_result():
    script = 'text(await tools.exec_command({cmd: "make"})); text(await tools.exec_command({cmd: "ls"}));'
    printed = "\n".join(json.dumps({"output": text, "exit_code": code}) for text, code in (("no rule", 2), ("a", 0)))
    steps = steps_of(exchange("exec", {"input": script}, printed))
    assert [(s.command, s.output.split("\n")[0], s.failed) for s in steps] == [
        ("make", "no rule", True),
        ("ls", "a", False),
    ]


@pytest.mark.parametrize(
    ("messages", "loaded"),
    [
        (exchange("Skill", {"skill": "plugin:signer"}, "Launching skill"), True),
        (exchange("bash", {"command": "cd /sk*/s*; cat *"}, BODY), True),
        (exchange("bash", {"command": "cat /skills/signer/SKILL.md; false"}, BODY, failed=True), True),
        (exchange("Read", {"file_path": "x"}, BODY.replace("\n", "\n  7\t"), subagent="helper"), True),
        ([ChatMessageUser(content=BODY.replace("$ARGUMENTS", "it"), metadata={"injected": True})], True),
        (exchange("skill", {"name": "signer"}, "No such skill.", failed=True), False),
        (exchange("skill", {"name": "signer"})[:1], False),
        (exchange("read_file", {"path": "/home/skills/signer/SKILL.md"}, "No such file.", failed=True), False),
        (exchange("bash", {"command": "cat /skills/signer/SKILL.md | wc -l"}, "9"), False),
        (exchange("bash", {"command": "head -3 /skills/signer/SKILL.md"}, "---\ndescription: Signs work."), False),
        ([ChatMessageAssistant(content=BODY)], False),
    ],
)
def test_a_skill_is_loaded_when_its_text_reached_the_model(messages, loaded):
    assert loaded_skills(messages, [SIGNER]) == (["signer"] if loaded else [])


@pytest.mark.parametrize(
    ("log", "order"),
    [
        (["gh", "@1", "@2", "@3"], "bash gh write_file bash"),
        (["@1", "@2", "gh", "gh", "@3"], "bash write_file bash gh gh"),
        (["gh", "gh", "@3"], "bash write_file bash gh gh"),
        (["curl", "gh", "@3"], "bash curl write_file bash gh"),
        (["@1", "gh", "@2", "@3"], "bash write_file gh bash"),
        (["@1", "@2", "@3", "gh"], "bash write_file bash gh"),
    ],
)
def test_a_mocked_call_follows_the_call_during_which_it_was_made(log, order):
    steps = [ran("sh open.sh", call_id="1"), called("write_file", call_id="2"), ran("gh pr view", call_id="3")]
    entries = "".join(
        f"\0{entry[1:]}\0\0\0" if entry[0] == "@" else f"{entry}\0pr view\0out\0" + "0\0" for entry in log
    )
    assert " ".join(step.tool for step in with_mock_calls(steps, entries)) == order
