"""What the market section of Evidence works from."""

import pandas as pd

from silicon_playbook.inputs.prices.market import SellerListing
from silicon_playbook.present.market import public_market
from silicon_playbook.report import Report
from silicon_playbook.result.tables.frames import frame


class MarketTables:
    _report: Report

    @property
    def listings(self) -> pd.DataFrame:
        """Each seller's lowest public price for an accelerator on a `term`, in `usd`, beside its class's `median_usd`.

        `weighed` marks the accelerators for which an option was costed.
        """
        report = self._report
        weighed = {option.accelerator for option in report.result.options}
        weighed |= {placement.accelerator for plan in report.plans_in_view for placement in plan.placements}
        rows = (one._asdict() | {"weighed": one.accelerator in weighed} for one in public_market(report.inputs))
        return frame(rows, {**SellerListing.__annotations__, "weighed": bool})
