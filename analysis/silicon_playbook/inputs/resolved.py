"""All that an analysis needs, frozen: a record's `inputs.json`."""

from datetime import date

from silicon_playbook.frozen import Frozen
from silicon_playbook.inputs.approved import Approved
from silicon_playbook.inputs.catalogue import Catalogue
from silicon_playbook.inputs.prices.price import PriceBook
from silicon_playbook.inputs.profile import Profile

INPUTS_FORMAT = 1


class Default(Frozen):
    """A key that the profile left out, and what was taken for it."""

    key: str
    value: str
    basis: str
    measured: bool = False
    """Whether it came from a file that the profile names."""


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
    approved: Approved | None = None
    """Set in a version that was made after an approval."""

    @property
    def stated_profile(self) -> Profile:
        """The profile as it was written, before any approval moved its start."""
        return self.approved.stated if self.approved else self.profile

    @property
    def budget_spent(self) -> float:
        """What lies between the stated budget and what an approval has left of it."""
        return (self.stated_profile.finance.budget or 0.0) - (self.profile.finance.budget or 0.0)

    @property
    def confidential(self) -> bool:
        """Whether they hold a confidential figure. An analysis may read all that they hold."""
        figures = (*self.prices.rows, *self.profile.deals, *self.stated_profile.deals)
        return any(figure.confidential for figure in figures) or bool(self.approved and self.approved.confidential)
