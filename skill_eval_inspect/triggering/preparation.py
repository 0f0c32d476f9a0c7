"""What `trigger` and `tune` settle before any call: the skills on offer, the models, the site and the folder."""

from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

from skill_eval_inspect.config.options import Options
from skill_eval_inspect.config.settings import Config
from skill_eval_inspect.errors import InputError, NotInvocableError
from skill_eval_inspect.models.ledger import Ledger
from skill_eval_inspect.models.prices import Prices, Tokens
from skill_eval_inspect.models.providers import check_access, choose_models
from skill_eval_inspect.observer import Observer
from skill_eval_inspect.running.inputs import Inputs
from skill_eval_inspect.running.plan import Kit, Setting
from skill_eval_inspect.skill.skill import Skill, read_skill
from skill_eval_inspect.suite import layout
from skill_eval_inspect.suite.loading import load_subject
from skill_eval_inspect.suite.staged import private_paths, skill_paths
from skill_eval_inspect.text.quoting import located

if TYPE_CHECKING:
    from skill_eval_inspect.triggering.prober import Prober


def trigger_setting(config: Config, options: Options) -> Setting:
    """Neighbours join the companions."""
    subject = load_subject(config)
    if not any(skill.model_invocable for skill in subject.skills):
        raise NotInvocableError(
            f"{located(subject.skills[0].file)} sets disable-model-invocation, so an agent never loads it by itself: "
            f"only a user's /{subject.skills[0].name} does. There is no triggering to measure or tune."
        )
    others = {skill.name: skill for skill in (*_neighbours(options.neighbors), *subject.companions)}
    names = {skill.name for skill in subject.skills}
    subject = subject.model_copy(update={"companions": tuple(s for s in others.values() if s.name not in names)})
    model, _ = choose_models(options, config.models)
    return Setting(config, options, subject, model, model, Inputs(), {"with_skill": Kit((), (), {})})


def open_prober(setting: Setting, kind: str, ledger: Ledger, observer: Observer) -> "Prober":
    """Its results go to a new `<kind>-N` folder in the workspace."""
    config = setting.config
    check_access(setting.model)
    Prices(config.pricing).check([setting.model], ledger.cap, observer.warn)
    from skill_eval_inspect.running.site import choose_site
    from skill_eval_inspect.triggering.prober import Prober

    def withheld(path: Path) -> bool:
        return any(test(path) for test in tests())

    @cache
    def tests() -> tuple[Callable[[Path], bool], ...]:
        return private_paths(config), skill_paths(config, load_subject(config))

    tools = set() if kind == "draft" else set(config.agent.tools)
    need = None if kind == "draft" or setting.agent == "builtin" else f"the agent is {setting.agent}"
    site = choose_site(setting, need, tools, withheld, observer, shell_optional=True)
    return Prober(setting, site, _new_folder(config.workspace, kind) / "logs", ledger, observer)


def probe_cost(setting: Setting) -> float | None:
    """Of a probe that takes two calls."""
    listed = sum(len(skill.description) for skill in (*setting.subject.skills, *setting.subject.companions)) // 4
    prompt = listed + (800 if setting.agent == "builtin" else 20_000)
    return Prices(setting.config.pricing).charge(setting.model, Tokens(2 * prompt, 600))


def _neighbours(folder: Path | None) -> list[Skill]:
    if folder is None:
        return []
    homes = (folder, *layout.children(folder), *layout.children(folder / "skills"))
    if not (files := [file for home in homes if (file := layout.skill_file_in(home))]):
        raise InputError(f"--neighbors {folder} holds no skill. Give a folder whose subfolders each have a SKILL.md.")
    return [read_skill(file) for file in files]


def _new_folder(workspace: Path, kind: str) -> Path:
    workspace.mkdir(parents=True, exist_ok=True)
    taken = [int(n) for path in workspace.glob(f"{kind}-*") if (n := path.name.removeprefix(f"{kind}-")).isdecimal()]
    folder = workspace / f"{kind}-{max(taken, default=0) + 1}"
    try:
        folder.mkdir()
    except FileExistsError:
        return _new_folder(workspace, kind)
    return folder
