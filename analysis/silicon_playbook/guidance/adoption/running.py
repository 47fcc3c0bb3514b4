"""The checks, runbooks, owners and way back that this plan's hardware calls for."""

from silicon_playbook import formats
from silicon_playbook.guidance.adoption.route import Journey
from silicon_playbook.guidance.adoption.timeline import FACILITIES
from silicon_playbook.guidance.case import Case, housed, is_service
from silicon_playbook.result.adoption import Duty


def porting_checks(case: Case, journey: Journey) -> tuple[Duty, ...]:
    checks = case.rules.adoption.porting_checks if journey.route == "pilot" else {}
    return tuple(Duty(name=name.capitalize(), text=text) for name, text in checks.items())


def runbooks(case: Case, journey: Journey) -> tuple[Duty, ...]:
    if journey.route == "start":
        return ()
    placements = journey.plan.placements
    servers = [p for p in placements if not is_service(p) and p.kind != "edge"]
    needed = {
        "fabric": any((p.training.chips_per_trial if p.training else p.chips_per_replica or 1) > 1 for p in servers),
        "memory": bool(servers),
        "cooling": bool(housed(journey.plan)),
        "service": any(map(is_service, placements)),
        "devices": any(placement.kind == "edge" for placement in placements),
    }
    books = case.rules.adoption.runbooks
    return tuple(Duty(name=name.capitalize(), text=text) for name, text in books.items() if needed.get(name, True))


def owners(case: Case, journey: Journey) -> tuple[Duty, ...]:
    if journey.route == "start":
        return ()
    charges = case.rules.adoption.owners
    return tuple(
        Duty(name=name, text=text) for name, text in charges.items() if name != FACILITIES or housed(journey.plan)
    )


def way_back(case: Case, journey: Journey) -> str | None:
    if journey.route == "start":
        return None
    others = case.findings.ordered_plans[1:]
    back = next((plan for plan in others if not plan.ports), None) or next(iter(others), None)
    if back is None:
        return "No other plan passes every limit, so the way back is to relax one. Agree which, before you sign."
    cost = f"{case.money(back.tco)} against this plan's {case.money(journey.plan.tco)}"
    if back.ports:
        names = formats.listing(port.name for port in back.ports)
        return f"The next plan is {back.label}, at {cost}. It means taking on {names}, so it is no quick way back."
    return f"Keep the code, the weights and the golden outputs able to run on {back.label}. It costs {cost}."
