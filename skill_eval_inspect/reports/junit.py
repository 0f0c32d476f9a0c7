"""`junit.xml`: a test for each run and each gate. A failure is the skill's; an error is a run with no result."""

from collections.abc import Iterable
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from skill_eval_inspect.records.benchmark import Benchmark, GateResult
from skill_eval_inspect.records.verdicts import Expectation
from skill_eval_inspect.reports import wording
from skill_eval_inspect.reports.grid import Slot, grid
from skill_eval_inspect.reports.text import clipped, printable


def junit(benchmark: Benchmark) -> str:
    skill = printable(benchmark.metadata.skill_name)
    slots = [slot for row in grid(benchmark).values() for slot in row]
    suites = {
        # Another tool's iteration may have run some cases fewer times, and planned no more than it ran.
        arm: [_run(slot, benchmark) for slot in slots if slot.arm == arm and (slot.run or counts.not_run)]
        for arm, counts in benchmark.counts.items()
    }
    root = Element("testsuites", name=skill)
    for name, tests in [*suites.items(), ("gates", list(map(_gate, benchmark.gates)))]:
        if tests:
            suite = SubElement(root, "testsuite", name=f"{skill}.{name}")
            suite.extend(tests)
            for test in tests:
                test.set("classname", f"{skill}.{name}")
            _count(suite)
    _count(root)
    indent(root)
    return f'<?xml version="1.0" encoding="utf-8"?>\n{tostring(root, encoding="unicode")}\n'


def _run(slot: Slot, benchmark: Benchmark) -> Element:
    test, run = Element("testcase", name=printable(f"{slot.case.label} (epoch {slot.epoch})")), slot.run
    if run is None:
        return _with(test, "error", f"Not run. {slot.case.blocked or benchmark.stopped or ''}".strip())
    if run.result.time_seconds is not None:
        test.set("time", f"{run.result.time_seconds:.3f}")
    if run.error:
        return _with(test, "error", run.error, run.error)
    if not run.result.total:
        return _with(test, "skipped", "The case has nothing to grade.")
    if run.status == "ungraded":
        return _with(test, "error", "The run could not be graded.", _listed(run.expectations, None))
    if run.result.failed:
        message = f"{run.result.failed} of {run.result.total} assertions failed"
        failed = _listed(run.expectations, False)
        if slot.arm == "with_skill":
            return _with(test, "failure", message, failed)
        # A baseline that fails is what a useful skill looks like, so it must not turn a build red.
        SubElement(test, "system-out").text = printable(f"{message} {wording.ARM_NAMES[slot.arm]}.\n{failed}")
    return test


def _gate(gate: GateResult) -> Element:
    test = Element("testcase", name=gate.name)
    return test if gate.passed else _with(test, "failure", gate.message)


def _with(test: Element, outcome: str, message: str, detail: str = "") -> Element:
    SubElement(test, outcome, message=printable(clipped(message, 300))).text = printable(clipped(detail, 10_000))
    return test


def _listed(expectations: Iterable[Expectation], passed: bool | None) -> str:
    return "\n".join(
        f"{e.text}\n  {clipped(e.evidence, 1000)}" for e in expectations if e.counted and e.passed is passed
    )


def _count(parent: Element) -> None:
    for attribute, tag in {"tests": "testcase", "failures": "failure", "errors": "error", "skipped": "skipped"}.items():
        parent.set(attribute, str(sum(1 for _ in parent.iter(tag))))
    parent.set("time", f"{sum(float(test.get('time', 0)) for test in parent.iter('testcase')):.3f}")
