import json
import random
from collections import Counter

import pytest

from skill_eval_inspect.suite.cases import Query, Triggers
from skill_eval_inspect.triggering.metrics import ProbeOutcome
from skill_eval_inspect.triggering.search import Search
from skill_eval_inspect.triggering.splits import split, split_for_tuning
from tests.support.scripted import say
from tests.support.skills import case, write
from tests.support.wire import Reply
from tests.triggering.test_trigger import FOLDER, LOAD, with_queries

WANTED = [f"Check invoice number {n}." for n in range(5)]
UNWANTED = [f"Check poem number {n}." for n in range(5)]
BETTER = 'Audits an invoice: totals & "taxes".'
SKILL_MD = "\ufeff---\r\nname: signer  # ours\r\ndescription: >\r\n  Helps with\r\n  things.\r\nx: 1\r\n---\r\n"
SKILL_MD += f"Say {' '.join(WANTED)}\r\n"


def fires_on_shared_words(request):
    listed = request.system.split("- signer: ")[1].lower()
    return LOAD if any(word in listed and word in request.text.lower() for word in ("invoice", "check")) else say("No.")


@pytest.fixture
def skill(make_skill, model):
    model.agent = fires_on_shared_words
    proposals = ["Can check anything.", "<b>Invoice</b>", "invoice " * 200, BETTER, "Does nothing much."]
    model.proposer = lambda _: say(json.dumps({"descriptions": proposals}))
    return with_queries(write(make_skill(case()), {"SKILL.md": SKILL_MD}), WANTED, UNWANTED)


def queries(count):
    listed = tuple(Query(prompt=f"Query {n}", should_trigger=n % 2 == 0) for n in range(count))
    return Triggers(source="queries.json", queries=listed)


def test_tune_raises_the_holdout_score_and_the_proposer_never_sees_a_holdout_query(cli, model, skill):
    result = cli("tune", skill, "--json", *FOLDER).json
    assert (result["improved"], result["description"], result["applied"]) == (True, BETTER, False)
    fresh = result["confirmation"]
    assert (fresh["original"]["balanced"], fresh["winner"]["balanced"], fresh["optimistic"]) == (0, 1, True)
    assert [(c["description"][:3], c["dropped"]) for c in result["rounds"][1]["candidates"]] == [
        ("Can", True),
        ("Aud", False),
        ("Doe", True),
    ]
    asked = "".join(request.raw for request in model.asked("proposer"))
    first = result["rounds"][0]["candidates"][0]["queries"]
    assert {query["split"] for query in first if query["prompt"] in asked} == {"tune"}
    assert json.loads((skill / "evals/workspace/tune-1/tune.json").read_text()) == result
    assert (skill / "SKILL.md").read_bytes() == SKILL_MD.encode()


def test_apply_changes_the_description_and_no_other_byte(cli, skill):
    shown = cli("tune", skill, "--apply", *FOLDER).out
    assert "Helps with things." in shown
    assert BETTER in shown
    before, after = SKILL_MD.split(">\r\n  Helps with\r\n  things.")
    text = (skill / "SKILL.md").read_bytes().decode()
    assert (text[: len(before)], text[-len(after) :]) == (before, after)
    assert cli("lint", skill, "--json", code=None).json["skill"]["description"] == BETTER
    assert "The original reached the target" in cli("tune", skill, *FOLDER).out


def test_apply_with_iter_writes_the_stored_winner_without_a_call_and_only_then_passes_the_gate(cli, model, skill):
    gate = ("--min-trigger-score", 0.9)
    cli("tune", skill, *gate, *FOLDER, code=1)
    model.requests.clear()
    assert cli("tune", skill, "--apply", "--iter", 1, *gate, "--json").json["applied"]
    assert cli("lint", skill, "--json", code=None).json["skill"]["description"] == BETTER
    write(skill, {"SKILL.md": SKILL_MD.replace("things", "my own edit")})
    assert "was edited" in cli("tune", skill, "--apply", "--iter", 1, code=2).err
    assert not model.requests


def test_an_incomplete_confirmation_writes_nothing_and_resume_makes_only_what_is_missing(cli, model, skill):
    def fails_late(request):
        rounds_are_over = any((skill / "evals/workspace/tune-1/logs").glob("*confirmation*"))
        return (
            Reply("Bad.", status=400) if rounds_are_over and "poem" in request.text else fires_on_shared_words(request)
        )

    model.agent = fails_late
    assert not cli("tune", skill, "--apply", "--json", *FOLDER, code=3).json["improved"]
    assert "no confirmed winner" in cli("tune", skill, "--apply", "--iter", 1, code=2).err
    assert (skill / "SKILL.md").read_bytes() == SKILL_MD.encode()
    model.agent, model.requests[:] = fires_on_shared_words, []
    assert cli("tune", skill, "--resume", "--json", *FOLDER).json["description"] == BETTER
    assert model.requests == model.asked("agent")
    assert all("poem" in request.text for request in model.requests)


def test_a_stall_keeps_the_original_and_says_why(cli, model, skill):
    model.proposer = lambda _: say(json.dumps({"descriptions": [f"Vague, take {len(model.requests)}."]}))
    result = cli("tune", skill, "--apply", "--epochs", "1", "--json", *FOLDER).json
    assert (result["improved"], len(result["rounds"])) == (False, 3)
    assert "no gain" in result["reason"]
    assert (skill / "SKILL.md").read_bytes() == SKILL_MD.encode()


def test_the_plan_comes_first_and_a_budget_stops_the_loop_and_keeps_its_results(cli, model, skill):
    write(skill, {"skill-eval.toml": '[skill_eval.pricing]\n"claude-sonnet-5-6" = { input = 10000, output = 0 }\n'})
    ran = cli("tune", skill, "--max-cost", "40", "--json", *FOLDER, code=3)
    assert "Planned: at most 438 probes" in ran.err.split("[1/")[0]
    assert len(model.requests) == 30
    assert "budget of $40" in ran.json["reason"]
    assert ran.json["rounds"][0]["candidates"][0]["holdout"]["specificity"] == 1


def test_a_set_too_small_to_split_is_refused_before_any_call(cli, model, skill):
    assert "too few queries" in cli("tune", with_queries(skill, WANTED[:3], UNWANTED), code=2).err
    assert not model.requests


@pytest.mark.parametrize(
    ("count", "sizes"), [(20, {"tune": 6, "holdout": 4}), (40, {"tune": 12, "holdout": 4, "test": 4})]
)
def test_splits_are_stratified_and_do_not_depend_on_order(count, sizes):
    found = split_for_tuning(queries(count))
    for kind in (True, False):
        assert Counter(query.split for query in found if query.should_trigger is kind) == sizes
    assert set(split(queries(count).queries)) == set(split(queries(count).queries[::-1]))


def test_the_files_own_splits_are_used():
    given = [
        query.model_copy(update={"split": "holdout" if n < 8 else "tune"})
        for n, query in enumerate(queries(10).queries)
    ]
    assert [query.split for query in split(given)] == [query.split for query in given]


def finish(steps):
    with pytest.raises(StopIteration) as ended:
        next(steps)
    return ended.value.value


def test_against_random_firing_an_improvement_is_claimed_in_at_most_one_trial_in_ten():
    def claims_a_gain(seed):
        chance = random.Random(seed)

        def send(name, trials):
            yield from ()
            return [[ProbeOutcome(chance.random() < 0.5) for _ in range(trial.repeats)] for trial in trials]

        def propose(*_):
            yield from ()
            return [str(chance.random()) for _ in range(4)]

        search = Search("Original.", split_for_tuning(queries(20)), 3)
        finish(search.measure_original(send))
        while not search.why_stop(0.9, 5):
            finish(search.next_round(send, propose))
        return search.best.description != "Original." and finish(search.confirm(send))[1]

    assert sum(map(claims_a_gain, range(100))) <= 10
