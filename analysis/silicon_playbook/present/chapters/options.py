"""Options: what was considered, what was ruled out and why, and whether the vendors' claims are possible."""

from collections import Counter
from collections.abc import Iterable

from silicon_playbook import formats
from silicon_playbook.inputs.prices.providers import provider_name
from silicon_playbook.present import blocks, summary
from silicon_playbook.present.blocks import Html, Tone
from silicon_playbook.present.charts.options import option_costs, option_label
from silicon_playbook.present.explanations import load_explanations
from silicon_playbook.present.report import Report
from silicon_playbook.result.performance import ClaimCheck
from silicon_playbook.result.plans import Exclusion, Option

_MOST_BARS = 8
_MOST_NAMES = 12
_CLAIMS: dict[str, tuple[str, Tone]] = {
    "impossible": ("impossible", "bad"),
    "above-published": ("above anything published", "caution"),
    "plausible": ("plausible", "good"),
}


def answer(report: Report) -> Html:
    result = report.result
    able = {option.accelerator for option in result.options}
    refused = {exclusion.accelerator for exclusion in result.excluded if exclusion.gate != "scope"} - able
    weighed = formats.count(len(able | refused), "accelerator or service", "accelerators and services")
    what = "the work" if len(result.workloads) == 1 else "at least one workload"
    limits = "every limit but the budget" if result.over_budget and not result.best else "the limits"
    impossible = sum(claim.verdict == "impossible" for claim in result.claims)
    return blocks.lead(
        f"Of {weighed} in scope, {'each' if able and not refused else len(able) or 'none'} "
        f"can do {what} within {limits}, at a known price.",
        f"The search weighed {formats.count(result.offers_considered, 'offer')}." if result.offers_considered else None,
        f"Of the vendors’ claims, {formats.count(impossible, 'is', 'are')} impossible." if impossible else None,
    )


def platforms(report: Report) -> Html:
    rows = (
        [
            blocks.detail(report.platform_name(one.platform), one.label),
            None if one.tco is None else report.money(one.tco),
            formats.money_change(one.expected_cost_over_best, report.result.currency)
            if one.expected_cost_over_best
            else None,
            one.reason,
        ]
        for one in report.result.platforms
    )
    header = ["Platform", "Total cost", "Expected cost over the best", "Why"]
    return blocks.table("The best whole plan with main work on each platform", header, rows, numeric=[1, 2])


def candidates(report: Report) -> Html:
    parts = blocks.sections({workload.name: _candidates(report, workload.name) for workload in report.result.workloads})
    return parts and parts + blocks.note(
        "Each option is sized for the same work and costed alone, with any port that it needs.",
        "In a plan, workloads may share a port or a fleet, and the limits on power and budget apply to the whole,",
        "so the best plan need not be the cheapest options put together.",
        "Where a service runs another model, its quality is your judgement: only cost and speed are compared."
        if any(getattr(workload, "acceptable_models", ()) for workload in report.inputs.profile.workloads)
        else None,
    )


def _candidates(report: Report, workload: str) -> Html:
    options = sorted((o for o in report.result.options if o.workload == workload), key=lambda o: o.expected_cost)
    cheapest: dict[str, Option] = {}
    for option in options:
        cheapest.setdefault(option.accelerator_name, option)
    rows = (
        [
            blocks.detail(option_label(option), provider_name(option.provider)),
            None if option.chips is None else formats.whole(option.chips),
            report.money(option.tco),
            report.money(option.expected_cost),
            blocks.grade_badge(option.grade),
        ]
        for option in options
    )
    units = "Devices" if report.workload(workload).kind == "edge" else "Chips"
    header = ["Option", units, "Total cost", "Expected cost", "Evidence"]
    table = blocks.table("The best offer for each way of getting each accelerator", header, rows, numeric=[1, 2, 3])
    if len(cheapest) < 2:
        return table
    chart = option_costs(report, list(cheapest.values())[:_MOST_BARS])
    return chart.html() + blocks.folded(f"All {len(options)} options", table)


def over_budget(report: Report) -> Html:
    result, budget = report.result, report.inputs.profile.finance.budget
    targets = {target.plan: summary.price_to_win(report, target) for target in result.confidence.target_prices}
    rows = (
        [plan.label, report.money(plan.spend), report.money(plan.spend - (budget or 0)), targets.get(plan.id)]
        for plan in result.over_budget
    )
    header = ["Plan", "Pays out", "Over by", "What it would take"]
    return blocks.table("These plans pass every other limit", header, rows, numeric=[1, 2])


def ruled_out(report: Report) -> Html:
    result = report.result
    parts = {}
    for workload in result.workloads:
        excluded = [exclusion for exclusion in result.excluded if exclusion.workload == workload.name]
        offers = [exclusion for exclusion in result.excluded_offers if exclusion.workload == workload.name]
        parts[workload.name] = blocks.join(
            _tally(excluded),
            blocks.folded("Each accelerator, with its reason", _reasons("Accelerators ruled out", excluded)),
            blocks.folded("Offers ruled out, where the accelerator has others", _reasons("Offers ruled out", offers)),
        )
    return blocks.sections(parts)


def _tally(excluded: list[Exclusion]) -> Html:
    """Names, by the limit that stopped them."""
    gates = Counter(exclusion.gate for exclusion in excluded)
    return blocks.definitions(
        (
            formats.GATES[gate],
            formats.count(many, "accelerator")
            if gate == "scope" or many > _MOST_NAMES
            else formats.listing(exclusion.accelerator_name for exclusion in excluded if exclusion.gate == gate),
        )
        for gate, many in sorted(gates.items(), key=lambda entry: (entry[0] == "scope", -entry[1]))
    )


def _reasons(caption: str, exclusions: Iterable[Exclusion]) -> Html:
    names: dict[tuple[str, str], dict[str, None]] = {}
    for exclusion in exclusions:
        way = f" ({formats.PROCUREMENTS[exclusion.procurement]})" if exclusion.procurement else ""
        names.setdefault((formats.GATES[exclusion.gate], exclusion.reason), {})[exclusion.accelerator_name + way] = None
    rows = (
        [", ".join(who), blocks.detail(formats.sentence(reason), gate)] for (gate, reason), who in sorted(names.items())
    )
    return blocks.table(caption, ["Accelerator", "Why"], rows)


def claims(report: Report) -> Html:
    header = ["Claim", "It implies", "Best published", "Verdict"]
    table = blocks.table(
        "Each claim, against physics and published runs",
        header,
        map(_claim, report.result.claims),
        numeric=[2],
    )
    return table and table + blocks.note("Claims are checked only: no plan is sized or costed on one.")


def _claim(claim: ClaimCheck) -> list[str | None]:
    about = f"{claim.accelerator_name}, for {formats.quoted(claim.workload)}"
    return [
        blocks.detail(formats.capitalised(claim.claim), f"{about}; from {claim.source}" if claim.source else about),
        f"{formats.percent(claim.implied_share)} of {claim.measure}",
        None if claim.best_published_share is None else formats.percent(claim.best_published_share),
        blocks.badge(*_CLAIMS[claim.verdict]),
    ]


def designs(report: Report) -> Html:
    rows = (
        [blocks.detail(design.name, design.examples), design.how, design.suits, design.costs]
        for design in load_explanations().designs
    )
    return blocks.table(
        "Four answers to one problem: keeping arithmetic fed with data",
        ["Design", "How it works", "What it suits", "What it gives up"],
        rows,
    )
