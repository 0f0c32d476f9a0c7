"""`doctor` and `clean`."""

from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from skill_eval_inspect.cli.flags import MODEL, RUN, JsonFlag, flag
from skill_eval_inspect.config.choices import AgentName


def doctor(
    skill: Annotated[Path | None, Parameter(name="SKILL", help="A skill whose config names the model.")] = None,
    /,
    *,
    provider: Annotated[str | None, flag(MODEL, "The provider to check; else the one whose key is set.")] = None,
    model: Annotated[str | None, flag(MODEL, "The model to check.")] = None,
    grader_model: Annotated[str | None, flag(MODEL, "The grader's model to check; the agent's by default.")] = None,
    agent: Annotated[
        AgentName,
        flag(MODEL, "With --live, also install this agent in the container."),
    ] = "builtin",
    image: Annotated[str | None, flag(RUN, "The image to check, in place of the default one.")] = None,
    live: Annotated[bool, flag(RUN, "Also run one container, and make one tiny paid call for each role.")] = False,
    json: JsonFlag = False,
) -> int:
    """Check Docker, the sandbox image and your credentials. Calls no model without --live.

    Exits 2 if something that a run needs is missing.

    Example: skill-eval doctor --provider bedrock --live
    """
    from json import dumps

    from skill_eval_inspect.commands.doctor import diagnose
    from skill_eval_inspect.config.options import Options
    from skill_eval_inspect.config.settings import Models
    from skill_eval_inspect.reports.progress import Progress
    from skill_eval_inspect.suite.loading import load_config

    options = Options(provider=provider, model=model, grader_model=grader_model, agent=agent, image=image)
    with Progress() as progress:
        found = diagnose(options, load_config(skill).models if skill else Models(), progress, live=live)
    if json:
        print(dumps([diagnosis._asdict() for diagnosis in found], indent=2))
    else:
        for subject, state, detail in found:
            print(f"{state:8}{subject:13}" + detail.replace("\n", "\n" + " " * 21))
    return 2 if any(diagnosis.state == "missing" for diagnosis in found) else 0


def clean() -> int:
    """Remove containers that a dead skill-eval left behind, and no others.

    Example: skill-eval clean
    """
    from skill_eval_inspect.sandboxes.docker import engine
    from skill_eval_inspect.text.counting import counted

    containers = engine.leftovers()
    for container in containers:
        engine.remove(container)
    print(f"Removed {counted(len(containers), 'container')}.")
    return 0
