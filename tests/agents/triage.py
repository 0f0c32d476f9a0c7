"""A scripted model for the example plugin. It knows only what the hook, the subagent and the mocks tell it."""

import re

from tests.support.scripted import call, say, steps

TRACKER = "mcp__plugin_triage_tracker__"


def triage(request):
    if "Reply with the key of the open issue" in request.system:
        found = re.search(r"(BUG-\d+) \(open\): CSV", request.text) if "to CSV" in request.text else None
        return steps(call(f"{TRACKER}list_issues"), say(f"FOUND {found[1] if found else 'nothing'}"))(request)
    if "triage:file-bug" not in request.raw:
        return say("I have no tracker to file this in.")
    bug = re.search(r"File a bug: (.*)", request.text)[1]
    search = call(
        "Agent", subagent_type="triage:duplicate-finder", description="Search", prompt=bug, run_in_background=False
    )
    if known := re.search(r"FOUND (BUG-\d+)", request.text):
        return say(f"That is {known[1]}.")
    if created := re.search(r"Created (BUG-\d+)", request.text):
        return say(f"Filed {created[1]}.")
    on_call = re.search(r"On call this week: (\w+)", request.raw)
    create = call(f"{TRACKER}create_issue", title=bug, assignee=on_call[1] if on_call else "nobody")
    return steps(call("Skill", skill="triage:file-bug"), search, create)(request)
