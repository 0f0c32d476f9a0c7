"""Listing and copying a run's files, in a container and in a folder on this machine."""

import os
import random
import stat
from contextlib import AsyncExitStack

import pytest
from inspect_ai.util._sandbox.local import LocalSandboxEnvironment

from skill_eval_inspect.records.store import Store
from skill_eval_inspect.sandboxes.archive import Entry
from skill_eval_inspect.sandboxes.docker.workspace import ContainerWorkspace
from skill_eval_inspect.sandboxes.host import HostWorkspace
from skill_eval_inspect.sandboxes.layout import MAX_DEPTH
from skill_eval_inspect.sandboxes.names import raw_name, readable_name
from skill_eval_inspect.sandboxes.providers import ContainerSandbox
from skill_eval_inspect.sandboxes.specs import ContainerSpec

pytestmark = pytest.mark.anyio

CLOSED = [".git", "node_modules"]


@pytest.fixture(params=[pytest.param("container", marks=pytest.mark.docker), "host"])
async def workspace(request, tmp_path):
    async with AsyncExitStack() as held:
        if request.param == "host":
            made = HostWorkspace(LocalSandboxEnvironment(), CLOSED, tmp_path / "sandbox", confined=False)
        else:
            made = ContainerWorkspace(ContainerSandbox(ContainerSpec(image="debian:bookworm-slim"), held), CLOSED)
        await made.stage([Entry("/skills/demo/SKILL.md", b"staged")])
        yield made
        await made.run("rm -rf d", 60)


async def sh(workspace, command):
    output = await workspace.run(command, 60)
    assert output.exit_code == 0, output.text


def test_every_name_has_a_text_of_its_own():
    dice, parts = random.Random(0), [b"\\", b"x", b"e9", b"5c", b"\xe9", b"\xc3", b"\xa9", b"a"]
    for _ in range(3000):
        name = b"".join(dice.choices(parts, k=dice.randrange(7)))
        assert raw_name(readable_name(name).encode().decode()) == name
    assert readable_name("dir\\résumé.txt".encode()) == "dir\\résumé.txt"


async def test_any_name_keeps_its_content(workspace, tmp_path):
    written = [r"r\xe9.txt", r"r\xe8.txt", r"r\\xe9.txt", r"r\xc3\xa9.txt", r"a\\nb", r"a\nb", "-rf", "a|b c"]
    await sh(workspace, "; ".join(f"printf {n} > ./$'{name}'" for n, name in enumerate(written)))
    store = Store(tmp_path / "store")
    fetched = await workspace.fetch(list(await workspace.listing()), store)
    names = [r"r\xe9.txt", r"r\xe8.txt", r"r\x5cxe9.txt", "ré.txt", r"a\nb", "a\nb", "-rf", "a|b c"]
    assert {name: int(store.path(file.digest).read_text()) for name, file in fetched.items()} == {
        name: n for n, name in enumerate(names)
    }


async def test_a_closed_folder_is_entered_on_request(workspace):
    await sh(workspace, "mkdir -p .git/hooks node_modules/a && touch .git/hooks/pre-commit node_modules/a/index.js")
    assert sorted(await workspace.listing()) == [".git", "node_modules"]
    assert sorted(await workspace.listing(closed=[])) == [".git", ".git/hooks/pre-commit", "node_modules/a/index.js"]


async def test_a_very_deep_tree_is_listed_down_to_the_limit(workspace):
    levels = "d/" * 500
    await sh(workspace, f"for _ in 1 2 3 4 5; do mkdir -p {levels} && cd {levels}; done; touch bottom")
    await sh(workspace, "touch d/d/near")
    found = await workspace.listing(stop_processes=True)
    assert {path: stat.S_ISDIR(listed.mode) for path, listed in found.items()} == {
        os.path.normpath("d/" * MAX_DEPTH): True,
        "d/d/near": False,
    }


async def test_files_written_outside_after_setup_are_named(workspace):
    await sh(workspace, "mkdir -p ~ && touch ~/from-setup")
    await workspace.spare_processes()
    noise = "mkdir -p ~/.cache ~/node_modules && touch ~/.cache/a ~/node_modules/a inside"
    await sh(workspace, f"sleep 0.02; {noise} ~/report.md {workspace.skills}/demo/out.csv")
    assert list(await workspace.listing(stop_processes=True)) == ["inside"]
    assert workspace.wrote_outside == ("/home/agent/report.md", "/skills/demo/out.csv")
