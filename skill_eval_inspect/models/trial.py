"""One tiny call that shows whether a provider accepts a role's requests."""

from inspect_ai.model import ChatMessage, ChatMessageUser

from skill_eval_inspect.errors import StoppedError
from skill_eval_inspect.models.calls import brief
from skill_eval_inspect.models.meter import Meter


async def try_grader(meter: Meter) -> None:
    """Stops the command if the provider rejects the grader's requests, before the agent's runs are paid for."""
    messages: list[ChatMessage] = [ChatMessageUser(content="Reply with OK.")]
    try:
        await meter("grader", messages)
    except StoppedError:
        return
    except Exception as error:
        meter.gateway.stop.set(f"The grader cannot be used: {brief(error)}")
