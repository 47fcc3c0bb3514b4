"""The checks, runbooks, owners and way back that this plan's hardware calls for."""

from silicon_playbook import formats
from silicon_playbook.guidance.adoption.route import Journey
from silicon_playbook.guidance.adoption.timeline import FACILITIES
from silicon_playbook.report import Report
from silicon_playbook.result.adoption import Duty


def porting_checks(report: Report, journey: Journey) -> tuple[Duty, ...]:
    checks = report.rules.adoption.porting_checks if journey.route == "pilot" else {}
    return tuple(Duty(name=name.capitalize(), text=text) for name, text in checks.items())


def runbooks(report: Report, journey: Journey) -> tuple[Duty, ...]:
    if journey.route == "start":
        return ()
    placements = journey.plan.placements
    servers = [p for p in placements if not p.is_service and p.kind != "edge"]
    needed = {
        "fabric": any((p.training.chips_per_trial if p.training else p.chips_per_replica or 1) > 1 for p in servers),
        "memory": bool(servers),
        "cooling": bool(journey.plan.housed),
        "service": any(p.is_service for p in placements),
        "devices": any(placement.kind == "edge" for placement in placements),
    }
    books = report.rules.adoption.runbooks
    return tuple(Duty(name=name.capitalize(), text=text) for name, text in books.items() if needed.get(name, True))


def owners(report: Report, journey: Journey) -> tuple[Duty, ...]:
    if journey.route == "start":
        return ()
    charges = report.rules.adoption.owners
    return tuple(
        Duty(name=name, text=text) for name, text in charges.items() if name != FACILITIES or journey.plan.housed
    )


def way_back(report: Report, journey: Journey) -> str | None:
    if journey.route == "start":
        return None
    others = report.result.ordered_plans[1:]
    back = next((plan for plan in others if not plan.ports), None) or next(iter(others), None)
    if back is None:
        return "No other plan passes every limit, so the way back is to relax one. Agree which, before you sign."
    cost = f"{report.money(back.tco)} against this plan's {report.money(journey.plan.tco)}"
    if back.ports:
        names = formats.listing(port.name for port in back.ports)
        return f"The next plan is {back.label}, at {cost}. It means taking on {names}, so it is no quick way back."
    return f"Keep the code, the weights and the golden outputs able to run on {back.label}. It costs {cost}."
