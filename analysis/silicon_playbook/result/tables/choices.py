"""The plans, and the options, bids and platforms that they were chosen from."""

import pandas as pd

from silicon_playbook.result.costs import PriceUsed
from silicon_playbook.result.performance import ClaimCheck, Interval
from silicon_playbook.result.plans import BestOffer, Exclusion, Placement, Plan
from silicon_playbook.result.proposal import Bid, PlatformStanding, Unpriced
from silicon_playbook.result.tables.frames import columns_of, frame
from silicon_playbook.result.tables.topic import Topic


class ChoiceTables(Topic):
    @property
    def plans(self) -> pd.DataFrame:
        """One row a costed plan: the advised one first, then the shortlist, then those `over_budget`.

        Its id is `plan`, here and in every other table. The chapters compare those that are `in_view`.
        """
        result = self._result
        in_view = {plan.id for plan in result.compared_plans or result.over_budget}
        rows = (
            vars(plan)
            | {
                "plan": plan.id,
                "over_budget": at >= len(result.plans),
                "advised": plan is result.advised,
                "in_view": plan.id in in_view,
                **_ends("tco", plan.tco_interval),
                **_ends("npv", plan.npv_interval),
                **_ends("expected_cost", _expected_range(plan)),
            }
            for at, plan in enumerate(self._plans)
        )
        own = {name: kind for name, kind in columns_of(Plan).items() if name != "id"}
        ends = {f"{cost}_{end}": float for cost in ("tco", "npv", "expected_cost") for end in ("p10", "p90")}
        return frame(rows, {"plan": str, **own, "over_budget": bool, "advised": bool, "in_view": bool, **ends})

    @property
    def placements(self) -> pd.DataFrame:
        """One row for each workload of each plan: where it runs, on how many chips, how fast and at what cost."""
        rows = (vars(placed) | {"plan": plan.id} for plan in self._plans for placed in plan.placements)
        return frame(rows, {"plan": str, **columns_of(Placement), "shared_with": tuple})

    @property
    def prices(self) -> pd.DataFrame:
        """One row for each price of hardware that a plan takes up: as `listed`, as expected, and in its market."""
        rows = (
            vars(price) | {"plan": plan.id}
            for plan in self._plans
            for price in (held.price for held in plan.holdings if held.kind != "commitment")
            if price
        )
        once = {(row["plan"], row["key"]): row for row in rows}
        return frame(once.values(), {"plan": str, **columns_of(PriceUsed), "doubts": tuple})

    @property
    def unpriced(self) -> pd.DataFrame:
        """One row for each accelerator that has no price, with the quote that would put it in the best plan."""
        return frame(map(vars, self._result.unpriced), {**columns_of(Unpriced), "workloads": tuple})

    @property
    def options(self) -> pd.DataFrame:
        """The best offer for each workload, accelerator and procurement, costed alone."""
        return frame(map(vars, self._result.options), columns_of(BestOffer))

    @property
    def excluded(self) -> pd.DataFrame:
        """What was ruled out, and why. `only_an_offer` marks those whose accelerator has another way in."""
        result = self._result
        rows = (
            vars(one) | {"only_an_offer": at >= len(result.excluded)}
            for at, one in enumerate((*result.excluded, *result.excluded_offers))
        )
        return frame(rows, {**columns_of(Exclusion), "only_an_offer": bool})

    @property
    def bids(self) -> pd.DataFrame:
        """One row a quote, in the profile's order, which `quote` counts from 0."""
        rows = (vars(bid) | {"quote": at} for at, bid in enumerate(self._result.bids))
        return frame(rows, {**columns_of(Bid), "workloads": tuple, "quote": int})

    @property
    def platforms(self) -> pd.DataFrame:
        """One row a platform, with its best plan and how far that is behind."""
        return frame(map(vars, self._result.platforms), columns_of(PlatformStanding))

    @property
    def claims(self) -> pd.DataFrame:
        """One row a vendor's claim, with the share of the chip's limit that it implies."""
        return frame(map(vars, self._result.claims), columns_of(ClaimCheck))


def _ends(cost: str, interval: Interval) -> dict[str, float]:
    return {f"{cost}_p10": interval.low, f"{cost}_p90": interval.high}


def _expected_range(plan: Plan) -> Interval:
    """A record made before this range was kept has only that of the present value."""
    shift = plan.cost_of_late_start - plan.value_of_days_saved
    return plan.expected_cost_interval or Interval(
        low=plan.npv_interval.low + shift, high=plan.npv_interval.high + shift
    )
