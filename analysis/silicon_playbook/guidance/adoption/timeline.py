"""The phases of adoption, on the same dates as the plan's cash flows."""

from collections.abc import Iterator, Sequence
from datetime import date, timedelta

from silicon_playbook import formats
from silicon_playbook.guidance.adoption.route import Journey, is_booked, pilot_end_month
from silicon_playbook.guidance.adoption.trials import Trial
from silicon_playbook.guidance.orders import runs_on
from silicon_playbook.report import Report
from silicon_playbook.result.adoption import Phase
from silicon_playbook.result.checklists import Risk
from silicon_playbook.result.plans import Plan
from silicon_playbook.scenario.calendar import whole_months

ML_PLATFORM, SRE, FACILITIES, PROCUREMENT = "ML platform", "SRE", "Facilities", "Procurement"
_RECORD = "Enter what you measured under pilots in the profile, and build it again."
_SERVICE_CHECKS = (
    "A service's machines are out of your reach, so check the model's features for operators, your peak load"
    " within the rate limits for scale, and timeouts and refused requests for failures."
)


def phase(key: str, name: str, span: tuple[date, date], owner: str, *steps: str | None) -> Phase:
    return Phase(id=key, name=name, starts_on=span[0], ends_on=span[1], owner=owner, steps=tuple(filter(None, steps)))


def phases(report: Report, journey: Journey, risks: tuple[Risk, ...]) -> tuple[Phase, ...]:
    if journey.route == "start":
        found = [*_delivery(report, journey), _first_use(report, journey)]
    else:
        found = [
            *_advance_trial(report, journey),
            *_pilot(report, journey),
            *_port(report, journey),
            *_terms(report, journey),
            *_delivery(report, journey),
            _rollout(report, journey, risks),
        ]
    return tuple(sorted(found, key=lambda phase: phase.starts_on))


def _days_from(report: Report, month: int, days: int) -> tuple[date, date]:
    return report.day(month), report.day(month) + timedelta(days=days)


def terms_span(report: Report, sign_month: int) -> tuple[date, date]:
    return report.day(sign_month) - timedelta(days=report.rules.adoption.terms_days), report.day(sign_month)


def advance_trial_span(report: Report, journey: Journey) -> tuple[date, date]:
    ends_on = report.day(journey.proof_month)
    return ends_on - timedelta(days=report.rules.adoption.trial_days), ends_on


def _before_the_start(report: Report, span: tuple[date, date]) -> str | None:
    if span[0] >= report.result.start:
        return None
    return "This comes before the proposal's start. If there is no time for it, give the profile a later start."


def _first_use(report: Report, journey: Journey) -> Phase:
    month = min(placement.ready_month for placement in journey.plan.placements)
    work: dict[str, list[str]] = {}
    for placement in journey.plan.placements:
        work.setdefault(placement.label, []).append(formats.quoted(placement.workload))
    return phase(
        "start",
        "Start",
        _days_from(report, month, report.rules.adoption.start_days),
        ML_PLATFORM,
        *report.result.quotes_to_get,
        *(f"Set up {formats.listing(names)} on {label}." for label, names in work.items()),
        _spending_alert(report, journey.plan),
        (
            "Time the work. If it misses a pass mark, enter the measurement under pilots in the profile and"
            " build it again."
            if journey.trials
            else None
        ),
    )


def _spending_alert(report: Report, plan: Plan) -> str:
    """Invoices come before the tax relief that the plan's range is net of."""
    tax_rate = report.profile.finance.tax_rate
    top = report.money(plan.tco_interval.high / (1 - tax_rate))
    return f"Set a spending alert at {top} in all, the top of the 80% range{' before tax relief' if tax_rate else ''}."


def _pilot_budget(report: Report, plan: Plan) -> str | None:
    pilot = report.result.confidence.pilot
    if pilot is None or pilot.plan != plan.id:
        return None
    unit = "device" if all(placement.kind == "edge" for placement in plan.placements) else "chip"
    hardware = f" and up to {formats.count(pilot.chips, unit)}" if pilot.chips else ""
    return f"Allow {report.money(pilot.cost)}, for {formats.count(pilot.engineers, 'engineer')}{hardware}."


def _advance_trial(report: Report, journey: Journey) -> Iterator[Phase]:
    if not (trials := journey.advance_trials):
        return
    span = advance_trial_span(report, journey)
    chips = "the chips in hand" if all(t.placement.chips_in_hand for t in trials) else "the seller's trial access"
    yield phase(
        "advance-trial" if journey.pilots else "trial",
        "Trial before signing" if journey.pilots else "Trial",
        span,
        ML_PLATFORM,
        f"Run {formats.listing(trial.subject for trial in trials)} with fixed seeds. Keep the outputs as golden ones.",
        f"Use {chips} and the staff that you have, so that it costs no cash.",
        *_measurements(report, trials),
        _RECORD,
        _before_the_start(report, span),
    )


def _pilot(report: Report, journey: Journey) -> Iterator[Phase]:
    if not journey.pilots:
        return
    trials, first = journey.pilot_trials, min(port.first_month for port in journey.pilots)
    known = "GPUs" if report.gpu_platforms.intersection(report.profile.team.platforms) else "the hardware that you know"
    yield phase(
        "trial",
        "Trial",
        _days_from(report, first, report.rules.adoption.trial_days),
        ML_PLATFORM,
        f"Run 1: a small baseline on {known}, with fixed seeds. Keep its outputs as the golden ones.",
        f"Run 2: the real model, tuned, on {known}.",
        f"Run 3, the candidate: {formats.listing(trial.subject for trial in trials)}.",
        *_measurements(report, trials),
        "Stop here if the outputs differ from the golden ones by more than that variance.",
    )
    yield phase(
        "pilot",
        "Pilot",
        (report.day(first), report.day(max(map(pilot_end_month, journey.pilots)))),
        ML_PLATFORM,
        *(f"After the trial, run {trial.subject} with real data and real load." for trial in trials),
        _pilot_budget(report, journey.plan),
        "Carry out the six porting checks, and estimate the rest of the port from the work so far.",
        _SERVICE_CHECKS if any(trial.chips is None for trial in trials) else None,
        f"{_RECORD} The verdict becomes proceed only if all six checks pass and the plan still ranks first.",
    )


def _measurements(report: Report, trials: Sequence[Trial]) -> Iterator[str]:
    kinds = {trial.placement.kind for trial in trials}
    if report.profile.consider.data_must_stay_on_premises and not all(t.placement.chips_in_hand for t in trials):
        yield "Ask for a loan of the hardware. Anywhere else, use only data that may leave the premises."
    yield "Repeat each run three times, to learn the run-to-run variance."
    if any(trial.placement.training for trial in trials):
        yield ("Measure weak and strong scaling at three fleet sizes, and raise the batch until memory runs out.")
    if "rl" in kinds:
        yield "Time generating and updating apart. Under pilots, enter the tokens a second of updating alone."
    if "batch" in kinds:
        yield "Feed in a day's batch requests, and record the output with the queue always full."
    if any(trial.share_of_chip < 1 for trial in trials):
        yield "Measure each model alone on its chip, as the pass marks do. Then run together those that share one."
    if "serving" in kinds:
        yield (
            "Replay the busiest hour, and raise the load and the prompt length until a limit breaks or memory runs out."
        )
    if "edge" in kinds:
        yield "Run a device in its enclosure for a day, and record its power, temperature and peak memory."


def _port(report: Report, journey: Journey) -> Iterator[Phase]:
    if not (ports := journey.plan.ports):
        return
    if hired := max(port.first_month for port in ports):
        yield phase(
            "hire", "Hiring", (report.day(0), report.day(hired)), ML_PLATFORM, "Hire the engineers for the port."
        )
    first = min(port.first_month for port in ports)
    end = max(port.first_month + whole_months(port.months) for port in ports)
    yield phase(
        "port",
        "Port" if any(map(report.is_new, journey.plan.placements)) else "Integration",
        (report.day(first), report.day(end)),
        ML_PLATFORM,
        *(
            f"{port.name}: {formats.count(port.engineers, 'engineer')} for {formats.months(port.months)},"
            f" at {report.money(port.cost)}."
            for port in ports
        ),
        "This work runs beside the pilot. Stop it if the trial or the pilot fails." if journey.pilots else None,
    )


def _terms(report: Report, journey: Journey) -> Iterator[Phase]:
    if journey.sign_month is None:
        return
    span = terms_span(report, journey.sign_month)
    signed = [order.what for order in journey.orders if order.order_month == journey.sign_month]
    signed += [
        f"the first block for {formats.quoted(p.workload)}" if p.block_weeks else p.label
        for p in journey.plan.placements
        if is_booked(journey.plan, p) and p.order_month == journey.sign_month
    ]
    proofs = [*map(pilot_end_month, journey.pilots), *([journey.proof_month] if journey.advance_trials else [])]
    follows_proof = any(month <= journey.sign_month for month in proofs)
    what = formats.listing(dict.fromkeys(signed))
    yield phase(
        "terms",
        "Terms",
        span,
        PROCUREMENT,
        *report.result.quotes_to_get,
        "Put the vendor terms to the seller, and enter each answer under quotes in the profile.",
        f"Sign for {what} on {formats.day(span[1])}{', but only if the pass marks are met' if follows_proof else ''}.",
        _before_the_start(report, span),
    )


def _delivery(report: Report, journey: Journey) -> Iterator[Phase]:
    """Of the first orders that must be waited for. Later ones are milestones."""
    awaited = [order for order in journey.orders if order.is_first and order.first_month > order.order_month]
    if not (orders := [order for order in awaited if order.order_month == awaited[0].order_month]):
        return
    steps = []
    for placement, site in journey.plan.housed:
        if site.site and any(order.holding.kind == "bought" and runs_on(placement, order.holding) for order in orders):
            racks = f" in {formats.count(site.racks, 'rack')}" if site.racks else ""
            steps.append(
                f"Make ready {formats.kilowatts(site.it_load_kw)}{racks} in {formats.SITES[site.site]} for the whole"
                f" {placement.accelerator_name} fleet at its largest{', and fit liquid cooling' * site.retrofit}."
            )
    yield phase(
        "delivery",
        "Delivery",
        (report.day(orders[0].order_month), report.day(max(order.first_month for order in orders))),
        FACILITIES if steps else PROCUREMENT,
        *steps,
        *(f"Take delivery of {order.what} on {formats.day(report.day(order.first_month))}." for order in orders),
        "Burn in the hardware, and test its speed before you accept it.",
    )


def _rollout(report: Report, journey: Journey, risks: tuple[Risk, ...]) -> Phase:
    placements = journey.plan.placements
    return phase(
        "rollout",
        "Rollout",
        _days_from(report, journey.rollout_month, report.rules.adoption.rollout_days),
        SRE,
        *(report.result.quotes_to_get if journey.sign_month is None else ()),
        *(
            f"Until {formats.day(report.day(p.ready_month))}, {formats.quoted(p.workload)} runs on {p.bridge}."
            for p in placements
            if p.bridge
        ),
        "Bring the work up in stages, and keep the way back open until the last.",
        "Run nightly regressions of throughput and of the golden outputs.",
        "Collect thermal and power telemetry, with alerts." if any(p.footprint for p in placements) else None,
        "Rehearse each runbook once.",
        (
            f"Review the largest risks each quarter: {'; '.join(risk.name.lower() for risk in risks)}."
            if risks
            else None
        ),
    )
