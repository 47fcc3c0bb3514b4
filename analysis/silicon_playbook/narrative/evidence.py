"""What the Evidence chapter finds, and the fixed texts that explain the report: its rules, terms and designs."""

import tomllib
from collections.abc import Sequence

from silicon_playbook import formats
from silicon_playbook.frozen import Frozen
from silicon_playbook.inputs.prices.market import SellerListing, dollars
from silicon_playbook.resources import PARAMS_DIR
from silicon_playbook.result import Result

UNCONFIRMED = ("estimate", "assumption")


class Design(Frozen):
    name: str
    examples: str
    how: str
    suits: str
    costs: str


class Explanations(Frozen):
    designs: tuple[Design, ...]
    rules: dict[str, str]
    terms: dict[str, str]


def load_explanations() -> Explanations:
    text = (PARAMS_DIR / "catalogue" / "glossary.toml").read_text(encoding="utf-8")
    return Explanations.model_validate(tomllib.loads(text))


def what_the_costs_rest_on(result: Result) -> str:
    """Returns the sentence that opens the chapter."""
    if not result.variables:
        return "No plan was costed, so this page holds the defaults and figures that ruled the options out."
    unconfirmed = sum(variable.basis in UNCONFIRMED for variable in result.variables)
    return (
        f"The costs rest on {formats.count(len(result.variables), 'input')}, of which "
        f"{formats.count(unconfirmed, 'is an estimate or an assumption', 'are estimates or assumptions')}."
    )


def unscored(platforms: Sequence[str]) -> str | None:
    """Returns a warning for the platforms, by name, against which the model has never been tested."""
    if not platforms:
        return None
    return f"No published run could be scored for {formats.listing(platforms, 'or')}, so the error there is unknown."


def only_listing(listing: SellerListing, offer: str) -> str:
    """Returns a warning that one price has none to be compared with. `offer` is as in "NVIDIA B200 to buy"."""
    return (
        f"The plan’s price for the {offer} rests on one {'estimate' if listing.estimate else 'listing'}, of "
        f"{dollars(listing.usd, listing.procurement)}. No other seller lists one to check it against."
    )
