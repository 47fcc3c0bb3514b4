"""How much proof the best plan needs before it is taken up, and the months in which its cash flows put each step."""

from dataclasses import dataclass

from silicon_playbook.guidance.adoption.trials import Trial, design_trial
from silicon_playbook.guidance.orders import Order, holdings_under, orders_of, runs_on, stays_in_hand
from silicon_playbook.guidance.stakes import committed
from silicon_playbook.report import Report
from silicon_playbook.result.adoption import Route
from silicon_playbook.result.plans import Placement, Plan, Port


@dataclass(frozen=True)
class Journey:
    plan: Plan
    route: Route
    trials: tuple[Trial, ...]
    orders: tuple[Order, ...]
    sign_month: int | None
    """Of the first order, contract, booked block or service agreement. None if there is none."""
    rollout_month: int
    """When work first comes to what the plan takes on."""

    @property
    def pilots(self) -> list[Port]:
        return [port for port in self.plan.ports if port.pilot_months]

    @property
    def pilot_trials(self) -> list[Trial]:
        return [trial for trial in self.trials if is_piloted(self.plan, trial.placement)]

    @property
    def advance_trials(self) -> list[Trial]:
        """Those outside any pilot. They are not in the cash flows, so they end on the day that depends on them."""
        return [trial for trial in self.trials if not is_piloted(self.plan, trial.placement)]

    @property
    def proof_month(self) -> int:
        """When the advance trials must have ended."""
        placements = [trial.placement for trial in self.advance_trials]
        signed = [order.order_month for order in self.orders if any(runs_on(p, order.holding) for p in placements)]
        moved = [p.ready_month for p in placements if not p.chips_in_hand]
        booked = [p.order_month for p in placements if is_booked(self.plan, p)]
        return min([*signed, *moved, *booked], default=self.rollout_month)


def pilot_end_month(port: Port) -> int:
    return port.first_month + port.pilot_months


def plan_journey(report: Report, plan: Plan) -> Journey:
    orders = tuple(orders_of(report, plan))
    route = _route(report, plan)
    booked = [p.order_month for p in plan.placements if is_booked(plan, p)]
    return Journey(
        plan=plan,
        route=route,
        trials=tuple(design_trial(p) for p in plan.placements if _needs_trial(report, plan, route, p)),
        orders=orders,
        sign_month=min([*booked, *(order.order_month for order in orders)], default=None),
        rollout_month=_rollout_month(plan, orders),
    )


def is_booked(plan: Plan, placement: Placement) -> bool:
    """Whether it signs for something that is not held over a term: a service, or blocks for its runs."""
    return placement.is_service or bool(placement.block_weeks and holdings_under(plan, placement, "block"))


def _rollout_month(plan: Plan, orders: tuple[Order, ...]) -> int:
    def month(placement: Placement) -> int:
        """Work that is on chips in hand has nothing to roll out until more arrive."""
        arrivals = [order.first_month for order in orders if runs_on(placement, order.holding)]
        return max(placement.ready_month, min(arrivals, default=0) if placement.chips_in_hand else 0)

    ported = [p for p in plan.placements if any(port.platform == p.platform for port in plan.ports)]
    ordered = [p for p in plan.placements if any(runs_on(p, order.holding) for order in orders[:1])]
    moved = [p for p in plan.placements if not stays_in_hand(plan, p)]
    return min(map(month, ported or ordered or moved or plan.placements))


def _route(report: Report, plan: Plan) -> Route:
    if not plan.proven:
        return "pilot"
    if any(port.months for port in plan.ports):
        return "migrate"
    rules, engineer = report.rules.adoption, report.profile.team.monthly_cost.median
    signed_for, _ = committed(report, plan)
    is_small = (
        plan.spend <= rules.small_spend_engineer_months * engineer
        and signed_for <= rules.small_commitment_engineer_months * engineer
    )
    return "start" if is_small or all(stays_in_hand(plan, placement) for placement in plan.placements) else "commit"


def is_unproven(plan: Plan, placement: Placement) -> bool:
    return any(port.platform == placement.platform and not port.piloted for port in plan.ports)


def is_piloted(plan: Plan, placement: Placement) -> bool:
    """Whether the plan pays for a pilot of its platform."""
    return any(port.platform == placement.platform and port.pilot_months for port in plan.ports)


def _needs_trial(report: Report, plan: Plan, route: Route, placement: Placement) -> bool:
    if is_unproven(plan, placement):
        return True
    approved = report.inputs.approved.placements if report.inputs.approved else ()
    same = (one for one in approved if (one.workload, one.accelerator) == (placement.workload, placement.accelerator))
    if any(not placement.is_service or one.provider == placement.provider for one in same):
        return False  # Its trial came before the approval.
    if route == "pilot" and not holdings_under(plan, placement, "bought", "contract"):
        return False
    return placement.grade != "measured" and (route == "start" or not stays_in_hand(plan, placement))
