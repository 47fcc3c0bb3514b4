import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from profile_strategies import inputs_of, profiles
from silicon_playbook.errors import InputError
from silicon_playbook.inputs.examples import EXAMPLES_DIR, example_names
from silicon_playbook.inputs.profile import Profile
from silicon_playbook.load import load_inputs

FRONTIER = EXAMPLES_DIR / "frontier-70b.yaml"
JUNK = st.recursive(
    st.none() | st.booleans() | st.floats() | st.integers() | st.text(max_size=8) | st.just("5 to 1"),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.text(max_size=4), inner, max_size=2),
    max_leaves=4,
)


@pytest.mark.parametrize("name", example_names())
def test_every_example_reads_cleanly_and_comes_back_from_a_record(name, tmp_path):
    inputs = load_inputs(EXAMPLES_DIR / f"{name}.yaml")
    text = inputs.model_dump_json(indent=1)
    (tmp_path / "inputs.json").write_text(text, encoding="utf-8")
    assert load_inputs(tmp_path / "inputs.json") == inputs
    assert inputs.warnings == ()
    assert str(EXAMPLES_DIR) not in text


def test_an_example_has_the_values_that_it_shows():
    profile = load_inputs(FRONTIER).profile
    training, chat = profile.workloads
    assert (profile.finance.budget, profile.team.monthly_cost.low, training.tokens.low) == (
        50e6,
        18_000,
        4e12,
    )
    assert (chat.growth_per_year.low, chat.growth_per_year.high) == (0.2, 0.6)


def test_the_inputs_depend_on_neither_the_folder_nor_the_layout(tmp_path):
    text = FRONTIER.read_text(encoding="utf-8").replace("h100-sxm", "H100")
    (tmp_path / "a.yaml").write_text(text, encoding="utf-8")
    (tmp_path / "é {b} c.yml").write_text(f"# Moved\n\n{text}", encoding="utf-16", newline="\r\n")
    first = load_inputs(tmp_path / "a.yaml")
    assert first == load_inputs(tmp_path / "é {b} c.yml")
    assert first.warnings[0].startswith("team.incumbent: 'H100' was taken as")


@pytest.mark.parametrize(
    ("text", "settings", "cause"),
    [
        ('{"format": 2}', (), "in format 2"),
        ('{"format": 1, "as', (), "not a record"),
        ('{"format": 1}', ["a=1"], "--set"),
    ],
)
def test_a_record_that_cannot_be_used(tmp_path, text, settings, cause):
    (tmp_path / "inputs.json").write_text(text)
    with pytest.raises(InputError, match=cause):
        load_inputs(tmp_path / "inputs.json", settings=settings)


@pytest.mark.slow
@settings(max_examples=60)
@given(profile=profiles())
def test_any_valid_profile_reads_and_survives_json(profile, tmp_path):
    read = inputs_of(profile, tmp_path).profile
    assert [workload.name for workload in read.workloads] == [work["name"] for work in profile["workloads"]]
    assert Profile.model_validate_json(read.model_dump_json()) == read


def places(value):
    children = value.items() if isinstance(value, dict) else enumerate(value) if isinstance(value, list) else ()
    return [place for key, child in children for place in [(value, key), *places(child)]]


@pytest.mark.slow
@settings(max_examples=100)
@given(profile=profiles(max_workloads=2), junk=JUNK, data=st.data())
def test_any_damaged_profile_reads_or_says_where_it_is_wrong(profile, junk, data, tmp_path):
    profile = json.loads(json.dumps(profile))
    spots = places(profile)
    parent, key = spots[data.draw(st.integers(0, len(spots) - 1))]
    parent[key] = junk
    try:
        assert inputs_of(profile, tmp_path).profile.workloads
    except InputError as error:
        assert all(problem.file and problem.line and problem.key for problem in error.problems)
