"""The agents that do a run's work. `conversation.converse` runs one, and `adapters` describes each.

`builtin` is our own agent. `cli_agent` runs any of the others in the container, with `relay` answering its requests.
"""
