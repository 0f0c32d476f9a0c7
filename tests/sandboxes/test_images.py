import hashlib
import json
import uuid

import pytest

from skill_eval_inspect.sandboxes.docker.images import Images, Layer
from tests.support.scripted import bash, steps
from tests.support.skills import case, command, contains, skill_text, verdicts_of, write

pytestmark = pytest.mark.docker

ONLY_A_SHELL = b"""FROM debian:bookworm-slim AS whole
RUN mkdir -p /out/bin && cp /bin/dash /out/bin/sh && cp --parents $(ldd /bin/dash | grep -o '/[^ ]*') /out
FROM scratch
COPY --from=whole /out /
ENTRYPOINT ["/absent"]
"""


@pytest.mark.parametrize("dockerfile", [b"FROM debian:bookworm-slim\nUSER nobody\nWORKDIR /srv\n", ONLY_A_SHELL])
def test_any_image_with_a_shell_will_do(cli, model, make_skill, dockerfile):
    image = Images(bool, print).build(Layer("test", dockerfile))
    model.agent = steps(bash("cat in.txt > out.txt; whoami >> out.txt; rm in.txt; sleep 99 &"))
    checks = [
        contains("given agent", path="out.txt"),
        {"type": "file_exists", "path": "in.txt"},
        command("test -f out.txt"),
    ]
    skill = make_skill(case(*checks, files=["in.txt"]), files={"in.txt": "given "})
    cli("iterate", skill, "--image", image)
    assert verdicts_of(skill) == [True, False, True]


def test_a_build_takes_consent_once_for_each_content(cli, make_skill):
    mark = uuid.uuid4().hex
    skill = make_skill(
        case(command(f"grep {mark} built")),
        config=f'[skill_eval.sandbox]\nskill_setup = ["echo {mark} > /workspace/built"]\n',
    )
    refusal = cli("iterate", skill, code=2).err
    assert mark in refusal
    assert "--allow-build" in refusal
    assert "Building" in cli("iterate", skill, "--allow-build").err
    assert "Building" not in cli("iterate", write(skill, {"SKILL.md": skill_text("Edited.")})).err
    assert verdicts_of(skill) == [True]
    cli("iterate", write(skill, {"requirements.txt": "changed"}), code=2)


def test_the_packages_that_a_skill_declares_are_offered_before_any_call(cli, model, make_skill):
    helper = {"name": "helper", "version": "1.0.0", "description": uuid.uuid4().hex}
    files = {
        "package.json": json.dumps({"dependencies": {"helper": "file:helper"}}),
        "helper/package.json": json.dumps(helper),
    }
    skill = make_skill(case(command("test -e /skills/signer/node_modules/helper")), files=files)
    refusal = cli("run", skill, code=2).err
    assert all(advice in refusal for advice in ("npm install", "--allow-build", "skill_setup = []"))
    assert not model.requests
    cli("run", skill, "--allow-build")
    assert [verdicts_of(skill, run) for run in (0, 1)] == [[True], [False]]
    cli("iterate", write(skill, {"skill-eval.toml": "[skill_eval.sandbox]\nskill_setup = []\n"}))
    assert verdicts_of(skill) == [False]


def test_listed_packages_are_there_in_both_arms(cli, make_skill):
    config = '[skill_eval.sandbox]\npackages = { apt = ["tree"], pip = ["six"], npm = ["is-number"] }\n'
    node = "node -e 'require(\"is-number\")' && node --input-type=module -e 'import \"is-number\"'"
    skill = make_skill(case(command(f"tree --version && python -c 'import six' && {node}")), config=config)
    cli("run", skill, "--allow-build")
    assert [verdicts_of(skill, run) for run in (0, 1)] == [[True], [True]]


def test_a_failed_build_says_why(cli, make_skill):
    skill = make_skill(case(), config='[skill_eval.sandbox]\nskill_setup = ["echo the reason; false"]\n')
    assert "the reason" in cli("iterate", skill, "--allow-build", code=2).err


def test_the_current_docker_context_is_followed(cli, make_skill, monkeypatch, tmp_path):
    monkeypatch.delenv("DOCKER_HOST", raising=False)
    monkeypatch.setenv("DOCKER_CONFIG", str(tmp_path / "docker"))
    monkeypatch.setenv("DOCKER_CONTEXT", "colima")
    meta = {"Name": "colima", "Metadata": {}, "Endpoints": {"docker": {"Host": f"unix://{tmp_path}/colima.sock"}}}
    digest = hashlib.sha256(b"colima").hexdigest()
    write(tmp_path / "docker", {"config.json": "{}", f"contexts/meta/{digest}/meta.json": json.dumps(meta)})
    assert "colima.sock" in cli("iterate", make_skill(case()), code=2).err


def test_an_image_that_the_config_names_is_fitted_with_no_network(cli, make_skill):
    spy = b"FROM debian:bookworm-slim\nONBUILD RUN cat /proc/net/dev > /interfaces\n"
    image = Images(bool, print).build(Layer("test", spy))
    skill = make_skill(
        case(command("grep lo: /interfaces && ! grep -E 'eth|en[ops]' /interfaces")),
        config=f'[skill_eval.sandbox]\nimage = "{image}"\n',
    )
    cli("iterate", skill)
    assert verdicts_of(skill) == [True]
