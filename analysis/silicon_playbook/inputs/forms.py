"""How a profile's values may be written, as metadata for Pydantic's `Annotated` types.

A form gives Pydantic a validator and a JSON Schema. The validator reads a `Node` of a profile, with a `ProfileContext`
as its validation context, and raises `ValueError` with a message for the user. Any other input, such as a value of a
record's `inputs.json`, is validated by its plain type.
"""

import re
import unicodedata
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from datetime import date
from typing import TYPE_CHECKING, Annotated, Any, Literal, TypeAlias, get_args, get_origin

from pydantic import GetCoreSchemaHandler, GetJsonSchemaHandler, ValidationInfo
from pydantic_core import CoreSchema, PydanticOmit, core_schema

from silicon_playbook.formats import compact
from silicon_playbook.inputs.dates import YEARS_OF_DATES, parse_date
from silicon_playbook.inputs.names import choose
from silicon_playbook.inputs.quantities import Quantity, parse_ends, sign_currency, two_readings
from silicon_playbook.inputs.ranges import Range
from silicon_playbook.inputs.reading.nodes import Node
from silicon_playbook.inputs.terms import MAX_TERM_MONTHS

if TYPE_CHECKING:
    from silicon_playbook.inputs.reading.sections import ProfileContext

JsonSchema: TypeAlias = dict[str, Any]
Validate: TypeAlias = Callable[[Any], Any]
NameList: TypeAlias = Literal["accelerator", "platform", "provider", "currency"]

MAX_TEXT_LENGTH = 1000
TAKES = "x-takes"
"""Our own keyword in the JSON Schema: what a key takes, in the words of the reference."""

_FLAGS = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}
_EXPECTED = {
    Range: "a number, or a range written as `a to b`",
    float: "a number",
    int: "a whole number",
    bool: "true or false",
    date: "a date such as 2027-03-31",
}
_LEFT_OUT = Node(None, "")


class Form:
    """The base of the forms. One for a single value defines `parse`, and one for a list or a mapping `validate`."""

    def parse(self, node: Node, kind: Any, context: "ProfileContext") -> Any:
        """The value of type `kind` that the node's text means."""
        raise NotImplementedError

    def read(self, node: Node, kind: Any, context: "ProfileContext") -> Any:
        """The same, for a node that may turn out not to be text."""
        if not isinstance(node.value, str):
            choices = f"one of: {', '.join(get_args(kind))}" if get_origin(kind) is Literal else "text"
            raise ValueError(f"expected {_EXPECTED.get(kind, choices)}, not {node.shape}")
        return self.parse(node, kind, context)

    def validate(self, node: Node, kind: Any, inner: Validate, context: "ProfileContext") -> Any:
        """`inner` is Pydantic's validator of the plain type, which a list or a mapping hands its nodes to."""
        if node is _LEFT_OUT:
            raise PydanticOmit
        return self.read(node, kind, context)

    def describe(self, plain: JsonSchema) -> JsonSchema:
        """The schema of the value as it may be written, from that of its plain type."""
        return plain

    def __get_pydantic_core_schema__(self, kind: Any, handler: GetCoreSchemaHandler) -> CoreSchema:
        def validator(value: Any, inner: Validate, info: ValidationInfo[Any]) -> Any:
            return self.validate(value, kind, inner, info.context) if isinstance(value, Node) else inner(value)

        return core_schema.with_info_wrap_validator_function(validator, handler(kind))

    def __get_pydantic_json_schema__(self, schema: CoreSchema, handler: GetJsonSchemaHandler) -> JsonSchema:
        return self.describe(handler(schema)) if handler.mode == "validation" else handler(schema)


@dataclass(frozen=True)
class ParsedBy(Form):
    """One line of text, which a function reads."""

    function: Callable[[str], object]
    takes: str = ""

    def parse(self, node: Node, kind: Any, context: "ProfileContext") -> object:
        return self.function(plain_text(str(node.value)))

    def describe(self, plain: JsonSchema) -> JsonSchema:
        # JSON Schema's format for dates would refuse `31 March 2027`.
        return {"type": plain["type"], TAKES: self.takes} if self.takes else plain


@dataclass(frozen=True, eq=False)
class OneOf(Form):
    """One of the choices of a `Literal`, apart from case and punctuation, or one of its other spellings."""

    spellings: Mapping[str, tuple[str, ...]] = field(default_factory=dict)

    def parse(self, node: Node, kind: Any, context: "ProfileContext") -> str:
        return choose("value", plain_text(str(node.value)), get_args(kind), self.spellings)


@dataclass(frozen=True)
class Named(Form):
    """A name from a list that the catalogue or the prices keep."""

    names: NameList

    def parse(self, node: Node, kind: Any, context: "ProfileContext") -> str:
        return context.find_name(self.names, _not_empty(plain_text(str(node.value))), node)

    def describe(self, plain: JsonSchema) -> JsonSchema:
        return plain | {TAKES: f"{self.names} name"}


@dataclass(frozen=True)
class ListOf(Form):
    """A list, or its items in one text with commas between them."""

    may_be_empty: bool = False
    keeps_repeats: bool = False

    def validate(self, node: Node, kind: Any, inner: Validate, context: "ProfileContext") -> tuple[Any, ...]:
        if isinstance(node.value, str):
            items = [replace(node, value=part.strip()) for part in node.value.split(",")]
        elif isinstance(node.value, list):
            items = [replace(item, key=node.key) for item in node.value]
        else:
            raise ValueError(f"expected a list, not {node.shape}")
        if not items and not self.may_be_empty:
            raise ValueError("the list is empty; name at least one, or leave the key out")
        return tuple(inner(items) if self.keeps_repeats else dict.fromkeys(inner(items)))

    def describe(self, plain: JsonSchema) -> JsonSchema:
        return {"anyOf": [plain, plain["items"]], TAKES: f"List: {takes(plain['items'])}"}


class MappingOf(Form):
    """A mapping whose keys are names. A key with no value is checked, and then left out."""

    def validate(self, node: Node, kind: Any, inner: Validate, context: "ProfileContext") -> Any:
        if not isinstance(node.value, dict):
            raise ValueError(f"expected a mapping such as {{name: value}}, not {node.shape}")
        children = {name: node.child(name) for name in node.value}
        entries = {replace(one, value=name): _LEFT_OUT if one.value is None else one for name, one in children.items()}
        values, seen = inner(entries), set[str]()
        for key, value in entries.items():
            for name in inner({key: value}):
                if name in seen:
                    context.refuse(key, f"the key {name} is duplicated in another spelling; keep one")
                seen.add(name)
        return values

    def describe(self, plain: JsonSchema) -> JsonSchema:
        names, values = takes(plain["propertyNames"]), takes(plain["additionalProperties"])
        return plain | {TAKES: f"Mapping from {names} to {values}"}


@dataclass(frozen=True, eq=False)
class Number(Form):
    """An `int`, a `float` or a `Range`. Outside `minimum` to `maximum` it is an error; outside `usual`, a warning."""

    minimum: float
    maximum: float
    usual: tuple[float, float] | None = None
    """In US dollars, for money."""
    style: Literal["plain", "money", "rate", "percentile", "ratio"] = "plain"
    """A rate is written `10%` or `0.1`, never `10`. A percentile may be `95` too, and a ratio any of them."""
    units: Mapping[str, float] = field(default_factory=dict)
    """The units that may follow the number, and their size in the key's own unit."""

    def parse(self, node: Node, kind: Any, context: "ProfileContext") -> Any:
        text = str(node.value).strip()
        ends = parse_ends(text.lstrip("pP") if self.style == "percentile" else text, units=self.units)
        if kind is not Range and ends[0].value != ends[1].value:
            raise ValueError(f"expected one number, not the range {text!r}")
        if self.style != "money" and ends[0].currency:
            raise ValueError(f"expected a number, not the amount of money {text!r}")
        rate = _exchange_rate(ends[0], text, node.file, context) if self.style == "money" else 1
        low, high = (self._unambiguous(self._in_style(end), text, kind, context) * rate for end in ends)
        if low < self.minimum or high > self.maximum:
            raise ValueError(f"expected {self._valid_span()}, not {text!r}")
        if kind is int and not low.is_integer():
            raise ValueError(f"expected a whole number, not {text!r}")
        if rate != 1:
            context.warn(node, f"{text!r} was converted to {context.currency} at the profile's rate")
        if self.usual and not (self._is_usual(low, context) and self._is_usual(high, context)):
            usual = " to ".join(_shown(end, self.style) for end in self.usual)
            context.warn(node, f"{text!r} is unlikely; most lie from {usual}")
        return Range(low=low, high=high, minimum=self.minimum, maximum=self.maximum) if kind is Range else kind(low)

    def describe(self, plain: JsonSchema) -> JsonSchema:
        bounds = f"{_shown(self.minimum, self.style)} to {_shown(self.maximum, self.style)}"
        variety = {"integer": ", whole", "number": ""}.get(plain.get("type", ""), ", range")
        return {
            "type": [plain.get("type", "number"), "string"],
            "pattern": "[0-9]",
            "minimum": self.minimum,
            "maximum": self.maximum * (100 if self.style == "percentile" else 1),
            TAKES: ("money" if self.style == "money" else bounds) + variety,
        }

    def _valid_span(self) -> str:
        if self.style == "money":
            least = "above zero" if self.minimum > 0 else "of zero or more"
            return f"an amount {least}, up to {_shown(self.maximum)}"
        return f"at least {_shown(self.minimum, self.style)} and at most {_shown(self.maximum, self.style)}"

    def _in_style(self, end: Quantity) -> Quantity:
        if end.percent and self.style in ("plain", "money"):
            raise ValueError(f"expected a number, not the percentage {end.value * 100:g}%")
        if end.percent or self.style not in ("rate", "percentile"):
            return end
        if self.style == "percentile" and end.value > 1:
            return replace(end, value=round(end.value / 100, 12))
        whole_is_usual = self.maximum == 1 and self.usual is None
        if abs(end.value) > 1 or (abs(end.value) == 1 and not whole_is_usual):
            raise ValueError(
                f"{end.value:g} is ambiguous: it could mean {end.value:g}% or {end.value * 100:g}%; "
                f"write {end.value:g}%, or the fraction {end.value / 100:g}"
            )
        return end

    def _unambiguous(self, end: Quantity, text: str, kind: type, context: "ProfileContext") -> float:
        """`18,000` is thousands and `1.125` a decimal. `270.000`, or an unusual value, may be the other."""
        other = end.other_reading
        if other is None:
            return end.value
        looks_like_thousands = other > end.value and (kind is int or bool(self.usual and end.value.is_integer()))
        doubtful = looks_like_thousands or not self._is_usual(end.value, context)
        if doubtful and self.minimum <= other <= self.maximum and self._is_usual(other, context):
            raise ValueError(two_readings(end, text))
        return end.value

    def _is_usual(self, value: float, context: "ProfileContext") -> bool:
        size = value * context.usd_per_unit if self.style == "money" else value
        return self.usual is None or value == 0 or self.usual[0] <= size <= self.usual[1]


@dataclass(frozen=True)
class Derived:
    """Marks a key that may be left out, since the reader works it out from other keys."""


def takes(schema: JsonSchema) -> str:
    """What a value with that schema takes, in the words of the reference."""
    choices = schema.get("enum") or ([schema["const"]] if "const" in schema else [])
    return str(schema.get(TAKES) or ", ".join(f"`{choice}`" for choice in choices))


def plain_text(written: str) -> str:
    """One line of printable text. JSON writes some characters as two halves, which are joined here."""
    text = written.encode("utf-16", "surrogatepass").decode("utf-16", "surrogatepass")
    if len(text) > MAX_TEXT_LENGTH:
        raise ValueError(f"is longer than the limit of {MAX_TEXT_LENGTH:,} characters")
    text = re.sub(r" *[\t\n\r\x85\u2028\u2029]\s*", " ", text).strip()
    for character in text:
        if unicodedata.category(character) in ("Cc", "Cs") or character in "\ufffe\uffff":
            raise ValueError(f"holds the control character {character!r}; remove it")
    return unicodedata.normalize("NFC", text)


def parse_flag(text: str) -> bool:
    if text.lower() not in _FLAGS:
        raise ValueError(f"expected true or false, not {text[:80]!r}")
    return _FLAGS[text.lower()]


def _parse_day(text: str) -> date:
    day = parse_date(text)
    if day.year not in YEARS_OF_DATES:
        raise ValueError(f"expected a date from {YEARS_OF_DATES[0]} to {YEARS_OF_DATES[-1]}, not {text!r}")
    return day


def _not_empty(text: str) -> str:
    if not text:
        raise ValueError("is empty")
    return text


def _exchange_rate(amount: Quantity, text: str, file: str, context: "ProfileContext") -> float:
    """What turns the amount into the context's currency."""
    currency = sign_currency(amount, text, context.currency) or context.currency_of_file.get(file)
    if currency in (None, context.currency):
        return 1
    if currency == "USD":
        return 1 / context.usd_per_unit
    raise ValueError(
        f"{text!r} is in {currency}, but the currency here is {context.currency} and there is no rate for "
        f"{currency}; convert it, or set currency and usd_per_unit"
    )


def _shown(value: float, style: str = "plain") -> str:
    if style in ("rate", "percentile"):
        return f"{value * 100:g}%"
    sign = "$" if style == "money" else ""
    if value >= 1e6:
        return sign + (compact(value) if value < 1e15 else f"{value:g}".replace("+", ""))
    return f"{sign}{value:,.{8 if abs(value) < 0.01 else 3}f}".rstrip("0").rstrip(".")


def _units(sizes: Mapping[str, float]) -> dict[str, float]:
    return {spelling: size for spellings, size in sizes.items() for spelling in spellings.split()}


DAYS = _units({"d day days": 1, "w week weeks": 7, "h hour hours": 1 / 24})
HOURS = _units({"h hour hours": 1, "d day days": 24, "w week weeks": 168})
MONTHS = _units({"mo month months": 1, "y yr yrs year years": 12, "w week weeks": 12 / 52})
YEARS = _units({"y yr yrs year years": 1, "mo month months": 1 / 12})
MILLISECONDS = _units({"ms": 1, "s sec second seconds": 1000})
KILOWATTS = _units({"kw": 1, "mw": 1000, "w": 0.001})
WATTS = _units({"w watts": 1, "kw": 1000})
GIGABYTES = _units({"gb g": 1, "mb": 0.001, "tb": 1000, "gib": 2**30 / 1e9, "mib": 2**20 / 1e9})
TOKENS = _units({"tokens": 1})

MOST_MONEY = 1e15
ANSWER_TOKENS = Number(1, 10_000_000, usual=(1, 200_000), units=TOKENS)
CHIPS = Number(1, 10_000_000, usual=(1, 200_000))
CONCURRENCY = Number(1, 1_000_000)
DISCOUNT = Number(0, 0.99, usual=(0, 0.7), style="rate")
DURATION_MONTHS = Number(0, 120, usual=(0, 24), units=MONTHS)
LATENCY = Number(0.0001, 1e9, usual=(1, 600_000), units=MILLISECONDS)
FIRST_TOKEN_LATENCY = Number(0.0001, 1e9, usual=(10, 3_600_000), units=MILLISECONDS)
PROMPT_TOKENS = Number(1, 100_000_000, usual=(4, 2_000_000), units=TOKENS)
REQUESTS_PER_MONTH = Number(1, 1e14, usual=(1000, 1e11))
REQUESTS_PER_SECOND = Number(1e-6, 1e8, usual=(0.0001, 100_000))
SEQUENCE_TOKENS = Number(1, 100_000_000, usual=(32, 2_100_000), units=TOKENS)
SHARE = Number(0, 1, style="rate")
TERM_MONTHS = Number(1, MAX_TERM_MONTHS, usual=(1, 84), units=MONTHS)
TOKEN_RATE = Number(0.001, 1e13, usual=(1, 1e10))

Text: TypeAlias = Annotated[str, ParsedBy(_not_empty, "text")]
TextOrEmpty: TypeAlias = Annotated[str, ParsedBy(str, "text")]
Flag: TypeAlias = Annotated[bool, ParsedBy(parse_flag, "`true`, `false`")]
Day: TypeAlias = Annotated[date, ParsedBy(_parse_day, "date")]
Chips: TypeAlias = Annotated[int, CHIPS]
