"""The public formulas: their examples, their docstrings, and what they take."""

import ast
import doctest
import inspect
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from silicon_playbook import formulas
from silicon_playbook.formulas import reference
from silicon_playbook.resources import PACKAGE_DIR

# Two values of the first argument, and the rest.
ONE_BY_ONE = {
    "attention_flops": ([32, 80], 16_384, 8192, 4096),
    "bandwidth_floor_ms": ([70, 140], 3350, 2),
    "check_outcome": ([0.7, 0.1], {"at_least": 0.6}, {"at_least": 0.3}),
    "compute_bound_batch": ([240, 300], 30, 6e10),
    "compute_time_ms": ([1e12, 3e12], 989),
    "cooling_kwh": ([1000, 5], 1.3),
    "cost_at_trend": ([1000, 2000], 800, 1.25, 0.5),
    "days_to_train": ([1e12, 4e12], 5e5, 0.98),
    "discount_factor": ([0.1, 0.0], 18),
    "goodput": ([8, 16_384], 50_000, 30, 600),
    "it_energy_kwh": ([8, 2], 4, 100, 1.25, 0.25, 0.75),
    "kv_cache_bytes": ([32, 80], 2048, 8192, 2, 128),
    "layer_crossing_ms": ([32, 80], 45, 1e9, 0.35),
    "least_chips": ([140, 161], 80),
    "memory_time_ms": ([70, 140], 3350, 2, 0.8),
    "mfu": ([4e5, 5e5], 4.2e11, 512, 989),
    "overlapped": ([3, 10], 4),
    "price_index": ([-0.2, 0.1], 30),
    "ridge_flops_per_byte": ([989, 2250], 3350),
    "ring_all_reduce": ([140, 16], 8),
    "risk_impact": ([0.01, 0.25], 0.05, 0.25),
    "risk_severity": (["low", "high"], "medium"),
    "share_of_experts_read": ([0.25, 0.03], 8, 0.6),
    "step_tokens": ([4e6, 1e3], 8192, 4),
    "tokens_per_step": ([1, 3], 0.8),
    "training_flops": ([8e9, 70e9], 1e12, 1e9, True),
    "unit_cost": ([540_000, 7], 12),
    "value_left": ([0.3, 0.1], 3),
    "volume_effect": ([1200, 900], 1000, 2.5),
    "weights_gb": ([8e9, 70e9], 0.5),
    "with_headroom": ([4.0, 90.0], 25, 0.95),
}
ADDING_UP = {
    "npv": ([100.0, 110.0], 0.1, [0, 12]),
    "payback_month": ([5.0, 0.0, 0.0, 0.0], [3.0, 3.0, 3.0, 0.0]),
    "peak_cash": ([5.0, 2.0, -4.0],),
    "risk_likelihood": (["pass", "fail"],),
    "tco": ([5.0, 2.0, -4.0],),
    "weighted_score": ([100.0, 40.0], [1, 3]),
}


@pytest.mark.parametrize("name", formulas.__all__)
def test_its_docstring_has_the_equation_units_a_source_and_a_true_example(name):
    text = inspect.getdoc(getattr(formulas, name))
    assert re.findall(r"^(Equation|Units|Reference|Empirical):", text, re.MULTILINE) in (
        ["Equation", "Units", "Reference"],
        ["Equation", "Units", "Empirical"],
    )
    example = doctest.DocTestParser().get_doctest(text, {name: getattr(formulas, name)}, name, None, 0)
    assert example.examples[-1].want
    assert doctest.DocTestRunner().run(example).failed == 0


def test_every_formula_is_tried_on_arrays():
    assert sorted([*ONE_BY_ONE, *ADDING_UP]) == sorted(formulas.__all__)


@pytest.mark.parametrize("name", ONE_BY_ONE)
def test_an_array_or_series_gives_the_same_as_its_elements(name):
    function, (values, *rest) = getattr(formulas, name), ONE_BY_ONE[name]
    each = [function(value, *rest) for value in values]
    assert each[0] != each[1]
    assert all(np.ndim(answer) == 0 for answer in each)
    from_array, from_series = function(np.array(values), *rest), function(pd.Series(values, ["a", "b"]), *rest)
    assert (type(from_array), list(from_series.index)) == (np.ndarray, ["a", "b"])
    nullable = function(pd.Series(values).convert_dtypes(), *rest)
    assert list(from_array) == list(from_series) == list(nullable) == list(function(values, *rest))
    assert list(from_array) == pytest.approx(each)


@pytest.mark.parametrize("name", ADDING_UP)
def test_a_list_an_array_and_a_series_add_up_alike(name):
    function, (values, *rest) = getattr(formulas, name), ADDING_UP[name]
    backwards = pd.Series(values, range(len(values), 0, -1))
    assert function(values, *rest) == function(np.array(values), *rest) == function(backwards, *rest)


def test_one_amount_can_be_added_up_too():
    assert (formulas.tco(5), formulas.npv(110, 0.1, months=12)) == pytest.approx((5, 100))


def test_whole_numbers_do_not_overflow():
    for params in (pd.Series([70_000_000_000]), np.array([70_000_000_000]), [70_000_000_000]):
        assert list(formulas.training_flops(params, tokens=np.int64(15e12))) == pytest.approx([6.3e24])


def test_a_list_is_not_repeated_by_what_multiplies_it():
    assert list(formulas.step_tokens(4e6, 8192, [2, 1024])) == [4e6, 8192 * 1024]


def test_series_that_are_added_up_are_matched_by_their_index():
    assert formulas.weighted_score(pd.Series({"a": 100, "b": 0}), pd.Series({"b": 1, "a": 3})) == 75
    assert formulas.npv(pd.Series({"a": 110, "b": 5}), 0.1, pd.Series({"b": 0, "a": 12})) == pytest.approx(105)


def test_headroom_takes_a_percentile_for_each_fleet():
    assert list(formulas.with_headroom(4, 25, pd.Series([0.4, 0.95]))) == pytest.approx([4, 4.658], abs=1e-3)


def test_what_is_missing_is_unknown():
    column = pd.Series([3, None], dtype="Int64")
    assert list(formulas.check_outcome(column, {"at_least": 2})) == ["pass", "unknown"]
    assert formulas.check_outcome(pd.NA, {}) == formulas.risk_impact(np.nan, 0.05, 0.25) == "unknown"
    assert formulas.risk_severity("unknown", "high") == 6


def test_a_missing_window_is_no_limit():
    assert list(formulas.kv_cache_bytes(1, 10, 1000, 2, pd.Series([100, None]))) == [2000, 20_000]


@pytest.mark.parametrize(
    ("value", "outcome"),
    [(0.6, "pass"), (np.int64(1), "pass"), (0.3, "caution"), (0.29, "fail"), ("x", "fail"), (np.nan, "unknown")],
)
def test_a_bound_is_met_by_a_number_that_reaches_it(value, outcome):
    assert formulas.check_outcome(value, {"at_least": 0.6}, {"at_least": 0.3}) == outcome


def test_a_misspelt_condition_is_refused():
    with pytest.raises(ValueError, match="cannot have 'atleast'; its keys are at_least"):
        formulas.check_outcome(1, {"atleast": 2})


def test_rounding_does_not_delay_a_payback():
    assert formulas.payback_month([0.1 + 0.2, 1, 0], instead_of=[0.3, 2, 0]) == 0


def test_the_engine_calls_every_formula():
    """So that a chapter's working cannot part from the figure that decides."""
    used = set()
    for layer in ("performance", "scenario", "demand", "costs", "explain", "guidance", "tracking"):
        for path in (PACKAGE_DIR / layer).rglob("*.py"):
            for node in ast.walk(ast.parse(path.read_bytes())):
                if isinstance(node, ast.ImportFrom) and node.module == "silicon_playbook.formulas":
                    used |= {alias.name for alias in node.names}
                elif isinstance(node, ast.Attribute) and ast.unparse(node.value) == "formulas":
                    used.add(node.attr)
    assert used == set(formulas.__all__)


def test_the_reference_page_is_current_and_whole():
    page = (Path(__file__).parents[1] / "docs" / reference.PAGE).read_text(encoding="utf-8")
    assert page == reference.page(), "run `make snapshots`"
    assert sorted(re.findall(r"^### `(\w+)`", page, re.MULTILINE)) == sorted(formulas.__all__)
