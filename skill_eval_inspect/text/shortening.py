"""The two ways in which text is shortened: for a person's eye, and for a model."""


def shorten(text: str, width: int) -> str:
    """Keeps the start of the text, and ends with "..." if there was more."""
    return text if len(text) <= width else text[: width - 3] + "..."


def clip(text: str, size: int) -> str:
    """Keeps the start and the end of the text, and says how much is left out between them."""
    if len(text) <= size:
        return text
    return f"{text[: size // 2]}\n[{len(text) - size:,} characters left out]\n{text[-size // 2 :]}"
