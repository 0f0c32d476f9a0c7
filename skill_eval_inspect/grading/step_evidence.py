"""Shows the grader a run's steps: whole while they fit, and otherwise with the longest cut and offered later."""

from bisect import bisect_right
from collections.abc import Collection, Iterator
from dataclasses import replace

from skill_eval_inspect.grading.pages import Block
from skill_eval_inspect.records.snapshot import Snapshot
from skill_eval_inspect.records.steps import Step
from skill_eval_inspect.text.shortening import clip

_SHORTEST_CUT = 200
_CUT_NOTE = 50
"""The most characters that `clip` adds."""


class StepEvidence:
    def __init__(self, snapshot: Snapshot) -> None:
        self._blocks = list(_blocks(snapshot))
        self._answer = len(self._blocks) - 1
        self._unread: dict[int, int] = {}
        """For each block that has not been shown whole, by its index: where the next page of it starts."""

    @property
    def unseen(self) -> list[int]:
        """The numbers of the steps that have not been shown whole."""
        return sorted({self._blocks[index].step or 0 for index in self._unread})

    def first_page(self, room: int) -> list[Block]:
        shown = self._fitted(room)
        self._unread = {index: 0 for index, block in enumerate(self._blocks) if shown.get(index) is not block}
        return self._in_order(shown)

    def outline(self, room: int) -> list[Block]:
        """The steps again, as the context of a later page."""
        return self._in_order(self._fitted(room))

    def more(self, steps: Collection[int], room: int) -> list[Block]:
        """The next unread parts of these steps."""
        page = []
        for index, start in list(self._unread.items()):
            block = self._blocks[index]
            space = room - (block.size - len(block.text)) - _CUT_NOTE
            if (block.step or 0) not in steps or space < _SHORTEST_CUT:
                continue
            end = self._unread[index] = min(start + space, len(block.text))
            if end == len(block.text):
                del self._unread[index]
            heading = f"{block.heading}, characters {start:,} to {end:,}"
            page.append(replace(block, heading=heading, text=block.text[start:end]))
            room -= page[-1].size
        return page

    def _fitted(self, room: int) -> dict[int, Block]:
        """Cuts the longest blocks to one length. If even that is too much, those in the middle are left out."""
        blocks = dict(enumerate(self._blocks))

        def size(block: Block, most: int) -> int:
            return min(block.size, block.size - len(block.text) + most + _CUT_NOTE)

        if sum(block.size for block in self._blocks) <= room:
            return blocks
        most = bisect_right(range(room), room, key=lambda most: sum(size(b, most) for b in self._blocks)) - 1
        if most < _SHORTEST_CUT:
            most, left = _SHORTEST_CUT, room
            from_both_ends = sorted(blocks, key=lambda index: min(index + 1, self._answer - index))
            blocks = {i: blocks[i] for i in from_both_ends if (left := left - size(blocks[i], most)) >= 0}
        return {
            index: block if size(block, most) == block.size else replace(block, text=clip(block.text, most))
            for index, block in blocks.items()
        }

    def _in_order(self, shown: dict[int, Block]) -> list[Block]:
        ordered = [shown[index] for index in sorted(shown)]
        if missing := [index for index in range(len(self._blocks)) if index not in shown]:
            first, last = (self._blocks[index].step for index in (missing[0], missing[-1]))
            ordered.insert(missing[0], Block(f"steps {first} to {last}", "[left out]"))
        return ordered


def _blocks(snapshot: Snapshot) -> Iterator[Block]:
    """A call's input and its result are separate blocks, so that neither can pass for the other."""
    answer_step = snapshot.answer_step
    for number, step in enumerate(snapshot.steps, 1):
        name = f"step {number}" + _circumstances(step)
        if step.is_call:
            called = f"mocked {step.tool}" if step.kind == "mock" else step.tool
            given = "(the final answer)" if number == answer_step and len(step.arguments) == 1 else step.readable_input
            yield Block(f"{name}: call to {called}", given, number)
            yield Block(f"step {number}: {'failed' if step.failed else 'returned'}", step.result, number)
        elif not (number == answer_step == len(snapshot.steps)):
            yield Block(f"{name}: the {step.kind} said", step.text, number)
    yield Block("final answer", snapshot.answer or "(none)", answer_step)


def _circumstances(step: Step) -> str:
    turn = {0: ", from before the task", 1: ""}.get(step.turn, f", turn {step.turn}")
    return turn + (f", by the subagent {step.subagent}" if step.subagent else "")
