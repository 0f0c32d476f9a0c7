import pytest

from benchmarks.grader.__main__ import measure, report
from benchmarks.grader.items import ITEMS, run_asked_in
from tests.support.scripted import record, verdicts


@pytest.mark.docker
def test_the_deciding_evidence_of_every_item_reaches_the_grader(model, tmp_path):
    labels = {(item.run, item.assertion): item.passes for item in ITEMS}
    mistake = ITEMS[0].assertion

    def grader(request):
        """Gives each item its label, but for one."""
        run = run_asked_in(request)
        return verdicts(request, lambda claim: {"passed": labels[run, claim] != (claim == mistake)})

    model.grader = grader
    found = measure("anthropic/claude-haiku-4-5", tmp_path)
    asked = [request for request in model.asked("grader") if "<data-" in request.text]
    shown = {run_asked_in(request): record(request) for request in asked}
    assert [item for item in ITEMS if item.evidence not in shown[item.run]] == []
    assert len(labels) >= 60
    assert (found.verdicts, [miss.text for miss in found.disagreements]) == (len(ITEMS), [mistake])
    assert "accuracy is 98.5% and Cohen's kappa is 0.97" in report(found)
