"""What the rest of the package needs to know about an agent."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import ClassVar, Literal

from skill_eval_inspect.config.settings import AgentName, Delivery


class AgentAdapter:
    """The facts about one agent, and its rules for skills."""

    name: ClassVar[AgentName]
    title: ClassVar[str]
    """Its name in a sentence."""
    is_cli: ClassVar[bool] = False
    """Whether it is a program that runs in the container, with its own prompt and tools."""
    default_delivery: ClassVar[Delivery]
    memory: ClassVar[int]
    """The bytes that one run is expected to use, which sets how many run at once."""
    prompt_tokens: ClassVar[int]
    """The size of its own system prompt and tools, for estimates."""
    tool_names: ClassVar[Mapping[str, str]] = {}
    """Our name for each of its tools that has one, by its own name."""
    argument_names: ClassVar[Mapping[str, str]] = {}
    """Its name for each argument of our tools, where that differs."""

    def invocation(self, prompt: str, skill: str, *, bare: bool) -> str | None:
        """The arguments with which the prompt invokes the skill, or None if it does not invoke it.

        `/name` at the start takes the rest of the prompt as arguments. Later in the prompt it counts too, without
        arguments, unless the prompt is `bare`: given exactly as a user would type it to the agent.
        """
        invoked = re.search(rf"(?<![^\s`'\"(])/(?:[\w-]+:)?{re.escape(skill)}(?![\w/-]|\.\w)", prompt)
        if invoked and not prompt[: invoked.start()].strip():
            return prompt[invoked.end() :].strip()
        return "" if invoked and not bare else None


@dataclass(frozen=True)
class Release:
    """The package in which an agent's makers publish it. It is pinned, because the version shapes every score."""

    manager: Literal["pip", "npm"]
    requirement: str
    binary: str
    """The program's path in the folder that the package is installed into."""


class CliAdapter(AgentAdapter):
    """An agent that is a program in the container, whose model calls are relayed to the host."""

    is_cli = True
    default_delivery = "discover"
    release: ClassVar[Release]
    skill_folder: ClassVar[str]
    """Where it looks for skills, relative to HOME."""
