def trigger() -> int:
    return 2


def tune() -> int:
    return 2
