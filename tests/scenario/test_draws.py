import numpy as np
import pytest

from cases import quote, quoted, serving
from silicon_playbook.demand.load import day_shape, power_curve, step_shares
from silicon_playbook.demand.operators import slowdown
from silicon_playbook.formulas import with_headroom
from silicon_playbook.inputs.ranges import Range
from silicon_playbook.scenario.draws import DRAWS, central, drawn, monte_carlo, quantile
from silicon_playbook.scenario.scenario import Scenario
from silicon_playbook.scenario.variables import Variable


def values(key, stated, common=None):
    return stated.at(monte_carlo(0.5)(Variable(key, key, stated, errors=common and (key, common))))


def test_a_range_is_its_10th_and_90th_percentiles_around_the_median():
    draws = values("a", Range(low=2, high=8))
    assert len(drawn(draws)) == DRAWS >= 2000
    assert (quantile(draws, 0.1), central(draws), quantile(draws, 0.9)) == pytest.approx((2, 4, 8), rel=0.01)


def test_a_range_across_zero_is_normal_and_stays_inside_its_bounds():
    draws = values("a", Range(low=-0.2, high=0.1, minimum=-0.3))
    assert (central(draws), draws.min()) == pytest.approx((-0.05, -0.3))


def test_draws_are_keyed_by_name():
    stated = Range(low=-1, high=1)
    assert np.array_equal(values("a", stated), values("a", stated))
    assert abs(np.corrcoef(values("a", stated), values("b", stated))[0, 1]) < 0.08
    assert np.corrcoef(values("a", stated, "x"), values("b", stated, "x"))[0, 1] == pytest.approx(0.5, abs=0.08)


@pytest.mark.parametrize("peak_to_average", [1, 2.5, 20])
def test_a_days_shape_keeps_its_average(peak_to_average):
    scenario = Scenario(quoted(serving(peak_to_average=peak_to_average), quotes=[quote("h100-sxm", "on-demand", 2)]))
    shape = day_shape(scenario.profile.workloads[0], scenario)
    assert step_shares(scenario) @ power_curve(peak_to_average) == pytest.approx([1])
    # The busiest hour is held at its peak throughout, which adds a little.
    assert shape[-1] == pytest.approx([peak_to_average])


def test_headroom_is_a_square_root_of_the_requests_in_flight():
    # 4 replicas of 25 hold 100 requests, whose 95th percentile is 100 + 1.645 x 10.
    assert with_headroom(np.array([4.0]), 25, 0.95) == pytest.approx([116.45 / 25], abs=1e-3)


def test_a_fallback_slows_only_its_share():
    assert slowdown(0.02, 51) == pytest.approx(2)
