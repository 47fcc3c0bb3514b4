import itertools

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from silicon_playbook.decision.cover import Charge, Column, Terms, by_enumeration, by_solver, cheapest_cover

pytestmark = pytest.mark.slow

WORKLOADS = ("a", "b", "c")
uses = st.fixed_dictionaries({"power": st.integers(0, 6), "money": st.integers(0, 6)})
columns = st.lists(
    st.builds(
        Column,
        id=st.text("xyz", max_size=3),
        cost=st.integers(-5, 40),
        uses=uses,
        covers=st.frozensets(st.sampled_from(WORKLOADS), min_size=1, max_size=2),
        charges=st.frozensets(st.sampled_from(["tpu", "amd"])),
    ),
    min_size=4,
    max_size=10,
)
charge = st.builds(Charge, cost=st.integers(0, 20), uses=uses)
terms = st.builds(
    Terms,
    workloads=st.just(WORKLOADS),
    charges=st.fixed_dictionaries({"tpu": charge, "amd": charge}),
    limits=st.dictionaries(st.sampled_from(["power", "money"]), st.integers(0, 20)),
)


def brute_force(columns, terms):
    costs = []
    for chosen in itertools.chain.from_iterable(itertools.combinations(columns, count) for count in (1, 2, 3)):
        bill = [
            *chosen,
            *(terms.charges[key] for key in {key for column in chosen for key in column.charges}),
        ]
        covered = sorted(name for column in chosen for name in column.covers)
        if covered == list(WORKLOADS) and all(sum(i.uses[r] for i in bill) <= most for r, most in terms.limits.items()):
            costs.append(sum(item.cost for item in bill))
    return min(costs, default=None)


def by_adding_limits(columns, terms):
    return cheapest_cover(lambda _: columns, terms)


@pytest.mark.parametrize("solve", [by_adding_limits, by_enumeration, by_solver])
@settings(max_examples=150)
@given(columns, terms)
def test_the_search_agrees_with_brute_force(solve, columns, terms):
    chosen = solve(columns, terms)
    assert (chosen and terms.cost(chosen)) == brute_force(columns, terms)
