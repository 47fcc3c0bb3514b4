"""One profile decided for every combination of some inputs' values."""

import gc
import json
import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from itertools import islice, product
from pathlib import Path
from typing import Any

import pandas as pd

from silicon_playbook.errors import InputError, Problem
from silicon_playbook.inputs.reading.arguments import (
    GivenProfile,
    GivenSettings,
    kind_of,
    price_files_from,
    profile_from,
    settings_from,
    workspace_from,
)
from silicon_playbook.inputs.reading.nodes import Node, is_list, node_of
from silicon_playbook.inputs.resolved import Inputs
from silicon_playbook.load import Loader
from silicon_playbook.study import recommend

MAX_CASES = 1000

_SOURCE = "sweep"
_EXAMPLE = '{"finance.horizon_years": [2, 3, 5]}'
_TEXTS = ("verdict", "outcome", "plan", "label", "platform", "advised", "runner_up", "runner_up_label", "currency")
_FIGURES = ("tco", "tco_low", "tco_high", "npv", "expected_cost", "probability_best", "margin")


def sweep(
    profile: GivenProfile,
    values: Mapping[str, Iterable[Any]],
    *,
    settings: GivenSettings = (),
    price_files: Sequence[str | Path] = (),
    workspace: str | Path | None = None,
) -> pd.DataFrame:
    """One row for each combination of `values`, whose keys are those of `--set`. The last key changes fastest.

    A row has a column for each key, and what `analyze` gives with those settings after `settings`: the verdict, the
    best plan with its costs, and the runner-up with the `margin` by which its expected cost is higher.
    Every case is checked before any is decided. Raises `InputError`.
    """
    folder, fixed, lists = workspace_from(workspace), settings_from(settings), _lists(values)
    source, loader = profile_from(profile, folder), Loader(folder, price_files_from(price_files, folder))
    choices = [[_setting(key, value) for value in given] for key, given in lists.items()]
    cases = list(product(*choices))

    def inputs_of(case: tuple[str, ...]) -> Inputs:
        try:
            return loader.load(source, (*fixed, *case)).inputs
        except InputError as error:
            where = f" (in the case {', '.join(setting[:200] for setting in case)})"
            raise InputError(replace(problem, message=problem.message + where) for problem in error.problems) from None

    # First the few cases that hold every value, so that a bad one is refused at once. Keeping the inputs of each
    # would spare a second reading, at megabytes a case.
    longest = max(map(len, choices))
    each_value = [tuple(some[min(index, len(some) - 1)] for some in choices) for index in range(longest)]
    for case in dict.fromkeys((each_value[-1], *each_value, *cases)):
        inputs_of(case)
    decided = pd.DataFrame([_decided(inputs_of(case)) for case in cases], columns=[*_TEXTS, *_FIGURES])
    given = dict(zip(lists, map(_column, zip(*product(*lists.values()), strict=True)), strict=True))
    typed = decided.astype({**dict.fromkeys(_TEXTS, "str"), **dict.fromkeys(_FIGURES, "float64")})
    return pd.concat([pd.DataFrame(given), typed], axis="columns")


def _lists(values: object) -> dict[str, list[Any]]:
    if not isinstance(values, Mapping) or not values:
        found = "an empty one" if isinstance(values, Mapping) else kind_of(values)
        raise InputError(Problem(f"expected a mapping of keys to lists, as in {_EXAMPLE}, not {found}", _SOURCE))
    lists = {}
    for key, given in values.items():
        if not isinstance(key, str) or "=" in key:
            found = repr(key[:80]) if isinstance(key, str) else kind_of(key)
            raise InputError(Problem(f"expected a profile's key, as in {_EXAMPLE}, not {found}", _SOURCE))
        if not is_list(given):
            raise InputError(Problem(f"expected a list of values, not {kind_of(given)}", _SOURCE, key=key))
        lists[key] = list(islice(given, MAX_CASES + 1))
        if not lists[key]:
            raise InputError(Problem("the list is empty; give at least one value", _SOURCE, key=key))
        if math.prod(map(len, lists.values())) > MAX_CASES:
            message = f"has more than the limit of {MAX_CASES:,} cases; give fewer values, or sweep in parts"
            raise InputError(Problem(message, _SOURCE))
    return lists


def _setting(key: str, value: object) -> str:
    """Text means what it does after `--set`."""
    node = node_of(value, _SOURCE, (key,))
    return f"{key}={node.value if isinstance(node.value, str) else json.dumps(_plain(node), ensure_ascii=False)}"


def _plain(node: Node) -> object:
    if isinstance(node.value, dict):
        return {name: _plain(child) for name, child in node.value.items()}
    return [_plain(child) for child in node.value] if isinstance(node.value, list) else node.value


def _column(values: Sequence[Any]) -> "pd.Series[Any]":
    """Left to itself, pandas turns None among numbers or text into NaN."""
    return pd.Series(values, dtype=object if any(value is None for value in values) else None)


def _decided(inputs: Inputs) -> dict[str, object]:
    outline = recommend(inputs)
    # A search is full of cycles, and is too old by its end for the collector to come to it soon.
    gc.collect()
    row: dict[str, object] = {"verdict": outline.verdict, "outcome": outline.outcome}
    row |= {"currency": inputs.profile.finance.currency, "advised": outline.advised and outline.advised.id}
    for best in outline.plans[:1]:
        row |= {"plan": best.id, "label": best.label, "tco": best.tco, "npv": best.npv}
        row["platform"] = max(best.placements, key=lambda placement: placement.tco).platform
        row |= {"tco_low": best.tco_interval.low, "tco_high": best.tco_interval.high}
        row |= {"expected_cost": best.expected_cost, "probability_best": best.probability_best}
        for rival in outline.plans[1:2]:
            margin = rival.expected_cost - best.expected_cost
            row |= {"runner_up": rival.id, "runner_up_label": rival.label, "margin": margin}
    return row
