import pytest

from skill_eval_inspect.agents.code_mode import calls_in


def shell(*commands):
    return [("exec_command", {"cmd": command}) for command in commands]


@pytest.mark.parametrize(
    ("script", "calls"),
    [
        ('const r = await tools.exec_command({workdir: "/a", "cmd": "echo \\"a\\"\\nls"});', shell('echo "a"\nls')),
        ("await Promise.all([tools.exec_command({cmd:'a'}), tools.exec_command({cmd: `b`})])", shell("a", "b")),
        ('for (const cmd of ["git add .", "git log"]) await tools.exec_command({cmd})', shell("git add .\ngit log")),
        ('const f = "SKILL.md"; tools.exec_command({"cmd": "cat " + f})', shell("SKILL.md\ncat ")),
        ('// don\'t tools.view_image()\ntools.exec_command({cmd: "echo tools.x()"})', shell("echo tools.x()")),
        ('const p = "*** Begin"; tools.apply_patch(p)', [("apply_patch", {"input": "*** Begin"})]),
        ('tools.apply_patch("*** Begin"); text("ok")', [("apply_patch", {"input": "*** Begin"})]),
        ('text(1 + 1); "never closed', []),
    ],
)
def test_a_scripts_calls_are_read_with_their_main_argument(script, calls):
    assert calls_in(script) == calls
