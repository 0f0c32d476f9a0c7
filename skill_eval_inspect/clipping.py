"""Shortens text for a model, always saying that it did."""


def clip(text: str, size: int) -> str:
    if len(text) <= size:
        return text
    return f"{text[: size // 2]}\n[{len(text) - size:,} characters left out]\n{text[-size // 2 :]}"
