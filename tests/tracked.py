"""Approved plans with round forecasts, and synthetic files to track against them, without running a chapter."""

import tempfile
from dataclasses import replace
from datetime import date
from functools import cache
from pathlib import Path

from cases import FLAT_PRICES, NO_OVERHEADS, quote, quoted, serving, training
from silicon_playbook.inputs.actuals.files import laid_over, read_actuals
from silicon_playbook.inputs.prices.providers import load_instances
from silicon_playbook.study import analyze_inputs
from silicon_playbook.tracking.compare import compare
from silicon_playbook.tracking.forecast import Forecast

FLAT = {"growth_per_year": 0}
_LONG_RUN = {key: value for key, value in training().items() if key != "runs_per_year"} | {
    "tokens": "2T",
    "deadline_days": 90,
    "run_dates": ["2027-06-01"],
}
_CHAT = serving(model="llama-3.3-70b", average_requests_per_second=60, input_tokens=1500, output_tokens=300, **FLAT) | {
    "peak_to_average": 1.3,
    "precisions": ["fp8"],
    "disaggregation": False,
}
_TOPPED_UP = [
    quote("h200", "reserved-1y", 24, provider="aws", per="instance-hour", chips=8, prepayment="50%"),
    quote("h200", "on-demand", 48, provider="aws", per="instance-hour", chips=8),
]
_PLANS = {
    "hourly": (serving(**FLAT), quote("h100-sxm", "on-demand", 2, provider="aws"), NO_OVERHEADS),
    "overheads": (serving(**FLAT), quote("h100-sxm", "on-demand", 2, provider="aws"), {}),
    "contract": (serving(**FLAT), quote("h100-sxm", "reserved-3y", 2, provider="aws"), NO_OVERHEADS),
    "prepaid": (serving(**FLAT), quote("h100-sxm", "reserved-3y", 2, provider="aws", prepayment="50%"), NO_OVERHEADS),
    "bought": (serving(**FLAT), quote("h100-sxm", "purchase", 30_000), NO_OVERHEADS),
    "credited": (serving(**FLAT), quote("h100-sxm", "reserved-3y", 2, provider="aws", credits=30_000), NO_OVERHEADS),
    "both": (
        serving(**FLAT),
        quote("h100-sxm", "reserved-3y", 2, provider="aws", credits=18_000, prepayment="25%"),
        NO_OVERHEADS,
    ),
    "hourly credits": (
        serving(**FLAT),
        quote("h100-sxm", "on-demand", 2, provider="aws", credits=30_000),
        NO_OVERHEADS,
    ),
    "topped up": (_CHAT, _TOPPED_UP, {}),
    "run beside serving": ([serving(**FLAT), _LONG_RUN], quote("h100-sxm", "on-demand", 2), NO_OVERHEADS),
    "long run": (_LONG_RUN, quote("h100-sxm", "on-demand", 2), NO_OVERHEADS),
    "runs": (training(), quote("h100-sxm", "on-demand", 2, provider="aws"), NO_OVERHEADS),
}
BILL_COLUMNS = (
    "BilledCost,EffectiveCost,BillingCurrency,ChargeCategory,ChargeClass,ChargeDescription,BillingPeriodStart,"
    "ChargePeriodStart,ChargePeriodEnd,PricingQuantity,PricingUnit,ProviderName,CommitmentDiscountId,"
    "CommitmentDiscountStatus,SubAccountId"
)


@cache
def forecast(plan, start="2027-01-01", **finance):
    *given, assumptions = _PLANS[plan]
    work, offers = (one if isinstance(one, list) else [one] for one in given)
    proposal = {"title": "A case", "start": start}
    inputs = quoted(*work, quotes=offers, assumptions=assumptions, finance=FLAT_PRICES | finance, proposal=proposal)
    result = analyze_inputs(inputs)
    return Forecast(inputs, result, result.advised)


def charge(cost, hours, first="2027-01-01", end="2027-02-01", **cells):
    """One line of a FOCUS bill: by default, for a machine with eight H100s."""
    usual = {
        "BilledCost": cost,
        "EffectiveCost": cost,
        "BillingCurrency": "USD",
        "ChargeCategory": "Usage",
        "ChargeDescription": "On Demand Linux p5.48xlarge Instance Hour",
        "BillingPeriodStart": first[:8] + "01",
        "ChargePeriodStart": first,
        "ChargePeriodEnd": end,
        "PricingQuantity": hours,
        "PricingUnit": "Hours",
        "ProviderName": "AWS",
        "SubAccountId": "account-7741",
    }
    return ",".join(str((usual | cells).get(column, "")) for column in BILL_COLUMNS.split(","))


def bill(*charges):
    return "\n".join((BILL_COLUMNS, *charges)) + "\n"


def sheet(header, *rows):
    """Each row without its month, which counts on from January 2027."""
    cells = (",".join(map(str, row if isinstance(row, tuple) else (row,))) for row in rows)
    return "\n".join(
        (f"month,{header}", *(f"{2027 + at // 12}-{at % 12 + 1:02},{row}" for at, row in enumerate(cells)))
    )


def read(text, against):
    with tempfile.TemporaryDirectory() as folder:
        (path := Path(folder, "actuals.csv")).write_text(text, encoding="utf-8")
        return read_actuals(path, replace(against.baseline, instances=load_instances(None)))


def kept(against, *texts, before=()):
    """The entries and the notes of one command with these files."""
    return laid_over(before, [(Path(f"{at}.csv"), read(text, against)) for at, text in enumerate(texts)])


def tracked(against, *texts):
    return compare(kept(against, *texts)[0], against, 1, date(2026, 12, 20))
