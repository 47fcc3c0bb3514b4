"""How prices are put in warnings and lists."""

from collections.abc import Sequence

from silicon_playbook.inputs.prices.price import Price

MAX_OF_A_KIND = 3
UNSTATED_AMOUNT = "a confidential price"


def amount(price: Price, *, in_full: bool = False) -> str:
    """A warning may end in a log, so it does not give a confidential price. `in_full` is before any discount."""
    if price.confidential and not in_full:
        return UNSTATED_AMOUNT
    digits, unit = (0, "chip") if price.procurement == "purchase" else (2, "chip-hour")
    if not in_full:
        return f"${price.net_usd.median:,.{digits}f} a {unit}" + (" after its discount" if price.discount else "")
    ends = (price.usd.median,) if price.usd.certain else (price.usd.low, price.usd.high)
    return " to ".join(f"${usd:,.{digits}f}" for usd in ends) + f" a {unit}"


def conditions(price: Price) -> str:
    """The contract terms other than its length: `8% off, 20% prepaid`. Empty if it has none."""
    steps = " then ".join(f"{step.chips:,} chips from {step.starts}" for step in price.ramp)
    parts = (
        f"{price.discount * 100:g}% off" if price.discount else "",
        f"{price.prepayment * 100:g}% prepaid" if price.prepayment else "",
        f"${price.credits_usd:,.0f} of credits" if price.credits_usd else "",
        f"at least {price.min_chips:,} chips" if price.min_chips else "",
        f"available from {price.available_from}" if price.available_from else "",
        steps,
    )
    return ", ".join(filter(None, parts))


def first_few(warnings: Sequence[str], others: str) -> list[str]:
    """A file of thousands of rows must not give thousands of warnings. `others` says what the rest are."""
    distinct = list(dict.fromkeys(warnings))
    if len(distinct) <= MAX_OF_A_KIND + 1:
        return distinct
    return [*distinct[:MAX_OF_A_KIND], f"{len(distinct) - MAX_OF_A_KIND:,} more prices {others}"]
