"""Where no plan passes: the steps that would let one through."""

from datetime import timedelta

from silicon_playbook import formats
from silicon_playbook.guidance.adoption.terms import rival_bids
from silicon_playbook.guidance.adoption.timeline import FACILITIES, ML_PLATFORM, PROCUREMENT, phase
from silicon_playbook.report import Report
from silicon_playbook.result.adoption import Adoption, Duty
from silicon_playbook.result.plans import Gate, Remedy

_MOST_CHANGES = 2
_OWNERS: dict[Gate, str] = {
    "budget": "Finance",
    "price": PROCUREMENT,
    "supply": PROCUREMENT,
    "cooling": FACILITIES,
    "rack": FACILITIES,
    "power": FACILITIES,
}


def unblock(report: Report) -> Adoption:
    rules, start = report.rules.adoption, report.result.start
    asked_on = start + timedelta(days=rules.trial_days)
    remedies = report.result.recommendation.remedies
    changes = [remedy for remedy in remedies if remedy.change]
    steps: dict[str, list[str]] = {}
    for remedy in changes or remedies:
        steps.setdefault(_OWNERS.get(remedy.gate, ML_PLATFORM), []).append(_step(remedy))
    if bids := " ".join(rival_bids(report, report.result.over_budget)):
        steps.setdefault(PROCUREMENT, []).append("Ask the sellers for the target prices.")
    asks = [
        phase(f"ask-{index}", f"Ask {owner}", (start, asked_on), owner, *asked)
        for index, (owner, asked) in enumerate(steps.items())
    ]
    again = phase(
        "replan",
        "Analyse again",
        (asked_on, asked_on + timedelta(days=rules.replan_days)),
        ML_PLATFORM,
        "Put each change that is agreed into the profile, and build it again. Commit to nothing until a plan passes.",
    )
    return Adoption(
        route="unblock",
        next_step=_next_step(changes),
        phases=(*asks, again),
        vendor_terms=(Duty(name="Target price", text=bids),) if bids else (),
    )


def _step(remedy: Remedy) -> str:
    return formats.sentence(remedy.change or f"find a way round this limit, with others eased too: {remedy.reason}")


def _next_step(changes: list[Remedy]) -> str:
    wanted = [change.rstrip(".") for remedy in changes[:_MOST_CHANGES] if (change := remedy.change)]
    if not wanted:
        return "Commit to nothing yet. Ease the limits that bind, or widen the field, and analyse again."
    asks = ", or to ".join(change[:1].lower() + change[1:] for change in wanted)
    return f"Commit to nothing yet. Decide whether to {asks}; then analyse again."
