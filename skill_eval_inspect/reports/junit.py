"""`junit.xml`: a test for each run and each gate. A failure is the skill's; an error is a run with no result."""

from collections.abc import Iterable
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from skill_eval_inspect.records.benchmark import Benchmark, GateResult, Run
from skill_eval_inspect.records.verdicts import Verdict
from skill_eval_inspect.reports import wording
from skill_eval_inspect.reports.grid import Slot, grid
from skill_eval_inspect.reports.text import displayable
from skill_eval_inspect.text.shortening import shorten


def junit(benchmark: Benchmark) -> str:
    skill = displayable(benchmark.metadata.skill_name)
    slots = [slot for row in grid(benchmark).values() for slot in row]
    suites = {arm: [_run(slot, benchmark) for slot in slots if slot.arm == arm] for arm in benchmark.metadata.arms}
    root = Element("testsuites", name=skill)
    verdict = "\n".join([wording.headline(benchmark), *wording.caveats(benchmark)])
    for name, tests in [*suites.items(), ("gates", list(map(_gate, benchmark.gates)))]:
        if tests:
            suite = SubElement(root, "testsuite", name=f"{skill}.{displayable(name)}")
            suite.extend(tests)
            for test in tests:
                test.set("classname", suite.attrib["name"])
            if name == benchmark.metadata.treated:
                SubElement(suite, "system-out").text = displayable(verdict)
            _count(suite)
    _count(root)
    indent(root)
    return f'<?xml version="1.0" encoding="utf-8"?>\n{tostring(root, encoding="unicode")}\n'


def _run(slot: Slot, benchmark: Benchmark) -> Element:
    test, notes = _outcome(slot, benchmark), []
    if slot.case.excluded:
        notes.append(f"Excluded from the lift. {slot.case.excluded}")
    if slot.run and slot.run.refused:
        notes.append("The model refused the task.")
    if slot.run and slot.failed and slot.arm != benchmark.metadata.treated:
        notes += [_failures(slot.run), _listed(slot.run.expectations, False)]
    if notes:
        SubElement(test, "system-out").text = displayable("\n".join(notes))
    return test


def _outcome(slot: Slot, benchmark: Benchmark) -> Element:
    test, run = Element("testcase", name=displayable(f"{slot.case.label} (epoch {slot.epoch})")), slot.run
    if run is None:
        return _with(test, "error", slot.why_not_run(benchmark))
    if run.result.time_seconds is not None:
        test.set("time", f"{run.result.time_seconds:.3f}")
    if run.error:
        return _with(test, "error", run.error, run.error)
    if not run.result.total:
        return _with(test, "skipped", "The case has nothing to grade.")
    if run.status == "ungraded":
        return _with(test, "error", "The run could not be graded.", _listed(run.expectations, None))
    # A baseline that fails is what a useful skill looks like, so it must not turn a build red.
    if run.result.failed and slot.arm == benchmark.metadata.treated:
        return _with(test, "failure", _failures(run), _listed(run.expectations, False))
    return test


def _failures(run: Run) -> str:
    return f"{run.result.failed} of {run.result.total} assertions failed"


def _gate(gate: GateResult) -> Element:
    test = Element("testcase", name=gate.name)
    return test if gate.passed else _with(test, "failure", gate.message)


def _with(test: Element, outcome: str, message: str, detail: str = "") -> Element:
    SubElement(test, outcome, message=displayable(shorten(message, 300))).text = displayable(shorten(detail, 10_000))
    return test


def _listed(expectations: Iterable[Verdict], passed: bool | None) -> str:
    return "\n".join(
        f"{e.text}\n  {shorten(e.evidence, 1000)}" for e in expectations if e.counted and e.passed is passed
    )


def _count(parent: Element) -> None:
    for attribute, tag in {"tests": "testcase", "failures": "failure", "errors": "error", "skipped": "skipped"}.items():
        parent.set(attribute, str(sum(1 for _ in parent.iter(tag))))
    parent.set("time", f"{sum(float(test.get('time', 0)) for test in parent.iter('testcase')):.3f}")
