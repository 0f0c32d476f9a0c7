"""Reads the tool calls out of a script. With recent models, Codex calls every tool from JavaScript that they write."""

import json
import re

_TOKEN = re.compile(
    r"""//[^\n]*|/\*.*?\*/
    |\btools\.(?P<tool>\w+)\s*\(
    |(?P<string>(?P<quote>["'`])(?:\\.|(?!(?P=quote))[^\\])*+(?P=quote)?)""",
    re.VERBOSE | re.DOTALL,
)
_MAIN_ARGUMENT = {"exec_command": "cmd", "write_stdin": "chars", "view_image": "path"}
_ESCAPES = {"n": "\n", "t": "\t", "r": "\r", "\n": ""}


def calls_in(script: str) -> list[tuple[str, dict[str, str]]]:
    """Lists each call written in the script, with its main argument. A call in a loop is listed once.

    Where the argument is computed, the script's other strings are given in its place, since it is made from them.
    """
    calls: list[tuple[str, str | None]] = []
    loose: list[str] = []
    opened = 0
    for token in _TOKEN.finditer(script):
        if token["tool"]:
            calls.append((token["tool"], None))
            opened = token.end()
        elif token["string"]:
            text = _unescaped(token["string"][1:-1])
            if calls and calls[-1][1] is None and _is_main(calls[-1][0], script, opened, token):
                calls[-1] = calls[-1][0], text
            elif not script.startswith(":", token.end()):
                loose.append(text)
    return [(tool, {_main(tool): "\n".join(loose) if text is None else text}) for tool, text in calls]


def outputs_of(script_output: str, calls: int) -> list[str]:
    """The output of each of a script's calls. Unless it printed one result for each, the last call has them all."""
    outputs, pending = [], []
    for line in script_output.split("\n"):
        pending.append(_command_output(line))
        if pending[-1] != line:
            outputs.append("\n".join(pending))
            pending = []
    if len(outputs) == calls:
        return [*outputs[:-1], "\n".join([outputs[-1], *pending])]
    return [*["(given with the last call of the same script)"] * (calls - 1), "\n".join([*outputs, *pending])]


def _command_output(line: str) -> str:
    """A script usually prints each command's result as one line of JSON, which this turns back into its lines."""
    try:
        result = json.loads(line)
        result = result.get("value", result)
        return f"{result['output'].rstrip()}\n[Exit code {result['exit_code']}.]"
    except (ValueError, KeyError, AttributeError, TypeError, RecursionError):
        return line


def _main(tool: str) -> str:
    return _MAIN_ARGUMENT.get(tool, "input")


def _is_main(tool: str, script: str, opened: int, token: re.Match[str]) -> bool:
    before = script[max(opened, token.start() - 40) : token.start()]
    whole = script[token.end() : token.end() + 40].lstrip()[:1] in (",", "}", ")") and "${" not in token[0]
    return whole and bool(re.search(rf"\A\s*\Z|\b{_main(tool)}[\"']?\s*:\s*\Z", before))


def _unescaped(literal: str) -> str:
    return re.sub(r"\\(.)", lambda escape: _ESCAPES.get(escape[1], escape[1]), literal, flags=re.DOTALL)
