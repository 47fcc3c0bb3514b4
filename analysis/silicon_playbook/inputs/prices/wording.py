"""How warnings about prices are put."""

from collections.abc import Sequence

from silicon_playbook.inputs.prices.price import Price

MAX_OF_A_KIND = 3
UNSTATED_AMOUNT = "a confidential price"


def amount(price: Price, *, in_full: bool = False) -> str:
    """A warning may end in a log, so it does not give a confidential price."""
    if price.confidential and not in_full:
        return UNSTATED_AMOUNT
    digits, unit = (0, "chip") if price.procurement == "purchase" else (2, "chip-hour")
    ends = (price.usd.low, price.usd.high) if in_full and not price.usd.certain else (price.usd.median,)
    return " to ".join(f"${usd:,.{digits}f}" for usd in ends) + f" a {unit}"


def first_few(warnings: Sequence[str], others: str) -> list[str]:
    """A file of thousands of rows must not give thousands of warnings. `others` says what the rest are."""
    distinct = list(dict.fromkeys(warnings))
    if len(distinct) <= MAX_OF_A_KIND + 1:
        return distinct
    return [*distinct[:MAX_OF_A_KIND], f"{len(distinct) - MAX_OF_A_KIND:,} more prices {others}"]
