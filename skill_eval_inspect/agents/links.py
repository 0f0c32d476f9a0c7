"""Links the staged skills to the places where an agent CLI looks for them."""

from shlex import quote

from skill_eval_inspect.agents.adapters import CliAdapter
from skill_eval_inspect.agents.assignment import AgentContext


def link_script(context: AgentContext, adapter: CliAdapter) -> str:
    """Lines of shell to run before the CLI first starts.

    A skill that is in the system prompt is not also linked, unless the CLI needs it for a command that the user types.
    """
    task, workspace = context.assignment, context.workspace
    folder = quote(f"{workspace.home}/{adapter.skill_folder}")
    script = ""
    for skill in task.installed:
        staged = quote(f"{workspace.skills}/{skill.name}")
        if task.loads_plugin and skill in task.skills:
            # The plugin has its own copy of the skill, which lacks only what `skill_setup` installed.
            copy = quote(f"{context.plugin_root}/skills/{skill.folder.name}/")
            script += f"find {staged} -mindepth 1 -maxdepth 1 -exec ln -s {{}} {copy} ';' 2>/dev/null\n"
        elif skill not in task.preloaded or any(
            adapter.expands(said, skill.name) for said in (task.prompt, *task.turns)
        ):
            script += f"mkdir -p {folder} && ln -sf {staged} {folder} || exit\n"
    return script
