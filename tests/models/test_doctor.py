import pytest

from tests.support.scripted import say
from tests.support.skills import containers_of
from tests.support.wire import Reply


@pytest.mark.docker
def test_live_runs_a_container_and_calls_each_role(cli, model):
    found = {one["subject"]: one["state"] for one in cli("doctor", "--live", "--json").json}
    assert {found[subject] for subject in ("Container", "Agent", "Grader", "User", "Proposer")} == {"ok"}
    assert (len(model.trials), model.requests, containers_of()) == (4, [], [])


def test_live_names_the_role_whose_model_is_rejected(cli, model, no_docker):
    model.trial = lambda request: Reply(status=404) if request.body["model"] == "claude-typo" else say("Yes.")
    found = {
        one["subject"]: one for one in cli("doctor", "--live", "--grader-model", "claude-typo", "--json", code=2).json
    }
    assert (found["Agent"]["state"], found["Grader"]["state"]) == ("ok", "missing")
    assert "does not know the model" in found["Grader"]["detail"]
