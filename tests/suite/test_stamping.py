from datetime import date

import pytest

from skill_eval_inspect.authoring.stamping import stamp
from skill_eval_inspect.errors import InputError

DAY = date(2026, 3, 4)


@pytest.mark.parametrize(
    ("suffix", "before", "after"),
    [
        (
            ".json",
            '\ufeff{\r\n\t"name": "é",\r\n\t"evals": [1.50]\r\n}',
            '\ufeff{\r\n\t"name": "é",\r\n\t"baseline_score": 0.75,\r\n\t"last_validated": "2026-03-04",\r\n'
            '\t"evals": [1.50]\r\n}',
        ),
        (
            ".json",
            '{"evals":[{"baseline_score":1}],"last_validated" : null,"baseline_score":{"a":1}}',
            '{"evals":[{"baseline_score":1}],"last_validated" : "2026-03-04","baseline_score":0.75}',
        ),
        (
            ".yaml",
            "# Mine é\r\n---\r\nevals:\r\n- prompt: |\r\n    x",
            '# Mine é\r\n---\r\nlast_validated: "2026-03-04"\r\nbaseline_score: 0.75\r\nevals:\r\n- prompt: |\r\n    x',
        ),
        (
            ".yml",
            "baseline_score:\n  0.5 # why\nlast_validated:\n# Cases\nevals: [é]\n",
            'baseline_score:\n  0.75 # why\nlast_validated: "2026-03-04"\n# Cases\nevals: [é]\n',
        ),
        (".yaml", "{evals: [a]}", '{"last_validated": "2026-03-04", "baseline_score": 0.75, evals: [a]}'),
    ],
)
def test_only_the_two_keys_change(suffix, before, after):
    assert stamp(before, suffix, DAY, 0.75) == after
    assert stamp(after, suffix, DAY, 0.75) == after


@pytest.mark.parametrize(("suffix", "text"), [(".json", "[]"), (".yaml", "- prompt: p"), (".json", '{"prompt": "p"}')])
def test_a_shape_with_no_place_for_them_is_refused(suffix, text):
    with pytest.raises(InputError, match="no place"):
        stamp(text, suffix, DAY, 1.0)
