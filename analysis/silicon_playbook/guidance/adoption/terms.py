"""What to ask of the vendor, and the checks, runbooks, owners and way back that this plan's hardware calls for."""

from collections.abc import Iterator, Sequence

from silicon_playbook.guidance.adoption.marks import least_speed, rounded
from silicon_playbook.narrative.adoption import terms as words
from silicon_playbook.narrative.adoption.steps import FACILITIES
from silicon_playbook.report import Report
from silicon_playbook.result.adoption import Duty
from silicon_playbook.result.confidence import TargetPrice
from silicon_playbook.result.orders import stays_in_hand
from silicon_playbook.result.plans import Placement, Plan
from silicon_playbook.result.schedule import Schedule

_MOST_RIVALS = 2


def vendor_terms(report: Report, schedule: Schedule) -> tuple[Duty, ...]:
    """Returns the terms to ask for. A platform taken on by the hour signs nothing, but its seller can still help."""
    plan, signs = schedule.plan, schedule.sign_month is not None
    if schedule.route == "start" or not (signs or plan.ports):
        return ()
    negotiated = [placement for placement in plan.placements if signs and not stays_in_hand(plan, placement)]
    bids = rival_bids(report, report.result.ordered_plans[1:]) if signs else []
    guarantees = [sentence for placement in negotiated for sentence in _guarantees(report, placement)]
    return words.vendor_terms(report, schedule, negotiated, bids, guarantees)


def rival_bids(report: Report, plans: Sequence[Plan]) -> list[TargetPrice]:
    """Returns the smallest discounts that would make one of those plans the best, each for a different winner."""
    ids, largest = {plan.id for plan in plans}, report.rules.adoption.largest_discount
    targets = (t for t in report.result.confidence.target_prices if t.plan in ids and t.cut is not None)
    by_cut: dict[float | None, TargetPrice] = {}
    by_winner: dict[str, TargetPrice] = {}
    # Where one cut serves several plans, the one that asks the fewest sellers is kept.
    for target in sorted(targets, key=lambda t: (t.cut, len(t.prices), t.wins_as is not None)):
        if (target.cut or 0) <= largest and by_cut.setdefault(target.cut, target) is target:
            by_winner.setdefault(target.wins_as or report.result.plan(target.plan).label, target)
    own = report.result.advised and report.result.advised.label
    return [target for winner, target in by_winner.items() if winner != own][:_MOST_RIVALS]


def _guarantees(report: Report, placement: Placement) -> Iterator[str]:
    """The same share of the prediction as the trial must reach, at the plan's full size."""
    share, training, serving = least_speed(report, placement).share, placement.training, placement.serving
    if training and placement.days:
        rate = rounded(training.tokens_per_second_per_trial * share, up=True)
        yield words.training_guarantee(report, placement, training, rate)
        if generating := training.generating:
            rate = rounded(generating.output_tokens_per_second * share, up=True)
            yield words.generating_guarantee(placement, generating, rate)
    elif serving and placement.kind != "edge" and not placement.is_service:
        yield words.serving_guarantee(
            report, placement, serving, rounded(serving.output_tokens_per_second * share, True)
        )
    elif placement.kind == "batch" or placement.tpot_ms is not None or placement.unmeasured:
        yield words.guarantee_without_a_rate(placement)


def porting_checks(report: Report, schedule: Schedule) -> tuple[Duty, ...]:
    checks = report.rules.adoption.porting_checks if schedule.route == "pilot" else {}
    return tuple(Duty(name=name.capitalize(), text=text) for name, text in checks.items())


def runbooks(report: Report, schedule: Schedule) -> tuple[Duty, ...]:
    if schedule.route == "start":
        return ()
    placements = schedule.plan.placements
    servers = [p for p in placements if not p.is_service and p.kind != "edge"]
    needed = {
        "fabric": any((p.training.chips_per_trial if p.training else p.chips_per_replica or 1) > 1 for p in servers),
        "memory": bool(servers),
        "cooling": bool(schedule.plan.housed),
        "service": any(placement.is_service for placement in placements),
        "devices": any(placement.kind == "edge" for placement in placements),
    }
    books = report.rules.adoption.runbooks
    return tuple(Duty(name=name.capitalize(), text=text) for name, text in books.items() if needed.get(name, True))


def owners(report: Report, schedule: Schedule) -> tuple[Duty, ...]:
    if schedule.route == "start":
        return ()
    charges = report.rules.adoption.owners.items()
    return tuple(Duty(name=name, text=text) for name, text in charges if name != FACILITIES or schedule.plan.housed)


def way_back(report: Report, schedule: Schedule) -> str | None:
    """Returns what to do if the plan goes wrong: the status quo, or else a plan that needs no port and other orders."""
    if schedule.route == "start":
        return None

    def offers(plan: Plan) -> set[tuple[str, str, str]]:
        return {(h.kind, h.accelerator, h.provider) for h in plan.holdings if h.committed}

    def remoteness(other: Plan) -> tuple[bool, bool, bool]:
        return bool(other.ports), bool(offers(other) & offers(schedule.plan)), not other.status_quo

    return words.way_back(report, schedule.plan, min(report.result.ordered_plans[1:], key=remoteness, default=None))
