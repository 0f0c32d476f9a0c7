"""An iteration's `spending.jsonl`: one line for each model call, written as soon as the call is paid for."""

from collections.abc import Iterable, Iterator
from pathlib import Path

from pydantic import ValidationError

from skill_eval_inspect.atomic import write_atomically
from skill_eval_inspect.frozen import Frozen
from skill_eval_inspect.log import log
from skill_eval_inspect.records.runs import RunRecord
from skill_eval_inspect.records.usage import Usage

SPENDING = "spending.jsonl"


class Payment(Frozen):
    role: str
    usage: Usage


def payments_in(records: Iterable[RunRecord]) -> Iterator[Payment]:
    """What the runs' own records say was paid. A reused run was paid for earlier, except for its new grading."""
    for record in records:
        for role, usage in record.usage.items():
            if not record.reused or role == "grader":
                yield Payment(role=role, usage=usage)


def write_payments(path: Path, payments: Iterable[Payment]) -> None:
    write_atomically(path, b"".join(map(_line, payments)))


def append_payment(path: Path, payment: Payment) -> None:
    with path.open("ab") as file:
        file.write(_line(payment))


def read_payments(path: Path) -> Iterator[Payment]:
    for number, line in enumerate(path.read_bytes().splitlines(), 1):
        try:
            yield Payment.model_validate_json(line)
        except ValidationError:
            log.warning("skipped a damaged line of the spending", file=str(path), line=number)


def by_role(payments: Iterable[Payment]) -> dict[str, Usage]:
    totals: dict[str, Usage] = {}
    for payment in payments:
        totals[payment.role] = totals.get(payment.role, Usage()) + payment.usage
    return dict(sorted(totals.items()))


def _line(payment: Payment) -> bytes:
    return payment.model_dump_json().encode() + b"\n"
