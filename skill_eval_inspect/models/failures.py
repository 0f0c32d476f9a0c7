"""Sorts a provider's errors into those to retry, those that stop the command, and those that fail one request."""

import json
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import Literal

from inspect_ai.model import Model
from tenacity import RetryError

from skill_eval_inspect.errors import SkillEvalError
from skill_eval_inspect.models.calls import brief

_LOG_IN = "Run `aws sso login`, or refresh your AWS credentials."
_CHECK_THE_ID = "Check the id given to --model or --grader-model, or in the config."
_UNKNOWN_MODEL = ("does not know the model", _CHECK_THE_ID)
_REJECTED_KEY = ("rejected the key", "Check the API key, in the environment or in ./.env.")
_NO_CREDIT = ("says that the account has no credit left", "Add credit, or use another key.")
# These come with a status that otherwise means "try again" or "this one request is bad".
_FATAL_TEXTS = {
    "credit balance is too low|insufficient_quota": _NO_CREDIT,
    "spend_limit_reached|specified (workspace )?API usage limits|billing_hard_limit": (
        "says that the account has reached its spend limit",
        "Raise the limit in the provider's console, or use another key.",
    ),
    "model identifier is invalid|model_not_found": _UNKNOWN_MODEL,
    "on-demand throughput isn.t supported": (
        "does not serve the model under this id",
        "Use the id of an inference profile, which starts with `global.` or a region such as `us.`.",
    ),
    "ExpiredToken|security token included in the request is expired|TokenRetrievalError|SSOToken": (
        "says that your AWS login has expired",
        _LOG_IN,
    ),
    "NoCredentialsError|CredentialRetrievalError": ("got no AWS credentials", _LOG_IN),
    "API_KEY_INVALID": _REJECTED_KEY,
}
_FATAL_STATUSES = {
    401: _REJECTED_KEY,
    402: _NO_CREDIT,
    403: ("refused access", "Check that these credentials may use this model."),
    404: _UNKNOWN_MODEL,
}


class NoReplyError(SkillEvalError):
    """The provider sent part of a reply, and then ended it."""


class SilenceError(NoReplyError):
    """The provider sent nothing for too long."""


@dataclass(frozen=True)
class Failure:
    kind: Literal["fatal", "rate limit", "outage", "silence", "rejected", "other"]
    """`fatal`: no call can succeed. `rejected`: this request is bad. `other`: not the provider's doing."""
    message: str
    retry_after: float | None = None


def classify(error: Exception, model: Model) -> Failure:
    causes = list(_causes(error))
    status = next(filter(None, map(_status, causes)), 0)
    message = brief(error)
    # The outer errors are Inspect's, and quote the request, in which an agent could have written anything.
    source = next((cause for cause in reversed(causes) if _status(cause)), causes[-1])
    said = f"{type(source).__name__} {source} {getattr(source, 'body', '')}"
    fatal = next((why for pattern, why in _FATAL_TEXTS.items() if re.search(pattern, said)), None)
    if fatal := fatal or _FATAL_STATUSES.get(status):
        return Failure("fatal", f"The provider of {model} {fatal[0]}. {fatal[1]} It said: {message}")
    if any(isinstance(cause, SilenceError) or "Timeout" in type(cause).__name__ for cause in causes):
        return Failure("silence", message)
    if status == 429:
        return Failure("rate limit", message, _retry_after(source))
    # Inspect wraps what it would have retried, such as a lost connection, in a RetryError.
    passing = any(isinstance(cause, RetryError | NoReplyError | json.JSONDecodeError) for cause in causes)
    if passing or status >= 500 or status in (408, 424):
        return Failure("outage", message, _retry_after(source))
    return Failure("rejected" if status else "other", message)


def _causes(error: BaseException | None) -> Iterator[Exception]:
    while isinstance(error, Exception):
        yield error
        error = error.__cause__


def _status(error: Exception) -> int:
    """The HTTP status in an error of Anthropic's, OpenAI's, Google's or AWS's SDK, else 0."""
    found = getattr(error, "status_code", None) or _aws_metadata(error).get("HTTPStatusCode")
    found = found or getattr(error, "code", None)
    return found if isinstance(found, int) else 0


def _aws_metadata(error: Exception) -> Mapping[str, object]:
    response = getattr(error, "response", None)
    return response.get("ResponseMetadata", {}) if isinstance(response, dict) else {}


def _retry_after(error: Exception) -> float | None:
    headers = getattr(getattr(error, "response", None), "headers", None) or _aws_metadata(error).get("HTTPHeaders")
    for name, per_second in (("retry-after-ms", 1000), ("retry-after", 1)):
        # The header may hold a date instead. Then the usual backoff applies.
        with suppress(ValueError):
            if isinstance(headers, Mapping) and (seconds := float(headers.get(name, 0)) / per_second) > 0:
                return seconds
    return None
