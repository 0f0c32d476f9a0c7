"""Marks the steps that reached a mocked MCP server."""

from collections.abc import Sequence

from skill_eval_inspect.mcp_mocks.answering import MockCall, as_json
from skill_eval_inspect.records.steps import Step


def with_server_calls(steps: Sequence[Step], calls: Sequence[MockCall]) -> list[Step]:
    """Such a step shows what the server got and answered, because a hook can block a call or rewrite its input."""
    unmatched = [place for place, step in enumerate(steps) if step.is_call and step.turn]
    merged, rewritten = list(steps), []

    def match(call: MockCall, places: list[int]) -> None:
        # A blocked call has failed, so one that ended as the server's did is the likelier.
        place = min(places, key=lambda place: steps[place].failed != call.failed)
        unmatched.remove(place)
        served = {"kind": "mock", "output": call.output, "failed": call.failed}
        same_input = as_json(steps[place].arguments) == call.input
        merged[place] = steps[place].model_copy(update=served if same_input else served | {"input": call.input})

    for call in calls:
        same = [p for p in unmatched if steps[p].tool == call.tool and as_json(steps[p].arguments) == call.input]
        if same:
            match(call, same)
        else:
            rewritten.append(call)
    for call in rewritten:
        if places := [place for place in unmatched if steps[place].tool == call.tool]:
            match(call, places)
    return merged
