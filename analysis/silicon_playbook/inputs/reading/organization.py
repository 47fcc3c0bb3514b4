"""Reads the sections about the organization and its preferences, whose defaults depend on one another."""

from collections.abc import Collection, Sequence
from dataclasses import replace

from silicon_playbook.inputs.catalogue import Assumption
from silicon_playbook.inputs.forms import DURATION_MONTHS, MOST_MONEY, Number, plain_text
from silicon_playbook.inputs.names import unknown
from silicon_playbook.inputs.profile import Consider, Facility, Finance, Team, Weights
from silicon_playbook.inputs.ranges import Range
from silicon_playbook.inputs.reading.keys import RUN_KINDS, rules_for
from silicon_playbook.inputs.reading.nodes import Node
from silicon_playbook.inputs.reading.sections import ProfileContext, Section

_CURRENCY_KEYS = ("currency", "usd_per_unit")
_ROOM_KEYS = ("power_limit_kw", "rack_limit_kw", "liquid_cooling", "liquid_retrofit")

INPUT_PREFIXES = {
    "price:": Number(1e-9, MOST_MONEY, style="money"),
    "speed:": Number(1e-9, 1e13, style="ratio"),
    "porting:": DURATION_MONTHS,
}
_UNLIKELY_FACTOR = 20


def read_finance(node: Node, context: ProfileContext) -> Section:
    """Sets the context's currency too, so it comes before any other amount is read."""
    section = Section(node, context, Finance)
    others = section.keys.keys() - _CURRENCY_KEYS
    settle_rate(section.read(but=others))
    context.currency = section.values.get("currency", "USD")
    context.usd_per_unit = section.values["usd_per_unit"]
    return section.read(others)


def settle_rate(section: Section) -> None:
    """Checks `usd_per_unit` against `currency`, and leaves one in any case, so that amounts can still be checked."""
    currency = section.values.get("currency", "USD")
    rate = section.values.setdefault("usd_per_unit", 1.0)
    if currency != "USD":
        section.lacks("usd_per_unit", f"the currency {currency} needs a rate: the US dollars in one {currency}")
    elif rate != 1 and ("currency" in section.values or not section.given("currency")):
        section.refuse("usd_per_unit", "must be 1 where the currency is USD; set currency, or remove this")


def read_team(node: Node, in_hand: Sequence[Section], context: ProfileContext) -> Section:
    section = Section(node, context, Team).read()
    chips = [section.values.get("incumbent"), *(item.values.get("accelerator") for item in in_hand)]
    in_use = [context.catalogue.accelerators[chip].platform for chip in chips if chip]
    if not section.given("platforms"):
        rule = rules_for("team", "platforms")[0]
        section.values["platforms"] = tuple(dict.fromkeys((rule.value, *in_use)))
        section.note_default("platforms", ", ".join(section.values["platforms"]), rule.basis)
    for platform in sorted(set(in_use) - set(section.values.get("platforms", in_use))):
        section.warn("platforms", f"leaves out {platform}, the platform of hardware that you run, own or have reserved")
    return section.complete()


def read_consider(node: Node, has_prices: bool, context: ProfileContext) -> Section:
    section = Section(node, context, Consider).read()
    if section.values.get("quotes_only") and not has_prices:
        section.warn("quotes_only", "the profile has no quotes, so nothing has a price")
    return section


def read_facility(node: Node, consider: Section, context: ProfileContext) -> Section:
    section = Section(node, context, Facility).read()
    if section.values.get("site") == "colocation":
        if consider.values.get("data_must_stay_on_premises"):
            section.refuse("site", "cannot be colocation where data_must_stay_on_premises; write own")
        for name in filter(section.given, _ROOM_KEYS[:2]):
            section.warn(name, "limits only a room of your own, and the site is colocation")
    return section


def read_weights(node: Node, context: ProfileContext) -> Section:
    section = Section(node, context, Weights).read()
    total = sum(section.values.values())
    missing = [name for name in section.keys if not section.given(name)]
    # Beside `cost: 40%`, a weight of 1 for the others would turn the intent on its head.
    if total > 0 and all(weight < 1 for weight in section.values.values()):
        for name in missing:
            share = section.values[name] = max(0.0, round((1 - total) / len(missing), 12))
            section.note_default(name, f"{share * 100:.3g}%", "An equal share of what the others leave")
    section.complete()
    if len(section.values) == len(section.keys) and not any(section.values.values()):
        context.refuse(node, "every weight is zero; make at least one positive")
    return section


def facts_of(
    finance: Section, facility: Section, consider: Section, kinds: Collection[str], *, owns: bool, has_commitments: bool
) -> set[str]:
    """The facts that choose the defaults of `finance` and `facility`, and that say which of them matter."""
    on_premises = consider.values.get("data_must_stay_on_premises", False)
    ways = consider.values.get("procurement")
    in_data_centre = any(kind != "edge" for kind in kinds)
    housing = in_data_centre and (owns or ways is None or "purchase" in ways)
    has_room = owns or on_premises or any(map(facility.given, _ROOM_KEYS))
    facts = {
        "training": any(kind in RUN_KINDS for kind in kinds),
        "taxed": finance.values.get("tax_rate", 0) > 0,
        "renting": has_commitments or (in_data_centre and not on_premises and ways != ("purchase",)),
        "housing": housing,
        "powering": housing or "edge" in kinds,
        "has-room": has_room,
        "own-room": housing and facility.values.get("site", "own" if has_room else None) in ("own", "either"),
    }
    return {fact for fact, holds in facts.items() if holds}


def read_assumptions(node: Node, context: ProfileContext) -> dict[str, Range]:
    """The profile's own values for the catalogue's assumptions and the report's inputs. Money stays in US dollars."""
    if isinstance(node.value, str | list):
        context.refuse(node, f"expected a mapping such as {{id: value}}, not {node.shape}")
    in_dollars = replace(context, currency="USD", usd_per_unit=1.0)
    values = {}
    for name in node.entries:
        with context.at(child := node.child(name)):
            form = _form_of_input(plain_text(name), context)
            if child.value is not None:
                values[plain_text(name)] = form.read(child, Range, in_dollars)
    return values


def _form_of_assumption(assumption: Assumption) -> Number:
    value = assumption.value
    form = Number(
        -MOST_MONEY if value.minimum is None else value.minimum,
        MOST_MONEY if value.maximum is None else value.maximum,
    )
    if form.maximum <= 2:
        return replace(form, style="rate" if form.maximum <= 1 else "ratio")
    usual = (value.low / _UNLIKELY_FACTOR, value.high * _UNLIKELY_FACTOR) if value.low > 0 else None
    return replace(form, usual=usual, style="money" if assumption.unit.startswith("USD") else "ratio")


def _form_of_input(name: str, context: ProfileContext) -> Number:
    if name in context.catalogue.assumptions:
        return _form_of_assumption(context.catalogue.assumptions[name])
    for prefix, form in INPUT_PREFIXES.items():
        if name.startswith(prefix):
            return form
    raise ValueError(unknown("assumption", name, context.catalogue.assumptions))
