"""Every item of every bill, as a formula with its numbers put in."""

from collections import defaultdict
from typing import Any

import pandas as pd

from silicon_playbook import formats, formulas
from silicon_playbook.present import blocks, show
from silicon_playbook.present.blocks import Html
from silicon_playbook.present.charts.costs import among
from silicon_playbook.present.shortlist import costed_plans, describe_item
from silicon_playbook.report import Report
from silicon_playbook.result.confidence import DISCOUNT_RATE, PRICE_CHANGE
from silicon_playbook.result.tables.money import TRACE_DIGITS

_DIGITS = 5
_ALIKE = ["plan", "line", "what", "workload", "unit", "price", "follows_prices", "price_month", "is_cost"]


def arithmetic(
    report: Report, cash: pd.DataFrame | None = None, factors: pd.DataFrame | None = None, rate: float | None = None
) -> Html:
    """The tables have the columns of `tables.payments` and `tables.cost_factors`. Those are the defaults."""
    plans, tables = costed_plans(report.result), report.tables
    if not plans:
        return blocks.NOTHING
    cash, rate = tables.payments if cash is None else cash, tables.rates["discount_rate"] if rate is None else rate
    flows = _flows(cash)
    factors = tables.cost_factors if factors is None else factors
    multipliers = defaultdict(list)
    for factor in show.rows(factors[factors["item"].isin(flows["item"])]):
        multipliers[factor.item].append(factor)

    def bill(plan: str, label: str) -> Html:
        own, paid = flows[flows["plan"] == plan], cash[cash["plan"] == plan]
        lines = {line: own[own["line"] == line] for line in formats.COST_LINES if line in set(own["line"])}
        return blocks.folded(
            f"{label}: {_in_full(report, paid['amount'].sum())}",
            *(_line(report, line, of_line, multipliers) for line, of_line in lines.items()),
            _totals(report, [of_line["amount"].sum() for of_line in lines.values()], paid, rate),
            anchor="arithmetic" if plan == plans[0].id else None,
        )

    return blocks.join(
        blocks.paragraph(
            "A quantity that changes from month to month is summed; the workbook gives each month’s.",
            "An underlined input leads to its source. Inputs are rounded here, so last digits can differ.",
            blocks.join("The record’s sums are live in the ", blocks.link("workbook", "model.xlsx"), "."),
        ),
        *(bill(plan.id, plan.label) for plan in among(plans, cash)),
    )


def _flows(cash: pd.DataFrame) -> pd.DataFrame:
    """Payments that differ only in their months and quantities, as those of a growing load do, are one flow."""
    paid = cash.assign(is_cost=cash["quantity"] > 0, indexed=cash["quantity"] * cash["price_index"])
    return paid.groupby(_ALIKE, sort=False, dropna=False, as_index=False).agg(
        item=("item", "first"),
        items=("item", "nunique"),
        payments=("month", "size"),
        first=("month", "min"),
        last=("month", "max"),
        quantity=("quantity", "sum"),
        indexed=("indexed", "sum"),
        amount=("amount", "sum"),
    )


def _in_full(report: Report, amount: float) -> str:
    return formats.money_in_full(round(amount, TRACE_DIGITS), report.result.currency)


def _line(report: Report, line: str, flows: pd.DataFrame, multipliers: dict[int, list[Any]]) -> Html:
    tax_rate = formats.percent(report.inputs.profile.finance.tax_rate, 3)
    title = f"{formats.COST_LINES[line]}: {_in_full(report, flows['amount'].sum())}"
    return blocks.join(
        blocks.tag("p", title, css="pb-callout-title"),
        blocks.note(
            f"Each quantity here is already multiplied by the tax rate of {tax_rate}",
            "and, for depreciation, divided among the months.",
        )
        if line == "tax"
        else None,
        *(_flow(report, flow, multipliers[flow.item]) for flow in show.rows(flows) if flow.quantity),
    )


def _flow(report: Report, flow: Any, factors: list[Any]) -> Html:
    """Where the quantity changes from month to month, one formula takes its sum."""
    varies = flow.items > 1
    quantity = flow.quantity if varies else flow.quantity / flow.payments
    rule = [f"{flow.unit}, summed over the months" if varies else flow.unit, *(f.label for f in factors)]
    numbers = [formats.number(quantity, _DIGITS + 2), *(_factor(report, factor) for factor in factors)]
    if flow.follows_prices or flow.price_month is not None:
        average = "weighted average " if varies else "average "
        rule.append(f"{average if flow.follows_prices and flow.last > flow.first else ''}price index")
        numbers.append(blocks.input_link(formats.number(flow.indexed / flow.quantity, _DIGITS), PRICE_CHANGE))
    if flow.payments > 1 and not varies:
        rule.append("months")
        numbers.append(formats.whole(flow.payments))
    when = f"months {flow.first} to {flow.last}" if flow.last > flow.first else f"month {flow.last}"
    numbers_put_in, total = blocks.join(*numbers, separator=" × "), _in_full(report, flow.amount)
    return blocks.formula(f"{describe_item(flow)}, {when}", " × ".join(rule), numbers_put_in, total)


def _factor(report: Report, factor: Any) -> Html:
    variable = report.result.variable(factor.key)
    if variable.style == "money":
        figure = f"{formats.money_in_full(factor.value, report.result.currency)} {variable.unit}"
    else:
        figure = formats.variable_figure(variable, factor.value, _DIGITS)
    return blocks.input_link(figure, factor.key)


def _totals(report: Report, lines: list[float], cash: pd.DataFrame, rate: float) -> Html:
    years = cash.groupby(cash["month"] // 12)
    by_year = [formulas.npv(year["amount"], rate, year["month"]) for _, year in years]
    link = blocks.input_link(formats.percent(rate, _DIGITS), DISCOUNT_RATE)
    rule = blocks.join(
        "each month’s cash ÷ (1 + ", link, ")", blocks.tag("sup", "month ÷ 12"), ", added up year by year"
    )
    return blocks.join(
        blocks.formula("Total cost", "the sum of the lines", _sum(report, lines), _in_full(report, sum(lines))),
        blocks.formula("NPV", rule, _sum(report, by_year), _in_full(report, sum(by_year))),
    )


def _sum(report: Report, amounts: list[float]) -> str:
    terms = (f"{formats.MINUS if a < 0 else '+'} {_in_full(report, abs(a))}" for a in amounts if round(a, TRACE_DIGITS))
    return " ".join(terms).removeprefix("+ ") or _in_full(report, 0)
