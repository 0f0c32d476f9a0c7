"""The real prompts and schemas of every role, through each provider's SDK and against its rules."""

import io
import json

import pytest
from PIL import Image

from tests.models.names import EVERY_WIRE
from tests.support.scripted import call, role_of, say, steps
from tests.support.skills import case


@pytest.mark.parametrize("name", EVERY_WIRE)
def test_the_agent_user_grader_and_proposer_are_all_accepted(cli, model, keys, make_skill, name):
    Image.new("L", (400, 9000)).save(page := io.BytesIO(), "PNG")
    draft = {"should_trigger": [f"Sign {n}" for n in range(10)], "near_misses": [f"Sing {n}" for n in range(10)]}
    model.agent = steps(call("read_file", path="page.png"), call("read_file", path="empty.txt"), say("Which one?"))
    model.user = lambda _: say(json.dumps({"agent_is_waiting": True, "message": "The blue one."}))
    model.proposer = lambda _: say(json.dumps(draft))
    files = {"page.png": page.getvalue(), "empty.txt": ""}
    one = case(
        "It says `done`",
        files=[{"from": f"evals/{file}", "to": file} for file in files],
        user={"facts": "You like blue.", "max_turns": 1},
    )
    skill = make_skill(one, files={f"evals/{file}": content for file, content in files.items()})

    (run,) = cli("iterate", skill, "--model", name, "--sandbox", "folder", "--json").json["runs"]
    cli("trigger", skill, "--generate", "--model", name)

    assert run["result"]["pass_rate"] == 1
    assert set(map(role_of, model.requests)) == {"agent", "user", "grader", "proposer"}
    assert (len(model.trials), model.faults) == (1, [])
