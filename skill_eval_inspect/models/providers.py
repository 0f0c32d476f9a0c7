"""Which model a command uses, and how it is reached."""

import hashlib
import os
import re
import sys
from collections.abc import Iterable
from dataclasses import dataclass
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any

from skill_eval_inspect.config.choices import Effort
from skill_eval_inspect.config.options import ModelOptions
from skill_eval_inspect.config.settings import Models
from skill_eval_inspect.errors import InputError, PrerequisiteError
from skill_eval_inspect.text.suggestions import did_you_mean

if TYPE_CHECKING:
    from inspect_ai.model import Model


@dataclass(frozen=True)
class Provider:
    prefix: str
    small: str
    large: str
    keys: tuple[str, ...] = ()
    """The variables that can hold its API key."""
    ids: str | None = None
    """A pattern that matches the start of its model ids."""

    @property
    def key(self) -> str | None:
        return next(filter(None, map(os.environ.get, self.keys)), None)


_BEDROCK_READ_TIMEOUT = 1000
"""Longer than the meter's own limit on silence. The default, a minute, cuts off long replies."""
_LOCAL_MODEL = "HuggingFaceTB/SmolLM2-1.7B-Instruct"
PROVIDERS = {
    "anthropic": Provider(
        "anthropic", "claude-haiku-5-5", "claude-sonnet-5-6", ("ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN"), "claude-"
    ),
    "openai": Provider("openai", "gpt-6-luna", "gpt-6.2-sol", ("OPENAI_API_KEY",), r"gpt-|chatgpt-|codex-|o\d"),
    "bedrock": Provider(
        "bedrock",
        "global.anthropic.claude-haiku-5-5",
        "global.anthropic.claude-sonnet-5-6",
        ("AWS_BEARER_TOKEN_BEDROCK",),
        r"[a-z-]+\.[a-z]",
    ),
    "local": Provider("hf", _LOCAL_MODEL, _LOCAL_MODEL),
}
_GOOGLE = Provider("google", "", "", ("GOOGLE_API_KEY", "GEMINI_API_KEY"), "gemini-")
"""It has no default models, so it is chosen by a model's id and not by --provider."""
_KNOWN = (*PROVIDERS.values(), _GOOGLE)
_CHOICES = """Choose one:
  set ANTHROPIC_API_KEY or OPENAI_API_KEY, in the environment or in ./.env
  --provider bedrock               with your AWS credentials
  --provider local                 a small model on this machine; needs the `local` extra
  --model openai-api/NAME/MODEL    any OpenAI-compatible endpoint, with NAME_BASE_URL and NAME_API_KEY"""


def choose_models(options: ModelOptions, configured: Models) -> tuple[str, str]:
    """The agent's model and the grader's, each as Inspect names it: "provider/id"."""
    asked = _named(options.provider) if options.provider else None
    name = options.model or os.environ.get("EVAL_MODEL") or _suited(getattr(configured, options.tier), asked)
    model = _qualified(name or getattr(asked or _first_with_a_key(), options.tier), asked)
    return model, choose_grader(options, configured, model)


def choose_grader(options: ModelOptions, configured: Models, otherwise: str) -> str:
    """The grader that was named, or else `otherwise`, the model that it would replace."""
    asked = _named(options.provider) if options.provider else None
    if not (name := options.grader_model or _suited(configured.grader, asked)):
        return otherwise
    if "/" in name or name.startswith("arn:"):
        return _qualified(name, asked)
    owner, beside = _owner(name), otherwise.split("/")
    if beside[0] == "openai-api" and not asked and not (owner and owner.key):
        # A gateway serves many makers' models under their own ids.
        return "/".join([*beside[:2], name])
    provider = owner or asked
    return f"{provider.prefix if provider else beside[0]}/{name}"


def _suited(name: str | None, asked: Provider | None) -> str | None:
    """--provider wins over a config that names another provider's model."""
    if not (name and asked):
        return name
    return name if _qualified(name, _owner(name) or asked).startswith(f"{asked.prefix}/") else None


def _owner(model: str) -> Provider | None:
    """The provider that uses ids like this bare one."""
    return next((provider for provider in _KNOWN if provider.ids and re.match(provider.ids, model)), None)


def check_access(model: str) -> None:
    """Fails, without a model call, if the credentials or packages for this model are missing."""
    prefix = model.partition("/")[0]
    if prefix == "hf" and not all(map(find_spec, ("torch", "transformers", "accelerate"))):
        raise PrerequisiteError("A local model needs the `local` extra: pip install '.[local]' in a clone.")
    provider = next((known for known in _KNOWN if known.prefix == prefix), None)
    if provider is None or not provider.keys or provider.key:
        return
    if prefix == "bedrock":
        _check_aws_login(model)
    # A longer name, such as anthropic/vertex/..., goes through a cloud that has credentials of its own.
    elif model.count("/") == 1:
        raise PrerequisiteError(
            f"{model} needs {provider.keys[0]}, in the environment or in ./.env. A subscription login is not enough."
        )


def _check_aws_login(model: str) -> None:
    import boto3
    from botocore.exceptions import BotoCoreError, ClientError

    try:
        if (credentials := boto3.Session().get_credentials()) is None:
            raise PrerequisiteError(f"{model} needs AWS credentials. Set AWS_PROFILE or AWS_ACCESS_KEY_ID.")
        # An expired login shows only when the credentials are read.
        credentials.get_frozen_credentials()
    except (BotoCoreError, ClientError, RuntimeError) as error:
        fix = "Run `aws sso login`, or check AWS_PROFILE."
        raise PrerequisiteError(f"{model} needs AWS credentials. {fix} AWS's SDK said: {error}") from error


def endpoint_of(model: str) -> str:
    """A fingerprint of the server that answers for this model. It is a hash, since an address can hold a password."""
    provider, _, rest = model.partition("/")
    service = rest.partition("/")[0] if provider == "openai-api" else provider
    variables = (f"{service.upper().replace('-', '_')}_BASE_URL", "INSPECT_EVAL_MODEL_BASE_URL")
    address = next(filter(None, map(os.environ.get, variables)), "")
    return hashlib.sha256(address.rstrip("/").encode()).hexdigest()[:16] if address else "default"


def connect(model: str, concurrency: int, effort: Effort | None = None) -> "Model":
    """A model to call through a `Meter`. Its concurrency starts in full, and shrinks on a rate limit."""
    from inspect_ai.model import GenerateConfig, get_model
    from inspect_ai.util import AdaptiveConcurrency

    check_access(model)
    # The meter retries, where it can show the wait and keep it off the run's clock, so Inspect and the SDKs do not.
    config = GenerateConfig(max_retries=0, reasoning_effort=effort)
    config.adaptive_connections = AdaptiveConcurrency(min=1, start=concurrency, max=concurrency)
    prefix = model.partition("/")[0]
    arguments: dict[str, Any] = {"max_retries": 0} if prefix in ("anthropic", "openai", "openai-api") else {}
    if prefix == "anthropic":
        # Inspect would move to dearer one-hour writes after a long wait, so a run's cost would depend on its waits.
        arguments["cache_ttl"] = "5m"
    if prefix == "openai-api":
        # Strict mode forbids optional parameters, which our tools and MCP servers' have.
        arguments["strict_tools"] = False
    if prefix == "google" and _GOOGLE.key:
        arguments["api_key"] = _GOOGLE.key
    if prefix == "bedrock":
        arguments |= {"region_name": bedrock_region(), "read_timeout": _BEDROCK_READ_TIMEOUT}
    if prefix == "openai":
        # Otherwise Inspect asks whether summaries are allowed, in a paid call that no budget would count.
        config.reasoning_summary = "none"
    if prefix == "hf":
        # Half precision is emulated on most CPUs, and several times slower.
        arguments["dtype"], config.max_tokens = "float32", 512
        # Calls in a batch all end together, which would give every run the same time.
        config.max_connections, config.adaptive_connections = 1, None
        os.environ.setdefault("TRANSFORMERS_VERBOSITY", "error")
        if not sys.stderr.isatty():
            os.environ.setdefault("HF_HUB_DISABLE_PROGRESS_BARS", "1")
    try:
        # An HTTP client cannot outlive its eval's event loop, where loaded weights can.
        connected = get_model(model, config=config, memoize=prefix == "hf", **arguments)
    except Exception as error:
        from rich.text import Text

        raise PrerequisiteError(f"{model} cannot be used: {Text.from_markup(str(error)).plain.strip()}") from error
    if prefix == "bedrock":
        connected.api.session.set_config_variable("max_attempts", 1)  # type: ignore[attr-defined]
    return connected


def bedrock_region() -> str:
    import boto3

    regions = map(os.environ.get, ("BEDROCK_REGION", "AWS_REGION", "AWS_DEFAULT_REGION"))
    return next(filter(None, regions), None) or boto3.Session().region_name or "us-east-1"


async def disconnect(models: Iterable["Model"]) -> None:
    """Closes the models' connections. Inspect leaves them open, so a process would run out of file handles."""
    for model in dict.fromkeys(models):
        if not str(model).startswith("hf/"):
            await model.api.aclose()


def _named(name: str) -> Provider:
    if name == "github-models":
        raise InputError(f"GitHub Models was retired on 2026-07-30, so --provider github-models is gone. {_CHOICES}")
    if name not in PROVIDERS:
        raise InputError(f"There is no provider {name!r}.{did_you_mean(name, PROVIDERS)} {_CHOICES}")
    return PROVIDERS[name]


def _first_with_a_key() -> Provider:
    for provider in PROVIDERS.values():
        if provider.key:
            return provider
    raise PrerequisiteError(f"No model provider is set up, and a subscription login is not enough. {_CHOICES}")


def _qualified(model: str, provider: Provider | None) -> str:
    """The model's name with its provider's prefix in front."""
    prefix = model.partition("/")[0]
    if prefix == "github-models":
        _named(prefix)
    if model.startswith("arn:"):
        return f"bedrock/{model}"
    # The id of a local model has a slash of its own.
    is_hub_id = provider is PROVIDERS["local"] and prefix not in [known.prefix for known in _KNOWN]
    if "/" in model and not is_hub_id:
        return model
    return f"{(provider or _owner(model) or _first_with_a_key()).prefix}/{model}"
