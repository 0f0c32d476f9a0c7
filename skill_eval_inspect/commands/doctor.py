"""What this machine has and lacks for a run."""

from collections.abc import Iterator
from importlib.util import find_spec
from typing import Literal, NamedTuple

from skill_eval_inspect.config.options import Options
from skill_eval_inspect.config.settings import Models
from skill_eval_inspect.errors import SkillEvalError
from skill_eval_inspect.models.environment import command_environment
from skill_eval_inspect.models.providers import check_access, choose_models
from skill_eval_inspect.sandboxes.docker import engine, images


class Diagnosis(NamedTuple):
    subject: str
    state: Literal["ok", "note", "missing"]
    detail: str


def diagnose(options: Options, models: Models) -> list[Diagnosis]:
    return [*_docker(), _credentials(options, models), *_extras(options)]


def _docker() -> Iterator[Diagnosis]:
    try:
        machine = engine.client().info()
    except SkillEvalError as error:
        yield Diagnosis("Docker", "missing", f"{error}\nWithout it, only a suite that needs no shell can run.")
        return
    size = f"{machine['NCPU']} CPUs, {machine['MemTotal'] / 2**30:.1f} GiB"
    yield Diagnosis("Docker", "ok", f"engine {machine['ServerVersion']}, {size}")
    if images.find(tag := images.default_layer().tag):
        yield Diagnosis("Image", "ok", tag)
    else:
        yield Diagnosis("Image", "note", f"{tag} is built on first use, which takes a minute or two")
    if left := engine.leftovers():
        yield Diagnosis("Containers", "note", f"{len(left)} left behind; `skill-eval clean` removes them")


def _credentials(options: Options, models: Models) -> Diagnosis:
    try:
        with command_environment():
            model, _ = choose_models(options, models)
            check_access(model)
    except SkillEvalError as error:
        return Diagnosis("Credentials", "missing", str(error))
    return Diagnosis("Credentials", "ok", f"found for {model}, and not tried")


def _extras(options: Options) -> Iterator[Diagnosis]:
    needs_keys = "Claude Code and Codex need API credentials too; a subscription login is not enough"
    if find_spec("inspect_swe"):
        yield Diagnosis("Real agents", "ok", needs_keys)
    else:
        state: Literal["note", "missing"] = "note" if options.agent == "builtin" else "missing"
        yield Diagnosis("Real agents", state, f"need pip install '.[agents]' in a clone.\n{needs_keys}")
    if not find_spec("openpyxl"):
        yield Diagnosis("Documents", "note", "grading PDF and Office files needs pip install '.[documents]' in a clone")
