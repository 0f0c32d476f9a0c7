"""Tells a `setup` that is shell from one that describes a scene."""

import re
import shlex

_PROGRAMS = re.compile(
    r"(\./|/)\S+|\w+=\S*|#!\S*|git|mkdir|touch|echo|printf|cat|cp|mv|rm|ln|cd|chmod|sed|tar|unzip|export|set|"
    r"(ba)?sh|python3?|pip3?|uv|node|np[mx]|pnpm|yarn|make|cargo|go|true|false|exit|sleep|test"
)
_ENGLISH = re.compile(r"(?<!\S)(the|an|with|without|is|are|has|have|that|and|of|on|should|sure|up)(?!\S)")


def is_command(text: str, listed: bool) -> bool:
    """An item of a list is a command unless it reads as a sentence; a lone string must also start like one."""
    first = text.split()[0]
    if re.fullmatch(r"[A-Z][a-z']*[,:]?", first) or not first.isascii():
        return False
    unquoted = re.sub(r"\"[^\"]*\"|'[^']*'", "", text)
    if re.search(r"&&|[|>$]|<<", unquoted):
        return True
    if _ENGLISH.search(unquoted) and first not in ("echo", "printf") and not first.startswith("#"):
        return False
    return listed or _PROGRAMS.fullmatch(first) is not None


def writing(path: str, content: str) -> str:
    """The command that makes a file whose content the suite gives inline."""
    target = shlex.quote(f"./{path}")
    return f'mkdir -p "$(dirname {target})" && printf %s {shlex.quote(content)} > {target}'
