"""What this machine has and lacks for a run."""

import asyncio
from collections.abc import Iterator
from typing import Literal, NamedTuple

from skill_eval_inspect.agents.install import image_with
from skill_eval_inspect.config.options import Options
from skill_eval_inspect.config.settings import Models, Sandbox
from skill_eval_inspect.errors import SkillEvalError
from skill_eval_inspect.models.environment import command_environment
from skill_eval_inspect.models.providers import check_access, choose_models, connect, disconnect
from skill_eval_inspect.observer import Observer
from skill_eval_inspect.sandboxes.docker import engine, images
from skill_eval_inspect.sandboxes.docker.container import Container
from skill_eval_inspect.sandboxes.specs import ContainerSpec

_SECONDS_FOR_A_CALL = 60


class Diagnosis(NamedTuple):
    subject: str
    state: Literal["ok", "note", "missing"]
    detail: str


def diagnose(options: Options, models: Models, observer: Observer, *, live: bool = False) -> list[Diagnosis]:
    """With `live`, also runs one container and makes one tiny paid call for each role."""
    return [*_docker(options, observer, live=live), *_models(options, models, observer, live=live)]


def _docker(options: Options, observer: Observer, *, live: bool) -> Iterator[Diagnosis]:
    try:
        machine = engine.client().info()
    except SkillEvalError as error:
        yield Diagnosis("Docker", "missing", f"{error}\nWithout it, only a suite that needs no shell can run.")
        return
    size = f"{machine['NCPU']} CPUs, {machine['MemTotal'] / 2**30:.1f} GiB"
    yield Diagnosis("Docker", "ok", f"engine {machine['ServerVersion']}, {size}")
    if live:
        yield asyncio.run(_try_container(options, observer))
    elif images.find(tag := options.image or images.default_layer().tag):
        yield Diagnosis("Image", "ok", tag)
    else:
        yield Diagnosis("Image", "note", f"{tag} is built or pulled on first use, which takes a minute or two")
    if left := engine.leftovers():
        yield Diagnosis("Containers", "note", f"{len(left)} left behind; `skill-eval clean` removes them")


async def _try_container(options: Options, observer: Observer) -> Diagnosis:
    try:
        builder = images.Images(observer.agrees_to_build, observer.say)
        base = builder.shared(Sandbox(image=options.image), lambda _: False)
        agent = "builtin" if options.agent is None or options.agent == "auto" else options.agent
        container = Container(ContainerSpec(image=image_with(agent, base, builder), cpus=None))
        try:
            done = await container.run("echo ok > written && cat written", None, timeout=60, limit=1000)
        finally:
            await container.remove()
    except SkillEvalError as error:
        return Diagnosis("Container", "missing", str(error))
    if done.exit_code != 0:
        return Diagnosis("Container", "missing", f"started, but could not write a file: {done.stderr.decode()}")
    return Diagnosis("Container", "ok", "started, wrote a file and was removed")


def _models(options: Options, models: Models, observer: Observer, *, live: bool) -> list[Diagnosis]:
    try:
        with command_environment():
            model, grader = choose_models(options, models)
            names = dict.fromkeys((model, grader))
            for name in names:
                check_access(name)
            found = f"found for {' and '.join(names)}"
            if not live:
                return [Diagnosis("Credentials", "ok", f"{found}, and not tried; --live tries them")]
            return [Diagnosis("Credentials", "ok", found), *asyncio.run(_try_roles(model, grader, observer))]
    except SkillEvalError as error:
        return [Diagnosis("Credentials", "missing", str(error))]


async def _try_roles(model: str, grader: str, observer: Observer) -> list[Diagnosis]:
    # These load Inspect, which takes seconds.
    from skill_eval_inspect.models.calls import Role, brief
    from skill_eval_inspect.models.gateway import Gateway
    from skill_eval_inspect.models.ledger import Ledger
    from skill_eval_inspect.models.meter import Meter
    from skill_eval_inspect.models.prices import Prices
    from skill_eval_inspect.models.stop import Stop
    from skill_eval_inspect.models.trial import try_role

    async def tried(role: Role, name: str) -> Diagnosis:
        connected = connect(name, 1)
        # Each role has its own stop signal, so that one rejected model does not hide the state of the others.
        meter = Meter(Gateway(Ledger(), Stop(), observer.say), Prices({}), models={role: connected})
        try:
            await asyncio.wait_for(try_role(meter, role), _SECONDS_FOR_A_CALL)
        except TimeoutError:
            return Diagnosis(role.title(), "missing", f"{name} gave no answer in {_SECONDS_FOR_A_CALL} s")
        except Exception as error:
            return Diagnosis(role.title(), "missing", brief(error))
        finally:
            await disconnect([connected])
        return Diagnosis(role.title(), "ok", f"{name} answered")

    roles: dict[Role, str] = {"agent": model, "grader": grader, "user": grader, "proposer": model}
    return await asyncio.gather(*(tried(role, name) for role, name in roles.items()))
