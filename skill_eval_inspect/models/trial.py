"""One tiny call that shows whether a provider accepts a role's requests."""

from inspect_ai.model import ChatMessage, ChatMessageSystem, ChatMessageUser, GenerateConfig
from pydantic import BaseModel

from skill_eval_inspect.errors import StoppedError
from skill_eval_inspect.log import log
from skill_eval_inspect.models.calls import Role, json_config
from skill_eval_inspect.models.failures import classify
from skill_eval_inspect.models.meter import Meter

_MOST_TOKENS = 64


class _Ready(BaseModel):
    ready: bool


async def try_role(meter: Meter, role: Role) -> None:
    """Raises the provider's error, if there is one. What the model replies does not matter."""
    messages: list[ChatMessage] = [
        ChatMessageSystem(content="This is a connection test."),
        ChatMessageUser(content='Reply with this JSON: {"ready": true}'),
    ]
    config = GenerateConfig() if role == "agent" else json_config(_Ready)
    await meter(role, messages, config=config.merge(GenerateConfig(max_tokens=_MOST_TOKENS)))


async def try_grader(meter: Meter) -> None:
    """Stops the command if the provider rejects the grader's requests, before the agent's runs are paid for."""
    try:
        await try_role(meter, "grader")
    except StoppedError:
        log.info("grader_trial_stopped")
    except Exception as error:
        model = meter.model_for("grader")
        failure = classify(error, model)
        log.warning("grader_trial_failed", kind=failure.kind, error=failure.message)
        # An outage may be over by the time that there is something to grade.
        if failure.kind == "rejected":
            meter.gateway.stop.set(
                f"The provider of the grader, {model}, rejected a trial call. Choose another with --grader-model. "
                f"It said: {failure.message}"
            )
