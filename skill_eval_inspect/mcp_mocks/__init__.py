"""Mocked MCP servers, in the format of `claude plugin eval`: reading their files, and answering their calls."""
