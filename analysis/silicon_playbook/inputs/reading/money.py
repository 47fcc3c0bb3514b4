"""A currency and its rate, for the profile or for one quote, and prices that could be read two ways."""

from silicon_playbook.inputs.quantities import parse_ends
from silicon_playbook.inputs.reading.context import Section
from silicon_playbook.inputs.reading.numbers import two_readings


def settle_rate(section: Section) -> None:
    """Leaves a `usd_per_unit` in any case, so that the amounts can still be checked."""
    currency = section.values.get("currency", "USD")
    rate = section.values.setdefault("usd_per_unit", 1.0)
    if currency != "USD":
        section.lacks("usd_per_unit", f"the currency {currency} needs a rate: the US dollars in one {currency}")
    elif rate != 1 and ("currency" in section.values or not section.given("currency")):
        section.refuse("usd_per_unit", "must be 1 where the currency is USD; set currency, or remove this")


def refuse_ambiguous_price(section: Section) -> None:
    """For a section whose `price` and `per` were read."""
    text = str(section.child("price").value)
    for end in parse_ends(text):
        # Few hours cost thousands, and only hours cost a few dollars: the usual reading is then in doubt.
        is_decimal = end.other_reading is not None and end.other_reading > end.value
        if end.other_reading and not end.power_of_ten and is_decimal != section.values["per"].endswith("hour"):
            section.refuse("price", two_readings(end, text))
