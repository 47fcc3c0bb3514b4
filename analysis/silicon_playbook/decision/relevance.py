"""Which prices a proposal weighs: those that pass the gates which need no sizing."""

from collections.abc import Iterable
from functools import cache

from silicon_playbook.decision import gates
from silicon_playbook.economics.scenario import Scenario
from silicon_playbook.inputs.prices.price import Price, Row, TokenPrice
from silicon_playbook.inputs.resolved import Inputs


def weighed(rows: Iterable[Row], inputs: Inputs) -> list[Row]:
    """A confidential price that this leaves out never reaches the analysis: each new use of prices belongs here."""
    scenario, accelerators = Scenario(inputs), inputs.catalogue.accelerators
    workloads, owned = inputs.profile.workloads, {held.accelerator for held in inputs.profile.owned}

    @cache
    def is_sized(name: str) -> bool:
        return name in accelerators and not all(
            gates.accelerator_rejection(accelerators[name], workload, scenario) for workload in workloads
        )

    def is_weighed(price: Price) -> bool:
        sets_support = price.accelerator in owned and price.procurement == "purchase"
        return is_sized(price.accelerator) and (sets_support or not gates.price_rejection(price, scenario))

    def could_serve(listing: TokenPrice) -> bool:
        return any(gates.is_open_to(listing, workload, scenario) for workload in workloads)

    return [row for row in rows if (is_weighed(row) if isinstance(row, Price) else could_serve(row))]
