import numpy as np
import pytest

from cases import FLAT_PRICES, case, serving
from silicon_playbook.decision.sensitivity import value_of_learning
from silicon_playbook.study import analyze_inputs

learned, noise = np.random.RandomState(1).standard_normal((2, 20_000))


def test_learning_an_even_bet_is_worth_its_expected_upside():
    value, _, probability_switch = value_of_learning(100 * learned + 300 * noise, [learned])
    assert (value, probability_switch) == pytest.approx((100 / np.sqrt(2 * np.pi), 0.5), rel=0.08)


def test_learning_that_cannot_change_the_choice_is_worth_nothing():
    value, gain_over_proven, _ = value_of_learning(1000 + 10 * learned, [learned])
    assert (value, gain_over_proven) == pytest.approx((0, 1000), abs=0.5)


def test_a_service_is_piloted_by_those_who_integrate_it():
    light = serving(model="llama-3.3-70b", own_weights=False, average_requests_per_second=1)
    result = analyze_inputs(case(light, consider={"procurement": ["per-token"]}, finance=FLAT_PRICES))
    pilot, fees = result.confidence.pilot, result.best.costs["per_token"]
    assert (pilot.engineers, pilot.cost) == (1, pytest.approx(2 * (18_000 + 0.1 * fees / 36)))
