"""The first thing to do, in a few sentences."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from datetime import date

from silicon_playbook import formats
from silicon_playbook.demand.pilots.standings import CHECKS, PilotStanding
from silicon_playbook.guidance.adoption.agreed import subject_of
from silicon_playbook.guidance.adoption.route import Journey, is_booked, pilot_end_month
from silicon_playbook.guidance.adoption.timeline import advance_trial_span, terms_span
from silicon_playbook.guidance.adoption.trials import Trial
from silicon_playbook.guidance.orders import chips_in_words
from silicon_playbook.inputs.prices.providers import provider_name
from silicon_playbook.report import Report
from silicon_playbook.result.adoption import PilotResult

_MOST_TRIALS_NAMED = 2


def next_step(report: Report, journey: Journey) -> str:
    sold = [chips_in_words(h, h.sold_by_month[0]) for h in journey.plan.holdings if 0 in h.sold_by_month]
    sale = f" The costs count on selling {formats.listing(sold)} on {_day(report, 0)}." if sold else ""
    return _first(report, journey) + sale


def after_pilots(report: Report, results: Mapping[PilotStanding, PilotResult]) -> Iterator[str]:
    """Yields what comes before the next step: a pilot that failed, missed or is unfinished, and where that leads."""
    plan = report.result.advised
    kept = set(map(subject_of, plan.placements if plan else ()))
    failed = [one for one in results if one.failed_checks]
    missed = [one for one, result in results.items() if result.outcome == "missed a mark"]
    if len(failed) == 1:
        yield f"The pilot of {failed[0].subject} failed on {formats.listing(failed[0].failed_checks)}."
    elif failed:
        yield f"The pilots of {_named(failed)} failed."
    if missed:
        yield f"The pilot{'s' * (len(missed) > 1)} of {_named(missed)} missed a pass mark."
    is_left = failed or any(one.passed and subject_of(one) not in kept for one in missed)
    if is_left and not report.result.approved_holds:  # A plan that is kept is no fallback.
        yield _fall_back(report)
        days = (report.profile.pilots[place].date for one in (*failed, *missed) for place in one.places)
        if plan and (latest := max(filter(None, days), default=date.min)) > report.result.start:
            yield f"The pilot ran on {formats.day(latest)}, so give the profile a later start to move these dates."
    for one in results:
        if plan and not plan.proven and subject_of(one) in kept and one.checks and not one.passed:
            left = formats.listing(check for check in CHECKS if check not in one.checks)
            yield f"The pilot of {one.subject} has yet to pass on {left}."


def _named(piloted: Sequence[PilotStanding]) -> str:
    if len(piloted) > _MOST_TRIALS_NAMED:
        return f"{piloted[0].subject} and {len(piloted) - 1} others"
    return formats.listing(one.subject for one in piloted)


def _fall_back(report: Report) -> str:
    plan, fallback = report.result.advised, report.result.recommendation.fallback
    if plan is None:
        return "No plan is left to fall back on."
    if plan.proven:
        return f"Move to the fallback: {plan.label}."
    proven = f", or else fall back on {report.result.plan(fallback).label}" if fallback else ""
    return f"Move to the next best plan, which needs a pilot of its own{proven}."


def _first(report: Report, journey: Journey) -> str:
    if report.result.from_here and not (journey.pilots or journey.trials):
        return _from_here(report, journey)
    if journey.route == "start":
        return _start(report, journey)
    if journey.pilots:
        return _pilot(report, journey)
    sentences = [_before_signing(report, journey)]
    if ports := [port for port in journey.plan.ports if port.months]:
        first = min(port.first_month for port in ports)
        sentences.insert(
            0, f"Begin the port to {formats.listing(port.name for port in ports)} on {_day(report, first)}."
        )
    elif journey.sign_month and any(p.chips_in_hand and not p.ready_month for p in journey.plan.placements):
        sentences.insert(0, "Carry on with the chips in hand for now.")
    elif not journey.trials:
        sentences.insert(0, "The speeds are measured, so no trial is needed.")
    return " ".join(filter(None, sentences))


def _from_here(report: Report, journey: Journey) -> str:
    """For work that stays on its approved hardware."""
    if journey.orders and (month := journey.orders[0].order_month):
        return f"Carry on for now. {_before_signing(report, replace(journey, sign_month=month))}"
    if journey.orders:
        return f"Ask {_sellers(journey)}for terms now, and sign for {journey.orders[0].what}."
    if report.result.approved_holds:
        return "There is nothing new to sign. Carry on, and hold each month's bill against the approved forecast."
    if (judged := report.result.from_here) and judged.changes_on and judged.changes_on > report.day(0):
        return f"Carry on for now, and sign nothing new. Make the change on {formats.day(judged.changes_on)}."
    return "Confirm today's price, then move the work."


def _day(report: Report, month: int) -> str:
    return formats.day(report.day(month))


def _pilot(report: Report, journey: Journey) -> str:
    first = min(port.first_month for port in journey.pilots)
    end = max(map(pilot_end_month, journey.pilots))
    value = report.result.confidence.pilot
    cost = f", for about {report.money(value.cost)}" if value and value.plan == journey.plan.id else ""
    hiring = "Hire the engineers. " if first else ""
    quote = "Get a written quote and decide" if report.result.quotes_to_get else "Decide"
    pilot = (
        f"{hiring}From {_day(report, first)}, pilot {_subjects(journey.pilot_trials)} for {formats.months(end - first)}"
        f"{cost}; the first {formats.days(report.rules.adoption.trial_days)} are a trial."
        f" {quote} on {_day(report, end)}."
    )
    if journey.sign_month is not None and journey.sign_month < end:
        return f"{pilot} The rest of the plan does not wait for that. {_before_signing(report, journey)}"
    return pilot


def _before_signing(report: Report, journey: Journey) -> str:
    """Counted back from the day on which the cash flows have it signed or begun."""
    tasks: dict[int, list[tuple[date, str]]] = defaultdict(list)
    if journey.sign_month is not None:
        ask = f"ask {_sellers(journey)}for {'a written quote and terms' if report.result.quotes_to_get else 'terms'}"
        tasks[journey.sign_month].append((terms_span(report, journey.sign_month)[0], ask))
    if trials := journey.advance_trials:
        trial = f"start a {report.rules.adoption.trial_days}-day trial of {_subjects(trials)}"
        tasks[journey.proof_month].append((advance_trial_span(report, journey)[0], trial))
    sentences = []
    for month in sorted(tasks):
        goal = "begin" if not month else "sign" if month == journey.sign_month else "be ready"
        dated = ", and ".join(f"{task} on {formats.day(day)}" for day, task in sorted(tasks[month]))
        sentences.append(f"To {goal} on {_day(report, month)}, {dated}.")
    return " ".join(sentences) or f"There is nothing to sign. Move the work on {_day(report, journey.rollout_month)}."


def _sellers(journey: Journey) -> str:
    """Of what is signed first, with a space after them. Empty unless all are known by name."""
    first = [order.holding for order in journey.orders if order.order_month == journey.sign_month]
    booked = (p for p in journey.plan.placements if is_booked(journey.plan, p) and p.order_month == journey.sign_month)
    unnamed = (h for h in first if h.kind == "bought" and h.price and h.price.offer_class != "quote")
    if not first or any(booked) or any(unnamed):
        return ""
    return f"{formats.listing(dict.fromkeys(provider_name(holding.provider) for holding in first))} "


def _start(report: Report, journey: Journey) -> str:
    check = "confirm today's price, then " if report.result.quotes_to_get else ""
    month = min(placement.ready_month for placement in journey.plan.placements)
    moves = all(placement.bridge for placement in journey.plan.placements)
    begin = f"{'move the work' if moves else 'start'} on {_day(report, month)}"
    if journey.orders and journey.orders[0].order_month < month:
        begin = f"place the order on {_day(report, journey.orders[0].order_month)}"
    elif journey.orders and journey.orders[0].order_month == month:
        begin = f"sign for {journey.orders[0].what} and {begin}"
    first = formats.sentence(check + begin)
    return f"{first} No trial is needed: compare the first measured speed and bill with the predictions."


def _subjects(trials: Sequence[Trial]) -> str:
    if len(trials) > _MOST_TRIALS_NAMED:
        return formats.count(len(trials), "workload")
    return formats.listing(trial.subject for trial in trials)
