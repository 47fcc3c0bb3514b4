"""Reads the sections about the proposal and the organization, whose defaults depend on one another."""

from collections.abc import Collection, Sequence

from silicon_playbook.inputs.profile import Consider, Facility, Finance, Proposal, Team, Weights
from silicon_playbook.inputs.reading.context import ProfileContext, Section
from silicon_playbook.inputs.reading.defaults import complete, rules_for
from silicon_playbook.inputs.reading.ids import MAX_ID_LENGTH, id_from, is_safe_id
from silicon_playbook.inputs.reading.keys import RUN_KINDS, keys_of
from silicon_playbook.inputs.reading.money import settle_rate
from silicon_playbook.inputs.reading.nodes import Node
from silicon_playbook.inputs.reading.values import read_keys, read_section

_CURRENCY_KEYS = ("currency", "usd_per_unit")
_ROOM_KEYS = ("power_limit_kw", "rack_limit_kw", "liquid_cooling", "liquid_retrofit")


def read_proposal(node: Node, reading: ProfileContext) -> Section:
    section = read_section(node, "proposal", keys_of(Proposal), reading, leave=("plan",))
    complete(section, keys_of(Proposal))
    values = section.values
    if "id" in values and not is_safe_id(values["id"]):
        section.refuse(
            "id",
            f"names a folder, so it takes up to {MAX_ID_LENGTH} lower-case letters and digits, with hyphens "
            f"between them, and no reserved name; try {id_from(values['id'])!r}",
        )
    elif "id" not in values and "title" in values:
        values["id"] = id_from(values["title"])
        section.note_default("id", values["id"], "Made from the title")
    if not section.given("start"):
        section.note_default("start", "the date of the newest price", "The work can begin at once")
    return section


def read_finance(node: Node, reading: ProfileContext) -> Section:
    """Comes before any other amount is read, since it sets the currency."""
    keys = keys_of(Finance)
    section = read_section(node, "finance", keys, reading, leave=keys.keys() - _CURRENCY_KEYS)
    settle_rate(section)
    reading.currency = section.values.get("currency", "USD")
    reading.usd_per_unit = section.values["usd_per_unit"]
    read_keys(section, {name: key for name, key in keys.items() if name not in _CURRENCY_KEYS})
    return section


def read_team(node: Node, in_hand: Sequence[Section], reading: ProfileContext) -> Section:
    section = read_section(node, "team", keys_of(Team), reading)
    chips = [section.values.get("incumbent"), *(item.values.get("accelerator") for item in in_hand)]
    in_use = [reading.catalogue.accelerators[chip].platform for chip in chips if chip]
    if not section.given("platforms"):
        rule = rules_for("team", "platforms")[0]
        section.values["platforms"] = tuple(dict.fromkeys((rule.value, *in_use)))
        section.note_default("platforms", ", ".join(section.values["platforms"]), rule.basis)
    for platform in sorted(set(in_use) - set(section.values.get("platforms", in_use))):
        section.warn("platforms", f"leaves out {platform}, the platform of hardware that you run, own or have reserved")
    complete(section, keys_of(Team))
    return section


def read_consider(node: Node, has_prices: bool, reading: ProfileContext) -> Section:
    section = read_section(node, "consider", keys_of(Consider), reading)
    if section.values.get("quotes_only") and not has_prices:
        section.warn("quotes_only", "the profile has no quotes, so nothing has a price")
    return section


def read_facility(node: Node, consider: Section, reading: ProfileContext) -> Section:
    section = read_section(node, "facility", keys_of(Facility), reading)
    if section.values.get("site") == "colocation":
        if consider.values.get("data_must_stay_on_premises"):
            section.refuse("site", "cannot be colocation where data_must_stay_on_premises; write own")
        for name in filter(section.given, _ROOM_KEYS[:2]):
            section.warn(name, "limits only a room of your own, and the site is colocation")
    return section


def read_weights(node: Node, reading: ProfileContext) -> Section:
    keys = keys_of(Weights)
    section = read_section(node, "weights", keys, reading)
    total = sum(section.values.values())
    missing = [name for name in keys if not section.given(name)]
    # Beside `cost: 40%`, a weight of 1 for the others would turn the intent on its head.
    if total > 0 and all(weight < 1 for weight in section.values.values()):
        for name in missing:
            share = section.values[name] = max(0.0, round((1 - total) / len(missing), 12))
            section.note_default(name, f"{share * 100:.3g}%", "An equal share of what the others leave")
    complete(section, keys)
    if len(section.values) == len(keys) and not any(section.values.values()):
        reading.refuse(node, "weights", "every weight is zero; make at least one positive")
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
