"""The conditions that decide the exit code. A gate passes only if it would pass whatever the missing runs scored."""

from skill_eval_inspect.records.benchmark import Benchmark, GateResult
from skill_eval_inspect.records.ids import OLD_SKILL
from skill_eval_inspect.records.manifest import Manifest
from skill_eval_inspect.results import naming, statistics
from skill_eval_inspect.text.counting import counted


def gate_results(benchmark: Benchmark, manifest: Manifest) -> tuple[GateResult, ...]:
    results, gates = [], manifest.gates
    if gates.min_pass_rate is not None:
        lowest = rates[0] if (rates := benchmark.pass_rate_range) else None
        results.append(at_least("min_pass_rate", "pass rate", benchmark.pass_rate, gates.min_pass_rate, lowest))
    if gates.min_lift is not None:
        mean, lowest = (lift.mean, lift.lowest) if (lift := benchmark.lift) else (None, None)
        results.append(at_least("min_lift", "lift", mean, gates.min_lift, lowest))
    if gates.no_regression:
        results.append(_no_regression(benchmark))
    if benchmark.has_outdated_verdicts:
        doubt = "It is not passed, because some runs have not been graded by today's assertions."
        results = [
            gate.model_copy(update={"passed": False, "message": f"{gate.message} {doubt}"}) if gate.passed else gate
            for gate in results
        ]
    if manifest.recording:
        refusal = _why_not_record(benchmark, results)
        message = f"Not recorded: {refusal}." if refusal else "Recorded in the suite and in PERFORMANCE.md."
        results.append(GateResult(name="record", passed=not refusal, message=message))
    return tuple(results)


def at_least(name: str, words: str, value: float | None, least: float, lowest: float | None = None) -> GateResult:
    """`lowest` is what the value would be if every missing run went badly."""
    if value is None:
        return GateResult(name=name, passed=False, message=f"There is no {words} to compare with {least:g}.")
    if value < least:
        return GateResult(name=name, passed=False, message=f"The {words} {value:.4g} is below {least:g}.")
    if lowest is not None and lowest < least:
        message = f"The {words} is {value:.4g}, but the missing runs could bring it to {lowest:.4g}, below {least:g}."
        return GateResult(name=name, passed=False, message=message)
    return GateResult(name=name, passed=True, message=f"The {words} {value:.4g} meets {least:g}.")


def _why_not_record(benchmark: Benchmark, gates: list[GateResult]) -> str | None:
    if not benchmark.complete:
        return "the iteration is incomplete"
    if any(lift and lift.verdict == "hurts" for lift in (benchmark.lift, benchmark.against_recorded)):
        return "the skill did worse than its baseline or its recorded runs"
    if failed := [gate.name for gate in gates if not gate.passed]:
        return f"the gate {failed[0]} failed"
    score, rate, compared = benchmark.baseline_score, benchmark.pass_rate, benchmark.against_recorded
    epochs, max_epochs = benchmark.metadata.runs_per_configuration, benchmark.metadata.max_epochs
    tested = compared and statistics.can_conclude([(epochs, epochs)] * compared.cases, max_epochs)
    if benchmark.below_its_score and not tested:
        return (
            f"the pass rate {rate:.2f} is below baseline_score {score:.2f}, with too few runs to tell whether that is "
            "chance. To accept it, delete baseline_score from the suite"
        )
    return None


def _no_regression(benchmark: Benchmark) -> GateResult:
    if benchmark.baseline == OLD_SKILL:
        lift, other = benchmark.lift, "the old skill"
    else:
        lift, other = benchmark.against_recorded, "the recorded runs"
    if lift is None:
        return GateResult(name="no_regression", passed=False, message=f"No case could be compared with {other}.")
    if lift.missing and lift.could_hurt and lift.verdict != "hurts":
        message = f"{counted(lift.missing.runs, 'missing run')} could hide a regression against {other}."
        return GateResult(name="no_regression", passed=False, message=message)
    passed = lift.verdict != "hurts"
    outcome = "No regression shown" if passed else "A regression"
    message = f"{outcome} against {other}: {lift.mean:+z.2f}, {naming.p_value(lift.p_value)}."
    return GateResult(name="no_regression", passed=passed, message=message)
