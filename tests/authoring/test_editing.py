"""An edit changes its own value and no other byte, in JSON and in YAML."""

import json
import random

import pytest
import yaml

from skill_eval_inspect.authoring.editing import ReplaceItem, SetKey, edited

BASELINE = SetKey((0,), "baseline_prompt", "é", after="prompt")
SPLIT = ReplaceItem((0, "assertions", 0), ["a", "b"])


@pytest.mark.parametrize(
    ("suffix", "before", "after"),
    [
        (
            ".json",
            '\ufeff[{\r\n\t"prompt" : "\\u00e9",\r\n\t"assertions": [\r\n\t\t"x"\r\n\t], "w": 1.10}]',
            '\ufeff[{\r\n\t"prompt" : "\\u00e9",\r\n\t"baseline_prompt": "é",\r\n\t"assertions": [\r\n\t\t"a",\r\n'
            '\t\t"b"\r\n\t], "w": 1.10}]',
        ),
        (
            ".json",
            '[{"assertions":["x"],"prompt":"p"}]',
            '[{"assertions":["a", "b"],"prompt":"p", "baseline_prompt": "é"}]',
        ),
        (
            ".yaml",
            "# 😀\n- prompt: p  # why\n  # me\n  assertions:\n  - x # one\n  - y\n",
            '# 😀\n- prompt: p  # why\n  baseline_prompt: "é"\n  # me\n  assertions:\n  - "a"\n  - "b" # one\n  - y\n',
        ),
        (
            ".yaml",
            "-   prompt: |\r\n      p\r\n\r\n    assertions: [x, y]",
            '-   prompt: |\r\n      p\r\n    baseline_prompt: "é"\r\n\r\n    assertions: ["a", "b", y]',
        ),
        (
            ".yaml",
            "- {prompt: p, assertions: [{text: x}]}",
            '- {prompt: p, "baseline_prompt": "é", assertions: ["a", "b"]}',
        ),
    ],
)
def test_only_the_edited_values_change(suffix, before, after):
    assert edited(before, suffix, [BASELINE, SPLIT]) == (after, [])


def test_a_list_that_cases_share_is_edited_once():
    text = "- assertions: &all [x]\n- assertions: *all\n"
    edits = [SPLIT, ReplaceItem((1, "assertions", 0), ["a", "b"])]
    assert edited(text, ".yaml", edits) == ('- assertions: &all ["a", "b"]\n- assertions: *all\n', [])


def test_an_edit_that_would_break_an_alias_is_left_out_and_the_rest_are_made():
    text = "- prompt: p\n  assertions: [&x x]\n- assertions: [*x]\n"
    assert edited(text, ".yaml", [BASELINE, SPLIT]) == (text.replace("p\n", 'p\n  baseline_prompt: "é"\n'), [SPLIT])


def test_any_text_survives_in_any_layout():
    chance = random.Random(1)

    def words():
        return "w" + "".join(chance.choices("a :#-'\"\\\n{]&*é😀\u2028\x85", k=chance.randrange(12))) + "w"

    for _ in range(60):
        case = {"prompt": words(), "files": [words()], "assertions": [{"text": words()}, words()]}
        style = {"default_flow_style": chance.choice([True, False, None]), "width": chance.choice([20, 80])}
        suffix = chance.choice([".json", ".yaml"])
        text = json.dumps([case], indent=chance.choice([None, 2])) if suffix == ".json" else yaml.dump([case], **style)
        new = words()
        edits = [
            SetKey((0,), "baseline_prompt", new, after="prompt"),
            SetKey((0,), "files", []),
            SetKey((0, "assertions", 0), "arm", "with_skill"),
            ReplaceItem((0, "assertions", 1), [new, new]),
        ]
        changed, left_out = edited(text, suffix, edits)
        assertions = [case["assertions"][0] | {"arm": "with_skill"}, new, new]
        read = json.loads(changed) if suffix == ".json" else yaml.safe_load(changed)
        assert (read, left_out) == ([case | {"baseline_prompt": new, "files": [], "assertions": assertions}], [])
