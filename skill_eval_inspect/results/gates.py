"""The conditions that decide the exit code, and whether a result may be recorded."""

from skill_eval_inspect.records.benchmark import Benchmark, GateResult, Lift
from skill_eval_inspect.records.manifest import Manifest
from skill_eval_inspect.results import statistics


def gate_results(benchmark: Benchmark, manifest: Manifest) -> tuple[GateResult, ...]:
    results, gates = [], manifest.gates
    if gates.min_pass_rate is not None:
        results.append(at_least("min_pass_rate", "pass rate", benchmark.pass_rate, gates.min_pass_rate))
    if gates.min_lift is not None:
        results.append(at_least("min_lift", "lift", benchmark.lift.mean if benchmark.lift else None, gates.min_lift))
    if gates.no_regression:
        results.append(_no_regression(benchmark))
    if manifest.recording:
        refusal = _why_not_record(benchmark, results)
        message = f"Not recorded: {refusal}." if refusal else "Recorded in the suite and in PERFORMANCE.md."
        results.append(GateResult(name="record", passed=not refusal, message=message))
    return tuple(results)


def at_least(name: str, words: str, value: float | None, least: float) -> GateResult:
    if value is None:
        return GateResult(name=name, passed=False, message=f"There is no {words} to hold against {least:g}.")
    passed = value >= least
    return GateResult(
        name=name, passed=passed, message=f"The {words} {value:.4g} {'meets' if passed else 'is below'} {least:g}."
    )


def _why_not_record(benchmark: Benchmark, gates: list[GateResult]) -> str | None:
    if not benchmark.complete:
        return "the iteration is incomplete"
    if any(lift and lift.verdict == "hurts" for lift in (benchmark.lift, benchmark.against_recorded)):
        return "the skill did worse than its baseline or its recorded runs"
    if failed := [gate.name for gate in gates if not gate.passed]:
        return f"the gate {failed[0]} failed"
    score, rate, compared = benchmark.baseline_score, benchmark.pass_rate, benchmark.against_recorded
    epochs = benchmark.metadata.runs_per_configuration
    tested = compared and statistics.can_conclude([(epochs, epochs)] * compared.cases)
    if benchmark.below_its_score and not tested:
        return (
            f"the pass rate {rate:.2f} is below baseline_score {score:.2f}, with too few runs to put that down to "
            "chance. To accept it, delete baseline_score from the suite"
        )
    return None


def _no_regression(benchmark: Benchmark) -> GateResult:
    old = benchmark.baseline == "old_skill"
    lift: Lift | None = benchmark.lift if old else benchmark.against_recorded
    other = "the old skill" if old else "the recorded runs"
    if lift is None:
        return GateResult(name="no_regression", passed=False, message=f"No case could be compared with {other}.")
    passed = lift.verdict != "hurts"
    outcome = "No regression shown" if passed else "A regression"
    message = f"{outcome} against {other}: {lift.mean:+.2f}, p = {lift.p_value:.3g}."
    return GateResult(name="no_regression", passed=passed, message=message)
