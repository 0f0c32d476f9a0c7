"""Marks the skills' own text in a run's tool results, so that neither checks nor the grader take it for work."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import lru_cache

from skill_eval_inspect.grading.passages import PassageFinder
from skill_eval_inspect.records.snapshot import Tree
from skill_eval_inspect.records.steps import Passage, Step
from skill_eval_inspect.records.store import Store


def with_passages(steps: Iterable[Step], skills: Sequence[Tree], store: Store) -> tuple[Step, ...]:
    """The steps, each with the places in its result that hold Markdown from these skill files."""
    files = {
        (path, file.digest) for tree in skills for path, file in tree.items() if file.digest and _is_markdown(path)
    }
    finder = _finder(store, frozenset(files))
    return tuple(step.model_copy(update={"passages": _passages(step, finder)}) for step in steps)


def _passages(step: Step, finder: PassageFinder) -> tuple[Passage, ...]:
    # What the skill tool returns is injected text, even where arguments were filled into it.
    if step.loaded_skill:
        return (Passage(0, len(step.output), f"{step.loaded_skill}/SKILL.md"),)
    return finder.find(step.output)


def _is_markdown(path: str) -> bool:
    return path.lower().endswith((".md", ".markdown", ".mdx"))


@lru_cache(maxsize=16)
def _finder(store: Store, files: frozenset[tuple[str, str]]) -> PassageFinder:
    versions = defaultdict(list)
    for path, digest in files:
        versions[path].append(store.text(digest))
    return PassageFinder(versions)
