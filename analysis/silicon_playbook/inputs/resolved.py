"""All that an analysis needs, frozen: a record's `inputs.json`."""

from datetime import date

from silicon_playbook.frozen import Frozen
from silicon_playbook.inputs.catalogue import Catalogue
from silicon_playbook.inputs.prices.price import PriceBook
from silicon_playbook.inputs.profile import Profile

INPUTS_FORMAT = 1


class Default(Frozen):
    """A key that the profile left out, and what was taken for it."""

    key: str
    value: str
    basis: str


class Inputs(Frozen):
    format: int = INPUTS_FORMAT
    as_of: date
    profile: Profile
    catalogue: Catalogue
    prices: PriceBook
    """In force for this proposal at `as_of`, with its quotes."""
    defaults: tuple[Default, ...] = ()
    warnings: tuple[str, ...] = ()
    """About the profile alone. Those about its quotes and the prices are in `prices.warnings`."""

    @property
    def confidential(self) -> bool:
        """Whether they hold a confidential figure. An analysis may read all that they hold."""
        return any(row.confidential for row in self.prices.rows) or any(d.confidential for d in self.profile.deals)
