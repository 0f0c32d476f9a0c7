"""The numbered folders of a workspace that are not iterations, such as `trigger-2`, `tune-1` and `compare-3`."""

from pathlib import Path

from skill_eval_inspect.errors import InputError
from skill_eval_inspect.text.quoting import located


def numbers_of(workspace: Path, kind: str) -> list[int]:
    endings = (path.name.removeprefix(f"{kind}-") for path in workspace.glob(f"{kind}-*"))
    return sorted(int(ending) for ending in endings if ending.isdecimal())


def claim_folder(workspace: Path, kind: str, number: int | None = None) -> Path:
    """Makes the folder with this number, or the next. Two commands at once never get the same one."""
    workspace.mkdir(parents=True, exist_ok=True)
    folder = workspace / f"{kind}-{max(numbers_of(workspace, kind), default=0) + 1 if number is None else number}"
    try:
        folder.mkdir()
    except FileExistsError:
        if number is not None:
            raise InputError(f"{located(folder)} exists already. Give --iter another number, or drop it.") from None
        return claim_folder(workspace, kind)
    return folder


def folder_to_resume(workspace: Path, kind: str, number: int | None, *, resume: bool) -> Path | None:
    """None if a new folder is needed, which it also is under `resume` when there is none of this kind yet."""
    numbers = numbers_of(workspace, kind)
    if resume and numbers:
        return find_folder(workspace, kind, number)
    if number in numbers:
        raise InputError(f"{located(workspace / f'{kind}-{number}')} exists. Finish it with --resume, or drop --iter.")
    return None


def resume_or_claim(workspace: Path, kind: str, number: int | None, *, resume: bool) -> Path:
    return folder_to_resume(workspace, kind, number, resume=resume) or claim_folder(workspace, kind, number)


def find_folder(workspace: Path, kind: str, number: int | None = None) -> Path:
    """The existing folder with this number, or the newest."""
    if not (numbers := numbers_of(workspace, kind)):
        raise InputError(f"{located(workspace)} holds no result of `skill-eval {kind}` yet.")
    if number is not None and number not in numbers:
        raise InputError(f"{located(workspace)} has no {kind}-{number}. It has {', '.join(map(str, numbers))}.")
    return workspace / f"{kind}-{numbers[-1] if number is None else number}"
