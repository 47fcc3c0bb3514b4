"""What every topic's tables are made from: DataFrames whose columns and types are the same with or without rows."""

from collections.abc import Iterable, Mapping
from datetime import date
from types import NoneType, UnionType
from typing import Literal, Union, get_args, get_origin

import pandas as pd
from dateutil.relativedelta import relativedelta

from silicon_playbook.frozen import Frozen
from silicon_playbook.result import Result

_DTYPES: dict[object, str] = {str: "str", float: "float64", int: "int64", bool: "bool", date: "datetime64[s]"}
_OPTIONAL_DTYPES = _DTYPES | {int: "Int64", bool: "boolean"}


def frame(rows: Iterable[Mapping[str, object]], columns: Mapping[str, object]) -> pd.DataFrame:
    """`columns` gives each one's Python type, as in `int | None`. A row's other keys are left out."""
    listed = list(rows)
    return pd.DataFrame(
        {
            name: pd.Series([row.get(name) for row in listed], dtype=_dtype(kind) or object)
            for name, kind in columns.items()
        }
    )


def columns_of(model: type[Frozen]) -> dict[str, object]:
    """Its fields that hold one number, word or date."""
    return {name: field.annotation for name, field in model.model_fields.items() if _dtype(field.annotation)}


def _dtype(kind: object) -> str | None:
    kinds = get_args(kind) if get_origin(kind) in (Union, UnionType) else (kind,)
    plain = {str if get_origin(one) is Literal else one for one in kinds} - {NoneType}
    return (_OPTIONAL_DTYPES if NoneType in kinds else _DTYPES).get(plain.pop()) if len(plain) == 1 else None


class Topic:
    def __init__(self, result: Result) -> None:
        self._result = result
        self._plans = (*result.ordered_plans, *result.over_budget)

    def _first_days(self) -> list[date]:
        """Of each month of the horizon, and of the one after it."""
        return [self._result.start + relativedelta(months=month) for month in range(self._result.horizon_months + 1)]
