"""What each plan pays, and for what: as items, and month by month."""

from collections.abc import Iterator, Sequence
from datetime import date
from itertools import count

import pandas as pd

from silicon_playbook import formulas
from silicon_playbook.result.confidence import DISCOUNT_RATE, PRICE_CHANGE
from silicon_playbook.result.costs import CostItem, Factor, UnitCost, is_forgone
from silicon_playbook.result.plans import Plan
from silicon_playbook.result.tables.frames import Topic, columns_of, frame

TRACE_DIGITS = 6
"""Credits that pay a whole bill leave a trace of rounding, which is nothing to this many decimals."""


class BillTables(Topic):
    @property
    def cost_lines(self) -> pd.DataFrame:
        """The `amount` of each `line` of each plan's bill over the horizon, undiscounted."""
        rows = (
            {"plan": plan.id, "line": line, "amount": amount}
            for plan in self._plans
            for line, amount in plan.costs.items()
        )
        return frame(rows, {"plan": str, "line": str, "amount": float})

    @property
    def cost_items(self) -> pd.DataFrame:
        """Each item of each bill: a `quantity` that is paid for `months` months, from `first_month`.

        Its price is the product of its `cost_factors`. That is indexed to each month paid if it `follows_prices`, or
        else to `price_month`, if it has one.
        """
        return cost_items(self._plans)

    @property
    def cost_factors(self) -> pd.DataFrame:
        """The inputs that multiply each `item`'s quantity. Money is in the result's currency."""
        return cost_factors(self._plans)

    @property
    def cost_shares(self) -> pd.DataFrame:
        """The `share` of each `pool`'s items that each `workload` carries, by the chip-hours that it occupies."""
        rows = (
            {"plan": plan.id, "pool": pool, "workload": workload, "share": share}
            for plan in self._plans
            for pool, shares in enumerate(plan.cost_shares)
            for workload, share in shares.items()
        )
        return frame(rows, {"plan": str, "pool": int, "workload": str, "share": float})

    @property
    def payments(self) -> pd.DataFrame:
        """Each item in each `month` that it is paid: `amount` is `quantity` × `price` × `price_index`."""
        return payments(self._plans, self._rate(PRICE_CHANGE))

    @property
    def cash_flows(self) -> pd.DataFrame:
        """`plan`, `month`, `line` and `amount`, undiscounted. A plan's amounts add up to its TCO.

        Month 0 is the start, and the month after the horizon's last holds what is settled at the end.
        """
        return self.payments.groupby(["plan", "month", "line"], sort=False, as_index=False)[["amount"]].sum()

    @property
    def monthly_totals(self) -> pd.DataFrame:
        """The `total` of each plan's cash flows in every month, with or without a payment."""
        days = self._first_days()
        rows = (
            {"plan": plan.id, "month": month, "date": days[month], "total": total}
            for plan in self._plans
            for month, total in enumerate(plan.monthly_cash)
        )
        return frame(rows, {"plan": str, "month": int, "date": date, "total": float})

    @property
    def rates(self) -> pd.Series:
        """The yearly `discount_rate` and `price_change_per_year`, in the central case."""
        return pd.Series({key.partition(".")[2]: self._rate(key) for key in (DISCOUNT_RATE, PRICE_CHANGE)})

    @property
    def unit_costs(self) -> pd.DataFrame:
        """What a run, a token or an hour costs: the workload's `tco` in a plan, over the `quantity` of them."""
        rows = (
            vars(cost) | {"plan": plan.id, "workload": placed.workload, "tco": placed.tco}
            for plan in self._plans
            for placed in plan.placements
            for cost in placed.unit_costs
        )
        return frame(rows, {"plan": str, "workload": str, "tco": float, **columns_of(UnitCost)})

    def _rate(self, key: str) -> float:
        """With no plan, nothing is paid and no rate is recorded."""
        return self._result.variable(key).value if self._plans else 0.0


def _numbered(plans: Sequence[Plan]) -> Iterator[tuple[int, Plan, CostItem]]:
    numbers = count()
    return ((next(numbers), plan, item) for plan in plans for item in plan.items)


def cost_items(plans: Sequence[Plan]) -> pd.DataFrame:
    rows = (
        vars(item)
        | {
            "plan": plan.id,
            "item": number,
            "forgone": is_forgone(item.what),
            "follows_prices": item.price_month == "current",
            "price_month": None if item.price_month == "current" else item.price_month,
        }
        for number, plan, item in _numbered(plans)
    )
    return frame(
        rows,
        {
            "plan": str,
            "item": int,
            **columns_of(CostItem),
            "forgone": bool,
            "follows_prices": bool,
            "price_month": int | None,
        },
    )


def cost_factors(plans: Sequence[Plan]) -> pd.DataFrame:
    rows = (
        vars(factor) | {"plan": plan.id, "item": number}
        for number, plan, item in _numbered(plans)
        for factor in item.factors
    )
    return frame(rows, {"plan": str, "item": int, **columns_of(Factor)})


def payments(plans: Sequence[Plan], price_change_per_year: float) -> pd.DataFrame:
    items = cost_items(plans).drop(columns="total")
    items["price"] = items["item"].map(cost_factors(plans).groupby("item")["value"].prod()).fillna(1.0)
    paid = items.loc[items.index.repeat(items["months"])].reset_index(drop=True)
    paid["month"] = paid["first_month"] + paid.groupby("item").cumcount()
    priced_in = paid["month"].where(paid["follows_prices"], paid["price_month"].fillna(0))
    paid["price_index"] = formulas.price_index(price_change_per_year, priced_in.to_numpy(float))
    paid["amount"] = paid["quantity"] * paid["price"] * paid["price_index"]
    return paid


def by_month(cash: pd.DataFrame, plans: list[str], horizon_months: int) -> pd.DataFrame:
    """A row for every month and a column for each plan."""
    monthly = cash.pivot_table("amount", "month", "plan", aggfunc="sum")
    return monthly.reindex(index=range(horizon_months + 1), columns=plans).fillna(0.0)


def not_cash(cash: pd.DataFrame) -> pd.Series:
    """By plan, what the chips that it keeps could be sold for, after tax: a cost, but paid to no one."""
    return cash[cash["forgone"]].groupby("plan")["amount"].sum()
