import json

import pytest

from tests.support.skills import write


@pytest.fixture
def make_plugin(tmp_path):
    def make(files, *cases):
        suite = {"evals": [{"id": number} | one for number, one in enumerate(cases, 1)]}
        manifest = {".claude-plugin/plugin.json": '{"name": "kit"}', "evals/evals.json": json.dumps(suite)}
        return write(tmp_path / "kit", manifest | files)

    return make
