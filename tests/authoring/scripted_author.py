"""Scripted replies for the model that drafts and reviews suites."""

import json
import re

from tests.support.scripted import say


def drafted_case(number, **fields):
    check = {"type": "contains", "text": "Says that it is done", "path": "", "value": "done", "negate": False}
    case = {"name": f"Task {number}", "holds_back": number == 1, "prompt": f"Do task {number}.", "checks": [check]}
    return case | fields


def author(cases=None, corrections=(), review=lambda prompt: {}, not_exercised=(), **packages):
    """A `proposer`. `review` gives the review of a case from its prompt."""
    cases = cases or [drafted_case(number) for number in range(1, 7)]

    def reply(request):
        if "near_misses" in request.system:
            return {kind: [f"{kind} {n}" for n in range(10)] for kind in ("should_trigger", "near_misses")}
        if "not_exercised" in request.system:
            return {"not_exercised": list(not_exercised)}
        if "skill_only_assertions" in request.system:
            prompts = re.findall(r"<prompt>\n(.*?)\n</prompt>", request.text, re.DOTALL)
            return {"cases": [{"case": number} | review(prompt) for number, prompt in enumerate(prompts, 1)]}
        if request.turn:
            return {"cases": [*cases, *corrections]}
        return {"cases": cases} | packages

    return lambda request: say(json.dumps(reply(request)))
