"""What `trigger` or `tune` has finished so far, written line by line so that `--resume` pays for none of it twice."""

from pathlib import Path

from pydantic import ValidationError

from skill_eval_inspect.frozen import Frozen
from skill_eval_inspect.log import log
from skill_eval_inspect.records.usage import Usage
from skill_eval_inspect.triggering.metrics import ProbeOutcome


class JournalEntry(Frozen):
    """Has a `key` and one of the other fields."""

    key: str
    inputs: str | None = None
    """Hashes the skill, the queries, the model and the agent."""
    probe: ProbeOutcome | None = None
    proposed: tuple[str, ...] | None = None
    usage: Usage | None = None
    """Of one model call, whose role is the key."""


class Journal:
    def __init__(self, folder: Path) -> None:
        self.spent: dict[str, Usage] = {}
        self._file = folder / "journal.jsonl"
        self._entries: dict[str, JournalEntry] = {}
        for line in filter(None, self._file.read_bytes().splitlines()) if self._file.exists() else ():
            try:
                self._remember(JournalEntry.model_validate_json(line))
            except ValidationError:
                log.warning("a line that a kill cut short is passed over", file=self._file)

    def get(self, key: str) -> JournalEntry:
        return self._entries.get(key) or JournalEntry(key=key)

    def add(self, entry: JournalEntry) -> None:
        with self._file.open("a", encoding="utf-8") as file:
            # Starting with the line break keeps this entry apart from one that was cut short.
            file.write("\n" + entry.model_dump_json(exclude_none=True))
        self._remember(entry)

    def add_call(self, role: str, usage: Usage) -> None:
        self.add(JournalEntry(key=role, usage=usage))

    def _remember(self, entry: JournalEntry) -> None:
        if entry.usage:
            self.spent[entry.key] = self.spent.get(entry.key, Usage()) + entry.usage
        else:
            self._entries[entry.key] = entry
