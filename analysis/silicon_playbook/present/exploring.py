"""The two inputs that the exploring notebook sweeps, and the words for what it finds."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import pandas as pd

from silicon_playbook import formats, study
from silicon_playbook.errors import InputError, Problem
from silicon_playbook.inputs.ranges import Range
from silicon_playbook.inputs.reading.arguments import GivenProfile, kind_of
from silicon_playbook.inputs.reading.nodes import is_list
from silicon_playbook.present.charts.colours import GRID, series_colours
from silicon_playbook.report import Report

NO_PLAN = "No plan fits"

_HORIZON = "finance.horizon_years"
_MULTIPLES = (0.5, 1, 2)
# How much work there is, in the order of choice. A profile refuses those that its workload does not have.
_SIZES = {
    "average_requests_per_second": "requests a second",
    "requests_per_month": "requests a month",
    "devices": "devices",
    "runs_per_year": "runs a year",
    "rollouts": "rollouts a run",
    "tokens": "tokens a run",
    "samples": "samples a run",
}


@dataclass(frozen=True)
class Axis:
    key: str
    title: str
    values: list[Any]
    labels: list[str]
    """One for each value, all different."""


def axes(report: Report, profile: GivenProfile, *given: tuple[object, object]) -> list[Axis]:
    """An axis for each key and its values. Without a key, it is the dearest workload's size, and then the horizon."""
    keys = [key for key, _ in given if key]
    if any(keys.count(key) > 1 for key in keys):
        raise InputError(Problem("is given for both axes; name two different inputs", key=str(keys[0])))
    usual = (axis for axis in _usual_axes(report, profile) if axis.key not in keys)
    chosen = [_given_axis(key, values) if key or _listed(values) else next(usual, None) for key, values in given]
    if None in chosen:
        raise InputError(Problem("this profile has no usual input to vary; name two inputs and their values"))
    return [axis for axis in chosen if axis]


def _listed(values: object) -> list[Any]:
    """Papermill's `-p` gives text: a JSON list, or values with commas between them."""
    if isinstance(values, str) and values.lstrip().startswith("["):
        try:
            return list(json.loads(values))
        except (ValueError, RecursionError):
            raise InputError(Problem(f'{values[:80]!r} is not a JSON list, as in [2, 3] or ["5M", "8M"]')) from None
    if isinstance(values, str):
        return [value.strip() for value in values.split(",") if value.strip()]
    return list(values) if is_list(values) else [] if values is None else [values]  # type: ignore[call-overload]


def _given_axis(key: object, values: object) -> Axis:
    if not key or not isinstance(key, str):
        found = kind_of(key) if key else "an empty one"
        raise InputError(Problem(f"values need the key of their input, as in {_HORIZON}, not {found}"))
    by_label = {"not set" if value is None else str(value): value for value in _listed(values)}
    if not by_label:
        raise InputError(Problem("has no values to try; give a list of them", key=key))
    return Axis(key, key, list(by_label.values()), list(by_label))


def _usual_axes(report: Report, profile: GivenProfile) -> Iterator[Axis]:
    """Each with the profile's own value, and those others that the profile accepts."""

    def accepted(key: str, value: object) -> bool:
        try:
            study.check(profile, settings=[*report.settings, f"{key}={value}"])
        except InputError:
            return False
        return True

    def axis(key: str, title: str, by_label: dict[str, Any]) -> Axis | None:
        kept = {label: value for label, value in by_label.items() if accepted(key, value)}
        return Axis(key, title, list(kept.values()), list(kept)) if len(kept) > 1 else None

    costs = {p.workload: p.tco for plan in report.plans_in_view[:1] for p in plan.placements}
    main = max(report.inputs.profile.workloads, key=lambda workload: costs.get(workload.name, 0))
    sizes = (
        axis(f"workloads.{main.name}.{name}", f"{formats.capitalised(unit)} for {main.name}", _multiples(size))
        for name, unit in _SIZES.items()
        if (size := getattr(main, "tokens" if name == "samples" else name, None))
    )
    yield from [size] if (size := next(filter(None, sizes), None)) else []
    years = report.inputs.profile.finance.horizon_years
    spans = (years - 1, years, years + 2) if years >= 2 else (years, years + 1, years + 3)
    horizon = axis(_HORIZON, "Horizon in years", {formats.number(span): span for span in spans})
    rate = axis("finance.discount_rate", "Discount rate", {rate: rate for rate in ("5%", "10%", "20%")})
    yield from filter(None, (horizon, rate))


def _multiples(size: Range | int) -> dict[str, Any]:
    """A range keeps its spread, so that one of the cases is the profile as it stands."""
    if isinstance(size, int):
        return {formats.compact(count): count for count in (round(size * times) for times in _MULTIPLES)}
    scaled = (size.scaled(times) for times in _MULTIPLES)
    return {formats.compact(s.median): s.low if s.certain else f"{s.low:.15e} to {s.high:.15e}" for s in scaled}


def winners(cases: pd.DataFrame) -> "pd.Series[str]":
    """A name for each case's best plan. A label tells plans apart within one result only, so some need a number."""
    labels = cases.dropna(subset="plan").groupby("plan", sort=False)["label"].first()
    number = labels.groupby(labels).cumcount() + 1
    names = labels.where(~labels.duplicated(keep=False), labels + " (" + number.astype("str") + ")")
    return cases["plan"].map(names).astype("str").fillna(NO_PLAN)


def colours(cases: pd.DataFrame) -> dict[str, str]:
    """For each `winner`, the most frequent first, in a shade of its platform's colour."""
    platforms = cases.dropna(subset="plan").groupby("winner")["platform"].first()
    order: Sequence[str] = list(cases["winner"].value_counts().index)
    shades = series_colours({name: platforms[name] for name in order if name != NO_PLAN})
    return {name: shades.get(name, GRID) for name in order}


def finding(cases: pd.DataFrame) -> str:
    """Which `winner` leads, and in how many cases."""
    wins, total = cases["winner"][cases["plan"].notna()].value_counts(), len(cases)
    if wins.empty:
        return f"{NO_PLAN} in any case"
    (leader, most), *others = wins.items()
    if most == total:
        return f"{formats.quoted(str(leader))} wins in every case"
    parts = [
        f"{formats.quoted(str(leader))} wins {most} of {total} cases",
        *(f"{formats.quoted(str(name))} wins {count}" for name, count in others[:1]),
    ]
    if rest := sum(count for _, count in others[1:]):
        parts.append(f"{'other plans win' if others[2:] else 'another plan wins'} {rest}")
    if unmet := total - wins.sum():
        parts.append(f"no plan fits in {unmet}")
    return "; ".join(parts)
