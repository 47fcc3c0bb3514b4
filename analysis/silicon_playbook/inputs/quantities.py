"""Numbers as people write them: 70B, 12k, $50M, 18,000, 1e9, 10% and `a to b`.

Every function raises `ValueError` with a message fit for the user; the caller adds the place.
"""

import math
import re
import unicodedata
from collections.abc import Mapping
from dataclasses import dataclass, replace
from decimal import Decimal

MAX_LENGTH = 100

_POWERS_OF_TEN = {
    **dict.fromkeys(("k", "thousand"), 3),
    **dict.fromkeys(("m", "mm", "mn", "mio", "million"), 6),
    **dict.fromkeys(("b", "bn", "g", "billion"), 9),
    **dict.fromkeys(("t", "tn", "trillion"), 12),
}
_SIGNS = {
    "US$": "USD", "CA$": "CAD", "AU$": "AUD", "NZ$": "NZD", "HK$": "HKD", "C$": "CAD", "A$": "AUD",
    "S$": "SGD", "R$": "BRL", "$": "USD", "€": "EUR", "£": "GBP", "¥": "JPY", "₹": "INR", "₩": "KRW",
}  # fmt: skip
CURRENCY_CODES = frozenset(
    "AED ARS AUD BDT BGN BHD BRL CAD CHF CLP CNY COP CZK DKK EGP EUR GBP HKD HUF IDR ILS INR ISK JPY KES "  # noqa: SIM905
    "KRW KWD KZT MAD MXN MYR NGN NOK NZD OMR PEN PHP PKR PLN QAR RMB RON RSD RUB SAR SEK SGD THB TRY TWD "
    "UAH USD VND ZAR".split()
)
_OWN_DOLLAR_SIGN = ("ARS", "AUD", "CAD", "CLP", "COP", "HKD", "MXN", "NZD", "SGD", "TWD")
_CURRENCY = re.compile(
    rf"(?<![a-z])(?:{'|'.join(sorted(CURRENCY_CODES))})(?![a-z])|{'|'.join(map(re.escape, _SIGNS))}", re.I
)
_NUMBER = re.compile(
    r"(?P<sign>[-+]?) ?(?P<digits>[.,]?[0-9](?:[0-9.,'_ ]*[0-9])?\.?)(?:e(?P<exponent>[-+]?[0-9]{1,3}))?"
    r" ?(?P<rest>.*)",
    re.I,
)
_TO = re.compile(r" to | ?\.\. ?(?!\.)|(?<=.) ?[–—] ?", re.I)
_DASH = re.compile(r"(?<=[0-9%kmbt€$£]) ?- ?(?=[$€£]?\.?[0-9])", re.I)


@dataclass(frozen=True)
class Quantity:
    """A number, and how it was written."""

    value: float
    currency: str | None = None
    """The ISO code of its sign or code: `$` is USD."""
    percent: bool = False
    """Written with `%`; the value is already a fraction."""
    power_of_ten: int = 0
    """That of its suffix: 3 for `k`."""
    other_reading: float | None = None
    """For `1,234` and `1.234`, which differ a thousandfold from country to country."""


def parse_quantity(
    text: str | float, *, decimal_comma: bool = False, units: Mapping[str, float] | None = None
) -> Quantity:
    """The number that the text means. `units` gives the size of each lower-case unit that may follow it."""
    written = _tidy(text)
    currencies = {_SIGNS.get(sign.upper(), sign.upper()) for sign in _CURRENCY.findall(written)}
    if len(currencies) > 1 and "$" in written and not re.search("[€£¥₹₩]|US|EUR|GBP", written, re.I):
        currencies.discard("USD")
    match = _NUMBER.fullmatch(_CURRENCY.sub(" ", written).strip().replace("  ", " "))
    if not match or len(currencies) > 1:
        raise _not_a_number(written)
    digits, other_digits = _plain_digits(match["digits"], decimal_comma, written)
    percent, power, unit_size = _suffix(match["rest"], units or {}, written)
    exponent = int(match["exponent"] or 0) + power - 2 * percent

    def value_of(plain: str) -> float:
        return float(Decimal(f"{match['sign']}{plain}e{exponent}")) * unit_size + 0.0

    if not math.isfinite(value_of(digits)):
        raise ValueError(f"{written!r} is too large")
    other = value_of(other_digits) if other_digits else None
    return Quantity(value_of(digits), min(currencies, default=None), percent, power, other)


def parse_ends(
    text: str | float, *, decimal_comma: bool = False, units: Mapping[str, float] | None = None
) -> tuple[Quantity, Quantity]:
    """Both ends of `a to b`, or one number twice. `2 to 3M` and `20 to 60%` share their suffix."""
    written = _tidy(text)
    parts = _TO.split(written)
    if len(parts) == 1:
        parts = _DASH.split(written)
    if len(parts) > 2 or not all(parts):
        raise _not_a_number(written)
    low, high = (parse_quantity(part, decimal_comma=decimal_comma, units=units) for part in (parts[0], parts[-1]))
    if len(parts) == 2 and parts[0][-1].isdigit():
        suffix = _NUMBER.fullmatch(_CURRENCY.sub("", parts[1]).strip())
        low = _with_suffix(parts[0], low, high, suffix["rest"] if suffix else "", decimal_comma, units)
    if low.currency and high.currency and low.currency != high.currency:
        raise ValueError(f"{written!r} mixes two currencies")
    if low.value > high.value:
        raise ValueError(f"the range {written!r} is reversed; write the lower end first")
    currency = low.currency or high.currency
    return replace(low, currency=currency), replace(high, currency=currency)


def sign_currency(end: Quantity, text: str, own_currency: str) -> str | None:
    """The currency that an amount names. Raises `ValueError` where `$` could be either of two."""
    if end.currency == "USD" and own_currency in _OWN_DOLLAR_SIGN and not re.search("US", text, re.I):
        raise ValueError(f"$ is ambiguous in a {own_currency} profile; write US$, or leave the sign out")
    return end.currency


def two_readings(end: Quantity, text: str) -> str:
    """The message for a number whose separator could mark thousands or decimals."""
    small, large = sorted((end.value, end.other_reading or 0))
    return f"{text!r} is ambiguous: the separator could mark thousands or decimals; write {large:.0f} or {small:.4f}"


def currency_code(text: str) -> str:
    """The ISO code for a code or a sign."""
    written = _tidy(text).upper()
    code = _SIGNS.get(written, written)
    if not re.fullmatch("[A-Z]{3}", code):
        raise ValueError(f"expected a three-letter currency code such as USD or EUR, not {text!r}")
    return code


def _tidy(text: str | float) -> str:
    if len(str(text).strip()) > MAX_LENGTH:
        raise _not_a_number(str(text).strip())
    # Superscripts would fold into digits, and turn 10⁶ into 106.
    folded = "".join(c if c in "⁰¹²³⁴⁵⁶⁷⁸⁹" else unicodedata.normalize("NFKC", c) for c in str(text))
    return " ".join(folded.replace("−", "-").replace("’", "'").split())


def _not_a_number(written: str) -> ValueError:
    return ValueError(f"expected a number such as 1500, 12k, $50M or 10%, not {written[:MAX_LENGTH]!r}")


def _plain_digits(digits: str, decimal_comma: bool, written: str) -> tuple[str, str | None]:
    """The digits with a decimal point and no grouping, and their other reading if they have one."""
    if re.fullmatch(r"[1-9][0-9]{0,2}[.,][0-9]{3}", digits):
        as_decimal, as_thousands = digits.replace(",", "."), re.sub("[.,]", "", digits)
        is_decimal = ("," in digits) == decimal_comma
        return (as_decimal, as_thousands) if is_decimal else (as_thousands, as_decimal)
    if re.fullmatch(r"[0-9]*\.?[0-9]*", digits):
        return digits, None
    if re.fullmatch(r"[0-9]*,[0-9]+" if decimal_comma else r"[0-9]+,[0-9]{1,2}|0,[0-9]+", digits):
        return digits.replace(",", "."), None
    grouped = re.fullmatch(
        r"([1-9][0-9]{0,2}([,.' _])(?:[0-9]{3}\2)*[0-9]{3}|[1-9][0-9]?(?:,[0-9]{2})+,[0-9]{3})"
        r"(?:([.,])([0-9]+))?",
        digits,
    )
    if not grouped or (grouped[2] or ",") == grouped[3]:
        raise ValueError(f"the separators in {written!r} are unclear; write it as in 1,234.5 or 1234.5")
    return f"{re.sub('[^0-9]', '', grouped[1])}.{grouped[4] or 0}", None


def _suffix(rest: str, units: Mapping[str, float], written: str) -> tuple[bool, int, float]:
    """Whether what follows the digits is a percent sign; its power of ten; the size of its unit."""
    rest = rest.strip().lower()
    if rest in ("%", "percent"):
        return True, 0, 1.0
    if not rest or rest in units:
        return False, 0, units.get(rest, 1.0)
    word, _, unit = rest.partition(" ")
    if word in _POWERS_OF_TEN and (not unit or unit in units):
        return False, _POWERS_OF_TEN[word], units.get(unit, 1.0)
    raise _not_a_number(written)


def _with_suffix(
    text: str,
    low: Quantity,
    high: Quantity,
    suffix: str,
    decimal_comma: bool,
    units: Mapping[str, float] | None,
) -> Quantity:
    """The lower end with the upper end's suffix, unless that reverses the range, as in `500 to 2k`."""
    if not suffix or low.value == 0:
        return replace(low, percent=high.percent)
    shared = parse_quantity(f"{text} {suffix}", decimal_comma=decimal_comma, units=units)
    if high.percent and 0 < abs(low.value) < 1 and abs(high.value) > abs(low.value):
        raise ValueError(f"{text!r} may be a fraction or a percentage; write % on both ends of the range")
    if high.power_of_ten and shared.value > high.value:
        if low.value * 100 < high.value:
            raise ValueError(f"the range from {text!r} is reversed or lacks a suffix; write both ends in full")
        return low
    return shared
