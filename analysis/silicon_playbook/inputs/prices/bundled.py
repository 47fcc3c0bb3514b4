"""The prices that ship with the package."""

from functools import cache

from silicon_playbook.inputs.accelerators import load_accelerators
from silicon_playbook.inputs.prices.formats import read_price_file
from silicon_playbook.inputs.prices.reading import Context, PricesRead
from silicon_playbook.resources import PARAMS_DIR


@cache
def bundled_reading() -> PricesRead:
    context = Context(load_accelerators())
    machines, tokens = (
        read_price_file(PARAMS_DIR / "catalogue" / name, context) for name in ("prices.csv", "token-prices.csv")
    )
    listed = tuple(price.model_copy(update={"listed": True}) for price in machines.prices)
    return machines.model_copy(update={"prices": listed, "token_prices": tokens.token_prices})
