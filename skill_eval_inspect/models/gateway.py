"""What all the model calls of one command share."""

from collections.abc import Callable

from skill_eval_inspect.models.ledger import Ledger
from skill_eval_inspect.models.stop import Stop


class Gateway:
    """Holds the budget and the stop signal. `say` is told when calls have to wait for a provider."""

    def __init__(self, ledger: Ledger, stop: Stop, say: Callable[[str], None] = lambda _: None) -> None:
        self.ledger = ledger
        self.stop = stop
        self.say = say
