"""The plans and what they were chosen from, how sure the choice is, and the checklists and adoption plan."""

import pandas as pd

from silicon_playbook.result.adoption import Milestone, PassMark, Phase, SuccessMeasure
from silicon_playbook.result.checklists import Check, Risk
from silicon_playbook.result.confidence import FlipPoint, PriceTarget, Swing, TargetPrice, VariableRow
from silicon_playbook.result.contenders import Contender
from silicon_playbook.result.costs import PriceUsed
from silicon_playbook.result.performance import ClaimCheck, Interval
from silicon_playbook.result.plans import SITE_GATES, BestOffer, Exclusion, Placement, Plan
from silicon_playbook.result.proposal import Bid, PlatformStanding, Unpriced
from silicon_playbook.result.tables.frames import Topic, columns_of, frame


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
            vars(one)
            | {
                "only_an_offer": at >= len(result.excluded),
                "site_reason": one.site_reason or (one.reason if one.gate in SITE_GATES else None),
            }
            for at, one in enumerate((*result.excluded, *result.excluded_offers))
        )
        return frame(rows, {**columns_of(Exclusion), "gates": tuple, "reasons": tuple, "only_an_offer": bool})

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
    def contenders(self) -> pd.DataFrame:
        """One row for each workload on each platform, or named accelerator: its speed, fleet and cost alone."""
        return frame(map(vars, self._result.contenders), {**columns_of(Contender), "ruled_out": tuple})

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


class ConfidenceTables(Topic):
    @property
    def inputs(self) -> pd.DataFrame:
        """The inputs that the costs depend on, with their ranges and sources. `--set KEY=VALUE` pins one."""
        return frame(map(vars, self._result.variables), columns_of(VariableRow))

    @property
    def npv_percentiles(self) -> pd.DataFrame:
        """Each plan's `npv` at each `percentile` of the simulated outcomes, from 1 to 99."""
        rows = (
            {"plan": plan.id, "percentile": percentile, "npv": npv}
            for plan in self._plans
            for percentile, npv in enumerate(plan.npv_percentiles, start=1)
        )
        return frame(rows, {"plan": str, "percentile": int, "npv": float})

    @property
    def tornado(self) -> pd.DataFrame:
        """One row an input, the widest first: the best plan's NPV with that input at each end of its range."""
        return frame(map(vars, self._result.confidence.tornado), columns_of(Swing))

    @property
    def flip_points(self) -> pd.DataFrame:
        """One row for each `value` of an input beyond which another plan is best, the likeliest first."""
        return frame(map(vars, self._result.confidence.flip_points), columns_of(FlipPoint))

    @property
    def target_prices(self) -> pd.DataFrame:
        """One row for each price that a losing plan's `cut` applies to. A plan with no such price has one bare row."""
        rows = (
            vars(target) | price
            for target in self._result.confidence.target_prices
            for price in [vars(price) for price in target.prices] or [{}]
        )
        return frame(rows, {**columns_of(TargetPrice), **columns_of(PriceTarget)})


class GuidanceTables(Topic):
    @property
    def checklists(self) -> pd.DataFrame:
        """One row for each scored check of each plan, with the `value` of its fact and its `outcome`."""
        rows = (
            vars(check) | {"plan": review.plan, "dimension": dimension.name, "weight": dimension.weight}
            for review in self._result.checklists.plans
            for dimension in review.dimensions
            for check in dimension.checks
        )
        return frame(rows, {"plan": str, "dimension": str, "weight": float, **columns_of(Check), "value": object})

    @property
    def risks(self) -> pd.DataFrame:
        """One row for each risk of each plan, the largest first."""
        rows = (vars(risk) | {"plan": review.plan} for review in self._result.checklists.plans for risk in review.risks)
        return frame(rows, {"plan": str, **columns_of(Risk)})

    @property
    def targets(self) -> pd.DataFrame:
        """One row a measure of success, with its value `today` and its `target`, both in words."""
        return frame(map(vars, self._result.adoption.targets), columns_of(SuccessMeasure))

    @property
    def phases(self) -> pd.DataFrame:
        """One row a phase of adoption, with its dates, its `owner` and its `steps`."""
        return frame(map(vars, self._result.adoption.phases), {**columns_of(Phase), "steps": tuple})

    @property
    def milestones(self) -> pd.DataFrame:
        """One row a milestone of adoption, with the day that it falls `on`."""
        return frame(map(vars, self._result.adoption.milestones), columns_of(Milestone))

    @property
    def pass_marks(self) -> pd.DataFrame:
        """One row a figure that the trial or pilot must reach: its `mark`, what is `predicted`, and any `result`."""
        return frame(map(vars, self._result.adoption.pass_marks), columns_of(PassMark))
