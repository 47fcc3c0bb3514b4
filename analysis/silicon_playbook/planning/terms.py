"""What the search never gets wrong, but a plan from elsewhere may: the work's dates, and the terms of its offers."""

from collections.abc import Iterator

import numpy as np

from silicon_playbook.demand.work import has_work
from silicon_playbook.inputs.workloads import Workload
from silicon_playbook.planning.plan import Plan, Pool
from silicon_playbook.planning.readiness import readiness
from silicon_playbook.scenario.calendar import Span
from silicon_playbook.scenario.limits import Violation
from silicon_playbook.scenario.scenario import Scenario
from silicon_playbook.supply.holdings import chips_by_month, in_hand, is_for_sale


def terms_broken(plan: Plan, scenario: Scenario) -> Iterator[Violation]:
    pools = [part for part in plan if isinstance(part, Pool)]
    for workload in scenario.profile.workloads:
        if gaps := _gaps_in(workload, plan, scenario):
            yield Violation("deadline", f"workloads.{workload.name}", gaps, 0, "gaps")
    for held in (holding for one in in_hand(scenario) for holding in one.holdings):
        kept = (h for pool in pools for h in pool.holdings if h.offer is held.offer)
        if (chips := sum(h.chips for h in kept if h.span == held.span or is_for_sale(h))) != held.chips:
            yield Violation("supply", held.offer.id, chips, held.chips, "chips")
    for pool in pools:
        yield from _of_its_offers(pool, scenario)


def _gaps_in(workload: Workload, plan: Plan, scenario: Scenario) -> int:
    """The stretches of months in which it has work, and nothing has it."""
    spans = [part.span for part in plan if not isinstance(part, Pool) and workload in part.workloads]
    spans += [
        span for part in plan if isinstance(part, Pool) for job, span in part.work.jobs if job.workload == workload
    ]
    spans.sort()
    gaps = zip(
        [0, *(span.end for span in spans)], [*(span.first for span in spans), scenario.horizon_months], strict=True
    )
    return sum(first < end and has_work((workload,), Span(first, end), scenario.full) for first, end in gaps)


def _of_its_offers(pool: Pool, scenario: Scenario) -> Iterator[Violation]:
    for offer in pool.offers:
        holdings = [holding for holding in pool.holdings if holding.offer is offer]
        first = min((holding.span.first for holding in holdings), default=pool.first_month) + pool.late_months
        if offer is not pool.main_offer and (ready := readiness(offer, scenario.full).month) > first:
            yield Violation("deadline", "proposal.start", ready, first, "months")
        if not holdings or offer.ramp:
            continue
        if (months := min(holding.span.months for holding in holdings)) < (offer.term_months or 0):
            yield Violation("supply", f"{offer.id}:term_months", offer.term_months or 0, months, "months")
        chips = chips_by_month(holdings, scenario.horizon_months)
        if (least := float(np.min(chips[chips > 0], initial=np.inf))) < (offer.listing.min_chips or 0):
            yield Violation("supply", f"{offer.id}:min_chips", offer.listing.min_chips or 0, least, "chips")
