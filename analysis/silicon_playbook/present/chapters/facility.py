"""Facility: whether the hardware can be powered, cooled and housed."""

from collections.abc import Callable, Iterator

from silicon_playbook import formats
from silicon_playbook.inputs.ranges import Range
from silicon_playbook.present import blocks
from silicon_playbook.present.blocks import Html, Row, Tile
from silicon_playbook.present.chapters import SITE_GATES
from silicon_playbook.present.charts.facility import load_kw, site_load
from silicon_playbook.present.report import Report
from silicon_playbook.present.shortlist import costed_plans, lines_of, plan_row, standing
from silicon_playbook.result.costs import CostLine
from silicon_playbook.result.plans import Exclusion, Footprint, Placement, Plan

_SITE_LINES: tuple[CostLine, ...] = ("power", "cooling", "space")
_KWH_PER_MWH = 1000


def _housed(plan: Plan) -> Iterator[tuple[Placement, Footprint]]:
    return ((placement, placement.footprint) for placement in plan.placements if placement.footprint)


def _owning(report: Report) -> list[Plan]:
    return [plan for plan in costed_plans(report.result) if any(_housed(plan))]


def _refusals(report: Report) -> list[Exclusion]:
    result = report.result
    return [refusal for refusal in (*result.excluded, *result.excluded_offers) if refusal.gate in SITE_GATES]


def answer(report: Report) -> Html:
    refused = len({refusal.accelerator for refusal in _refusals(report)})
    ruled_out = f"Power or cooling stands in the way of owning {refused} of the accelerators considered."
    if not report.plans_in_view:
        return blocks.lead("No plan meets this proposal’s limits.", ruled_out if refused else None)
    plan = report.plans_in_view[0]
    subject = "The recommended plan" if report.result.advised else "The best plan over the budget"
    return blocks.join(
        blocks.lead(f"{subject} {_needs(report, plan)}.", ruled_out if refused else None),
        _tiles(report, plan),
    )


def _needs(report: Report, plan: Plan) -> str:
    limit, needs = report.inputs.profile.facility.power_limit_kw, []
    if own := load_kw(plan, "own"):
        room = f"of the {formats.kilowatts(limit)} in your own room" if limit else "in your own room"
        needs.append(f"{formats.kilowatts(own)} {room}")
    if rented := load_kw(plan, "colocation"):
        needs.append(f"{formats.kilowatts(rented)} of colocation")
    if devices := load_kw(plan, "edge"):
        needs.append(f"up to {formats.kilowatts(devices)} across all its devices")
    return (
        f"needs {formats.listing(needs)}"
        if needs
        else "uses no hardware of your own, so it needs no room, power or cooling of yours"
    )


def _tiles(report: Report, plan: Plan) -> Html:
    footprints = [footprint for _, footprint in _housed(plan)]
    if not footprints:
        return blocks.NOTHING
    racks = sum(footprint.racks or 0 for footprint in footprints)
    fullest = formats.kilowatts(max(footprint.rack_kw or 0 for footprint in footprints))
    cooling = formats.listing(dict.fromkeys(filter(None, map(_cooling, footprints))))
    energy = sum(footprint.energy_mwh_per_year for footprint in footprints)
    return blocks.tiles(
        Tile("IT load", formats.kilowatts(sum(f.it_load_kw for f in footprints)), "at its largest", "#workings"),
        Tile("Racks", formats.whole(racks), f"up to {fullest} each, cooled by {cooling or 'unknown means'}")
        if racks
        else None,
        Tile("Energy", _energy(energy), "a year, with any cooling"),
        Tile(
            "Power, cooling and space",
            report.money(sum(plan.costs.get(line, 0.0) for line in _SITE_LINES)),
            f"over {formats.months(report.result.horizon_months)}",
            "cost.html#arithmetic",
        ),
    )


def _energy(mwh: float) -> str:
    return f"{formats.number(mwh)} MWh" if mwh >= 1 else f"{formats.number(mwh * _KWH_PER_MWH)} kWh"


def _cooling(footprint: Footprint) -> str | None:
    return "liquid, to be fitted" if footprint.retrofit else footprint.cooling


def load(report: Report) -> Html:
    figure = site_load(report)
    housed = [(plan, *fleet) for plan in _owning(report) for fleet in _housed(plan)]
    rows = (
        Row(_fleet_cells(report, plan, placement, footprint), highlight=plan is report.result.advised)
        for plan, placement, footprint in housed
    )
    header = ["Plan and fleet", "Site", "IT load", "Racks", "Cooling", "Energy a year"]
    workings = dict.fromkeys(_workings(placement, footprint) for _, placement, footprint in housed)
    return blocks.join(
        figure.html() if figure else None,
        blocks.table("What each owned fleet needs, at its largest", header, rows, numeric=[2, 3, 5]),
        blocks.folded("How the load is worked out", *workings, anchor="workings"),
    )


def _fleet(placement: Placement, footprint: Footprint) -> str:
    """In nodes, since a pool's chips may include some in a cloud, and some that stay switched off."""
    nodes = formats.count(footprint.nodes, "device" if placement.site == "edge" else "node")
    workloads = formats.listing(map(formats.quoted, (placement.workload, *placement.shared_with)))
    return f"{nodes} of {placement.accelerator_name} for {workloads}"


def _fleet_cells(report: Report, plan: Plan, placement: Placement, footprint: Footprint) -> list[str | None]:
    each = f"up to {formats.kilowatts(footprint.rack_kw)}" if footprint.rack_kw else None
    cooling = _cooling(footprint)
    return [
        blocks.detail(plan.label, blocks.join(_fleet(placement, footprint), standing(report, plan), separator=" · ")),
        formats.capitalised(formats.SITES[footprint.site or placement.site]),
        formats.kilowatts(footprint.it_load_kw),
        blocks.detail(formats.whole(footprint.racks), each) if footprint.racks else None,
        cooling and formats.capitalised(cooling),
        _energy(footprint.energy_mwh_per_year),
    ]


def _workings(placement: Placement, footprint: Footprint) -> Html:
    unit = "device" if placement.site == "edge" else "node"
    return blocks.formula(
        f"IT load of {_fleet(placement, footprint)}",
        f"{unit}s × the most that a whole {unit} draws",
        f"{formats.whole(footprint.nodes)} × {formats.kilowatts(footprint.node_kw)}",
        formats.kilowatts(footprint.it_load_kw),
    )


def running_costs(report: Report) -> Html:
    plans = _owning(report)
    lines = [line for line in lines_of(plans) if line in _SITE_LINES]
    rows = (plan_row(report, plan, *(report.money(plan.costs.get(line, 0)) for line in lines)) for plan in plans)
    header = ["Plan", *(formats.COST_LINES[line] for line in lines)]
    caption = f"Over {formats.months(report.result.horizon_months)}, undiscounted"
    return blocks.table(caption, header, rows, numeric=range(1, len(header))) if lines else blocks.NOTHING


def ruled_out(report: Report) -> Html:
    workloads: dict[tuple[str, str, str], list[str]] = {}
    for refusal in _refusals(report):
        reason = (refusal.accelerator_name, refusal.gate, refusal.reason)
        workloads.setdefault(reason, []).append(formats.quoted(refusal.workload))
    rows = (
        [
            blocks.detail(name, f"for {formats.listing(dict.fromkeys(names))}"),
            formats.GATES[gate],
            formats.sentence(reason),
        ]
        for (name, gate, reason), names in workloads.items()
    )
    remedies = (
        formats.sentence(remedy.change)
        for remedy in report.result.recommendation.remedies
        if remedy.gate in SITE_GATES and remedy.change
    )
    return blocks.join(
        blocks.table("Hardware that cannot be installed", ["Accelerator", "Limit", "Why"], rows),
        blocks.paragraph(*remedies),
    )


def site(report: Report) -> Html:
    profile = report.inputs.profile
    facility = profile.facility
    price = ("Electricity", f"{_spread(facility.power_price_per_kwh, report.money)} a kWh")
    if all(workload.kind == "edge" for workload in profile.workloads):
        return blocks.definitions([price])
    places = {"own": "Your own room", "colocation": "Colocation", "either": "Your own room or colocation"}
    liquid = "Not fitted" + ("; it may be added, at a cost" if facility.liquid_retrofit else "")
    on_premises = profile.consider.data_must_stay_on_premises
    room = [
        ("Your room’s power", _limit(facility.power_limit_kw, "of IT load, before cooling")),
        ("Your room’s racks", _limit(facility.rack_limit_kw, "each")),
        ("Liquid cooling", "Fitted" if facility.liquid_cooling else liquid),
    ]
    return blocks.definitions(
        [
            (
                "Hardware may go in",
                "Your own room: the data must stay there" if on_premises else places[facility.site],
            ),
            *(room if on_premises or facility.site != "colocation" else []),
            ("PUE", f"{_spread(facility.pue, formats.number)}: the site’s whole draw over its IT load"),
            price,
        ]
    )


def _limit(kw: float | None, of_what: str) -> str:
    return "No limit was given, so none was checked" if kw is None else f"Up to {formats.kilowatts(kw)} {of_what}"


def _spread(stated: Range, write: Callable[[float], str]) -> str:
    return formats.between(write(stated.low), write(stated.high))
