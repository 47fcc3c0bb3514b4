"""Checks the user's prices against the bundled ones, and warns of those that are possible but unlikely."""

from collections import defaultdict
from collections.abc import Hashable, Mapping, Sequence
from functools import cache
from pathlib import Path

from silicon_playbook.errors import InputError, Problem
from silicon_playbook.inputs.accelerator import Accelerator, load_accelerators
from silicon_playbook.inputs.prices.formats import extract, read_price_file
from silicon_playbook.inputs.prices.price import UNSTATED_AMOUNT, Price, TokenPrice, amount, first_few, price_rules
from silicon_playbook.inputs.prices.reading import PriceContext, PricesRead
from silicon_playbook.inputs.tables import cell_text
from silicon_playbook.resources import PARAMS_DIR


def unlikely_price_warnings(
    prices: Sequence[Price], accelerators: Mapping[str, Accelerator], token_prices: Sequence[TokenPrice] = ()
) -> list[str]:
    """Warnings of the prices that are possible, but far from the bundled ones."""
    current = [price for price in prices if not (price.listed and price.available_from)]
    on_demand = {_place(price): price for price in current if price.procurement == "on-demand"}
    usable = [price for price in prices if price.accelerator in accelerators]
    kinds = {
        "are far from the usual": [_out_of_band(price, accelerators[price.accelerator]) for price in usable],
        "are far from the bundled price of their instance": [_far_from_bundled(price) for price in usable],
        "are above their on-demand price": [
            _above_on_demand(price, on_demand) for price in current if price.accelerator in accelerators
        ],
        "leave out the host machine": [_without_host(price) for price in usable],
        "are far from the usual for a million tokens": [_token_doubt(price) for price in token_prices],
    }
    return [text for others, found in kinds.items() for text in first_few(list(filter(None, found)), others)]


def dearest_to_buy(accelerator: Accelerator) -> float | None:
    """The highest bundled price of one chip or of its kin, in US dollars."""
    band = _band(accelerator, bought=True)
    return band[1] if band else None


def _place(price: Price) -> tuple[str, ...]:
    return price.accelerator, price.provider, price.instance, price.region


@cache
def _bands() -> dict[tuple[str, bool], tuple[float, float]]:
    """The cheapest and dearest bundled price of each accelerator, bought and rented."""
    seen: dict[tuple[str, bool], list[float]] = defaultdict(list)
    for price in bundled_reading().prices:
        seen[price.accelerator, price.procurement == "purchase"] += price.usd.low, price.usd.high
    return {key: (min(values), max(values)) for key, values in seen.items()}


def _band(accelerator: Accelerator, *, bought: bool) -> tuple[float, float] | None:
    return _bands().get((accelerator.id, bought)) or _bands().get((accelerator.kin or "", bought))


def _out_of_band(price: Price, accelerator: Accelerator) -> str | None:
    bought, rules = price.procurement == "purchase", price_rules()
    band = _band(accelerator, bought=bought)
    if band is None:
        return None
    usual = f"${band[0]:,.0f} to ${band[1]:,.0f}" if bought else f"${band[0]:,.2f} to ${band[1]:,.2f}"
    stated = f"{price.label} at {amount(price)} is unlikely: bundled prices for it or its kin run from {usual}"
    if price.net_usd.median > band[1] * rules.dear_factor:
        chips = max(price.chips, accelerator.chips_per_node)
        return stated + (f". Is it the price of {chips} chips, a whole node?" if chips > 1 else "")
    if price.net_usd.median < band[0] / rules.cheap_factor:
        return stated + (". Is it the price of one chip?" if price.chips > 1 else "")
    return None


@cache
def _bundled_instances() -> dict[Hashable, Price]:
    steady = (price for price in bundled_reading().prices if price.procurement != "spot")
    return {(_place(price), price.term): price for price in steady if price.instance and price.region}


def _far_from_bundled(price: Price) -> str | None:
    bundled = _bundled_instances().get((_place(price), price.term))
    ratio = price.net_usd.median / bundled.usd.median if bundled else 1
    if bundled and max(ratio, 1 / ratio) > price_rules().same_instance_factor:
        return f"{price.label} at {amount(price)} may be wrong: the bundled price is {amount(bundled)}"
    return None


def _above_on_demand(price: Price, on_demand: Mapping[tuple[str, ...], Price]) -> str | None:
    full = on_demand.get(_place(price))
    if full and price.procurement not in ("purchase", "hosted") and price.net_usd.median > full.net_usd.median * 1.001:
        return f"{price.label} at {amount(price)} is above its on-demand price, {amount(full)}"
    return None


def _without_host(price: Price) -> str | None:
    if price.includes_host or price.procurement == "purchase":
        return None
    return f"{price.label} is for the GPU only: it leaves out the host machine, so no plan uses it"


def _token_doubt(price: TokenPrice) -> str | None:
    rules = price_rules()
    if rules.least_usd_per_mtok <= price.output_usd_per_mtok <= rules.most_usd_per_mtok:
        return None
    stated = UNSTATED_AMOUNT if price.confidential else f"${price.output_usd_per_mtok:g} a million output tokens"
    return f"{price.label} at {stated} is unlikely; check the unit"


@cache
def bundled_reading() -> PricesRead:
    context = PriceContext(load_accelerators())
    machines, tokens = (
        read_price_file(PARAMS_DIR / "catalogue" / name, context) for name in ("prices.csv", "token-prices.csv")
    )
    listed = tuple(price.model_copy(update={"listed": True}) for price in machines.prices)
    return machines.model_copy(update={"prices": listed, "token_prices": tokens.token_prices})


def read_checked(paths: Sequence[Path], context: PriceContext) -> list[PricesRead]:
    """One reading a file, or one `InputError` with the problems of all."""
    readings: list[PricesRead] = []
    problems: list[Problem] = []
    for path in paths:
        try:
            readings.append(_checked(read_price_file(path, context), origin_of(path), context))
        except InputError as error:
            problems += error.problems
    if problems:
        raise InputError(problems)
    return readings


def origin_of(path: Path) -> str:
    return cell_text(path.name.removesuffix(extract.SUFFIX))


def _checked(reading: PricesRead, origin: str, context: PriceContext) -> PricesRead:
    warnings = [*reading.warnings, *unlikely_price_warnings(reading.prices, context.accelerators, reading.token_prices)]
    if strangers := sorted({price.accelerator for price in reading.prices} - set(context.accelerators)):
        warnings.append(f"prices for {', '.join(strangers)} are not used: the catalogue has no such accelerator")
    if not reading.rows:
        warnings.append("it holds no usable price")
    return reading.stamped(origin=origin).model_copy(update={"warnings": tuple(dict.fromkeys(warnings))})
