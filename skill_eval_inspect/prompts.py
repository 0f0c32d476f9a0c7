"""The prompt templates in a package's `prompts/` folder."""

from functools import cached_property

from jinja2 import Environment, PackageLoader, StrictUndefined

from skill_eval_inspect.frozen import fingerprint


class Prompts:
    def __init__(self, package: str) -> None:
        self._loader = PackageLoader(package, "prompts")
        self._templates = Environment(
            loader=self._loader, undefined=StrictUndefined, trim_blocks=True, auto_reload=False
        )

    def render(self, template: str, /, **values: object) -> str:
        return self._templates.get_template(template).render(values).strip()

    @cached_property
    def hash(self) -> str:
        return fingerprint(
            [self._loader.get_source(self._templates, name)[0] for name in self._loader.list_templates()]
        )
