"""The cost arithmetic that anyone can do on paper, through the functions that cost every plan."""

from dataclasses import replace

import numpy as np
import pytest

from cases import FLAT_PRICES, NO_OVERHEADS, quote, quoted, training
from silicon_playbook.costs.flows import total
from silicon_playbook.costs.owning import purchase_flows, running_flows
from silicon_playbook.costs.porting import Porting, port_flow
from silicon_playbook.costs.renting import contract_flows, hourly_flows
from silicon_playbook.costs.unit_costs import chip_unit_costs, token_unit_costs
from silicon_playbook.decision.market import market_for
from silicon_playbook.scenario.draws import central
from silicon_playbook.scenario.scenario import Scenario
from silicon_playbook.supply.holdings import Holding


def cents(amount):
    return pytest.approx(amount, abs=0.005)


def bill(procurement, price, chips, busy_share=1.0, years=3, switch=0):
    """By line, for a 700 W chip that is a node of its own."""
    assumptions = NO_OVERHEADS | {
        "busy_power_share": "100%",
        "value_lost_per_year": "100%",
        "fabric_one_tier_usd_per_chip": switch,
    }
    scenario = Scenario(
        quoted(
            training(),
            quotes=[quote("h100-sxm", procurement, price, includes_host=True)],
            finance=FLAT_PRICES | {"horizon_years": years},
            facility={"site": "own", "power_price_per_kwh": 0.10, "pue": 1.45},
            assumptions=assumptions,
        )
    )
    chip = scenario.inputs.catalogue.accelerators["h100-sxm"]
    (offer,) = market_for(chip, scenario).offers
    chip = chip.model_copy(update={"chips_per_node": 1, "node_power_kw": 0.7})
    offer, on = replace(offer, accelerator=chip), np.full(12 * years, float(chips))
    holding, busy = Holding(offer, chips, scenario.horizon), busy_share * on[:, None]
    if offer.bought:
        cluster = 2 if switch else 0  # A lone node needs no switch.
        flows = [*purchase_flows(holding, cluster, scenario), *running_flows(chip, "own", on, busy, 1, scenario)]
    elif offer.committed:
        flows = contract_flows([holding], scenario)
    else:
        flows = hourly_flows(offer, busy, 0 * busy, "rent", scenario)
    lines = {}
    for flow in flows:
        lines[flow.line] = lines.get(flow.line, 0) + central(total([flow], scenario))
    return lines


def test_power_and_cooling_of_one_chip_for_three_years():
    lines = bill("purchase", 30_000, chips=1)
    assert (lines["power"], lines["cooling"]) == (cents(1839.60), cents(827.82))


def test_one_chip_with_its_switch():
    assert sum(bill("purchase", 30_000, chips=1, switch=2500).values()) == cents(35_167.42)


def test_two_chips_and_their_cost_for_each_tflop_year():
    tco = sum(bill("purchase", 30_000, chips=2).values())
    assert tco == cents(65_334.84)
    assert chip_unit_costs(tco, 2 * 26_280, 0.45 * 989)[1].amount == cents(24.47)


def test_on_demand_pays_for_the_hours_used_and_a_reservation_for_all():
    assert sum(bill("on-demand", 3.22, chips=1, busy_share=0.6).values()) == cents(50_772.96)
    assert sum(bill("reserved-3y", 1.35, chips=1, busy_share=0.6).values()) == cents(35_478)


def test_four_nodes_for_a_year():
    assert sum(bill("reserved-1y", 40.96 / 8, chips=32, years=1).values()) == cents(1_435_238.40)


@pytest.mark.parametrize(("months", "engineers", "cost"), [(6, 5, 540_000), (4, 3, 216_000)])
def test_porting(months, engineers, cost):
    team = {"engineers": engineers, "monthly_cost": 18_000, "porting_months": {"neuron": months}}
    scenario = Scenario(quoted(training(), quotes=[quote("trainium2", "on-demand", 2)], team=team))
    assert total([port_flow(Porting("neuron"), scenario)], scenario) == cents(cost)


def test_a_million_tokens():
    both, output = token_unit_costs(2.0, 800 * 3600, 200 * 3600)
    assert (both.amount, output.amount) == (pytest.approx(0.556, abs=5e-4), cents(2.78))
