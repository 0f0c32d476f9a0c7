"""Whether a prompt asks for a skill or plugin by name, which an agent without it cannot obey."""

import re

_END = r"(?![\w/-]|\.\w)"
_MARKS = "[`'\"*\u2018\u2019\u201c\u201d]{0,2}"


def invokes(prompt: str, name: str) -> bool:
    """Whether the prompt has `/name`, `/plugin:name` or Codex's `$name`, other than inside a path or a tag."""
    return re.search(rf"(?<![\w./<>~:}}-])[/$](?:[\w-]+:)?{re.escape(name)}{_END}", prompt, re.ASCII) is not None


def mentions(prompt: str, name: str, noun: str) -> bool:
    """Whether the prompt invokes the name, or has it beside the noun, as in "the NAME skill".

    The name alone does not count: "commit" and "code-review" are also what a user would call the task.
    """
    words = "[-_ ]".join(map(re.escape, re.split("[-_]", name)))
    forms = [
        rf"(?<![\w./-]){words}{_MARKS}\s+{noun}{_END}",
        rf"\b{noun}(?:\s+(?:named|called)|:)?\s+{_MARKS}{re.escape(name)}{_END}",
        rf"\b{noun}\s+(?:under\s+(?:test|evaluation)|being\s+(?:tested|evaluated))\b",
        rf"(?<![\w.-]){re.escape(name)}/SKILL\.md",
        rf"(?<![\w./-])/{noun}s/{re.escape(name)}/",
        rf"\b(?:use|using|follow|following|apply|invoke|load)\s+this\s+{noun}{_END}",
        rf"\b(?:the|and|or)\s+{_MARKS}{re.escape(name)}{_MARKS}(?:(?:,|,?\s+(?:and|or))\s+\S+)*\s+{noun}s{_END}",
    ]
    if "-" in name:
        forms.append(rf"\b(?:use|using|run|invoke|load)\s+{_MARKS}{re.escape(name)}{_END}")
    return invokes(prompt, name) or re.search("|".join(forms), prompt, re.IGNORECASE | re.ASCII) is not None
