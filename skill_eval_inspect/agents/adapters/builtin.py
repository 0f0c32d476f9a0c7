"""The built-in agent, whose loop is `agents.builtin`."""

from skill_eval_inspect.agents.adapters.base import AgentAdapter


class Builtin(AgentAdapter):
    name = "builtin"
    title = "the built-in agent"
    default_delivery = "loaded"
    memory = 256 << 20
    prompt_tokens = 800
