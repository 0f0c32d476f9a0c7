import pytest

from skill_eval_inspect.agents.code_mode import calls_in, outputs_of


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


def test_a_commands_result_is_read_as_its_lines():
    result = '{"exit_code":127,"output":"a\\nbash: gh: command not found\\n"}'
    lines = "a\nbash: gh: command not found\n[Exit code 127.]"
    printed = f'Output:\n{result}\n{{"status":"fulfilled","value":{result}}}\n[1]'
    assert outputs_of(printed, 1) == [f"Output:\n{lines}\n{lines}\n[1]"]
    assert outputs_of(printed, 2) == [f"Output:\n{lines}", f"{lines}\n[1]"]
