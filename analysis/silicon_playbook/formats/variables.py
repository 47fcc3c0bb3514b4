"""An input's value and range, in its own style and unit."""

from typing import Protocol

from silicon_playbook.formats.figures import compact, money, percent, with_unit
from silicon_playbook.formats.words import between


class VariableLike(Protocol):
    """What is written of a `VariableRow`, which the lower layers that use this module may not import."""

    @property
    def value(self) -> float: ...
    @property
    def low(self) -> float: ...
    @property
    def high(self) -> float: ...
    @property
    def unit(self) -> str: ...
    @property
    def style(self) -> str: ...
    @property
    def currency(self) -> str | None: ...


def variable_figure(variable: VariableLike, value: float | None = None, digits: int = 3) -> str:
    """An input's central value, or another value of it, without its unit."""
    value = variable.value if value is None else value
    if variable.style == "money":
        return money(value, variable.currency or "USD", digits)
    return percent(value, digits) if variable.style == "percent" else compact(value, digits)


def variable_value(variable: VariableLike, value: float | None = None, digits: int = 3) -> str:
    """The same, with its unit: $2.50 a chip-hour."""
    return with_unit(variable_figure(variable, value, digits), variable.unit)


def digits_apart(variable: VariableLike, other: float) -> int:
    """Enough digits for a threshold not to read the same as the input's central value."""
    apart = (n for n in (3, 4) if variable_figure(variable, other, n) != variable_figure(variable, None, n))
    return next(apart, 5)


def variable_range(variable: VariableLike) -> str:
    return between(variable_figure(variable, variable.low), variable_figure(variable, variable.high))
