"""The host's side of an agent CLI: it answers the HTTP requests that `sandboxes.relay` brings from the container.

`http` reads them. `model_calls` answers those for the model, in one of the `protocols`, and `recorder` turns them into
the run's conversation. `mcp` answers those for tools that run on the host.
"""
