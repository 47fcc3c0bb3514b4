import pytest
from hypothesis import given
from hypothesis import strategies as st

from silicon_playbook import formats
from silicon_playbook.errors import PlaybookError
from silicon_playbook.guidance.facts import PLAN_FACTS, FactValue, named
from silicon_playbook.guidance.judge import judge
from silicon_playbook.inputs.checklist_rules import Condition, Rule


def rule(passes, caution=None):
    return Rule.model_validate({"title": "A rule", "fact": "mfu", "pass": passes, "caution": caution})


BUSY = rule({"at_least": 0.6}, {"at_least": 0.35})


@pytest.mark.parametrize(
    ("tested", "value", "outcome"),
    [
        (BUSY, 0.6, "pass"),
        (BUSY, 0.59, "caution"),
        (BUSY, 0.35, "caution"),
        (BUSY, 0.34, "fail"),
        (BUSY, "failed", "fail"),
        (rule({"under": 10}), 9.9, "pass"),
        (rule({"under": 10}), 10, "fail"),
        (rule({"at_most": 0}), 0, "pass"),
        (rule({"at_least": 1, "at_most": 2}), 3, "fail"),
        (rule({"one_of": ["full"]}, {"one_of": ["bridge"]}), "bridge", "caution"),
        (rule({"one_of": [True]}), False, "fail"),
    ],
)
def test_outcome(tested, value, outcome):
    assert judge(tested, [FactValue(value, "")]).outcome == outcome


bounds = st.none() | st.floats(-1e9, 1e9)
conditions = st.builds(Condition, at_least=bounds, at_most=bounds, under=bounds)


@given(conditions, st.none() | conditions)
def test_unknown_is_never_a_pass(passes, caution):
    assert judge(rule(passes, caution), [FactValue(None, "")]).outcome == "unknown"


@pytest.mark.parametrize(
    ("values", "decider"), [([0.9, 0.7], 0.7), ([0.9, None, 0.4], None), ([None, 0.2, 0.1, 0.9], 0.1)]
)
def test_the_worst_reading_decides_and_is_quoted(values, decider):
    check = judge(BUSY, [FactValue(value, f"It is {value}.") for value in values])
    assert (check.value, check.figure) == (decider, f"It is {decider}.")


def test_a_rule_with_no_reading_does_not_apply():
    assert judge(BUSY, []) is None


def test_the_standard_is_written_in_the_facts_unit():
    check = judge(BUSY, [FactValue(0.5, "", formats.percent)])
    assert check.standard == "Pass: at least 60%. Caution: at least 35%."


def test_a_misspelt_fact_is_named_with_the_nearest():
    with pytest.raises(PlaybookError, match="unknown fact 'comitment'; did you mean 'commitment'"):
        named(PLAN_FACTS, "comitment")


@pytest.mark.parametrize(("value", "is_said"), [(0.597, True), (0.59, False), (0.6, False)])
def test_a_miss_that_rounding_hides_is_pointed_out(value, is_said):
    assert ("just misses" in judge(BUSY, [FactValue(value, "", formats.percent)]).standard) == is_said
