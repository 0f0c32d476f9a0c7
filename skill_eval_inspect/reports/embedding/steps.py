"""A run's steps as the page holds them, shortened to fit its share of the page."""

from collections.abc import Collection, Sequence

from skill_eval_inspect.records.steps import Step
from skill_eval_inspect.text.shortening import clip

_LONGEST, _SHORTEST = 50_000, 100
_TELLING = 3000
"""What is kept, however little room there is, of a step that a failed verdict cites."""


def shown_steps(steps: Sequence[Step], room: int, cited: Collection[int | None]) -> list[dict[str, object]]:
    """No step is left out. The longest texts lose their middle first."""
    texts = [{"text": step.text, "input": step.readable_input, "output": step.output} for step in steps]
    lengths, most = [len(text) for parts in texts for text in parts.values()], _LONGEST
    while most > _SHORTEST and sum(min(length, most) for length in lengths) > room:
        most = most * 2 // 3
    return [
        _shown(step, parts, max(most, _TELLING) if number in cited else most)
        for number, (step, parts) in enumerate(zip(steps, texts, strict=True), 1)
    ]


def _shown(step: Step, texts: dict[str, str], most: int) -> dict[str, object]:
    facts = {
        "tool": step.tool,
        "subagent": step.subagent,
        "failed": step.failed,
        "masked": ", ".join(dict.fromkeys(passage.file for passage in step.passages)),
        **{name: clip(text, most) for name, text in texts.items()},
    }
    return {"kind": step.kind, "turn": step.turn} | {name: fact for name, fact in facts.items() if fact}
