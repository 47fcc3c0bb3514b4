"""Whatever a file holds, a reader gives clean prices or a clean error."""

import json
import math
import re
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from silicon_playbook.errors import InputError
from silicon_playbook.inputs.prices.listing import record, sheet_rows, text_tables
from silicon_playbook.inputs.prices.precedence import overlay
from silicon_playbook.inputs.prices.price import PriceBook

FILES = sorted(path for path in (Path(__file__).parent / "fixtures").iterdir() if path.suffix != ".md")
AWKWARD = [
    "",
    "0",
    "-1",
    "NaN",
    "1e999",
    "1e-999",
    "1e300",
    "1,234",
    "3 to 2",
    "9999-12-31",
    '"',
    "\0",
    "\x1b[0m",
]
TEXTS = st.sampled_from(AWKWARD) | st.text(max_size=12)
JSON_VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | TEXTS,
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(TEXTS, inner, max_size=2),
    max_leaves=3,
)


@pytest.fixture(scope="module")
def check(read, tmp_path_factory):
    path = tmp_path_factory.mktemp("changed") / "file"

    def clean_prices_or_a_clean_error(content):
        path.write_bytes(content)
        try:
            reading = read(path)
        except InputError as error:
            assert all(problem.file.startswith(str(path)) and problem.message for problem in error.problems)
            return
        book = overlay(PriceBook(prices=()), reading.prices, reading.token_prices)
        assert all(0 < one.usd.low <= one.usd.high < math.inf and one.chips >= 1 for one in book.prices)
        listed = [*book.prices, *book.token_prices]
        json.dumps([record(one, {}) for one in listed], allow_nan=False)
        assert len(sheet_rows(listed)) == len(listed) + 1
        assert not re.search("[\0\x1b]", text_tables(listed) + str(reading.model_dump_json()) + "".join(book.warnings))

    return clean_prices_or_a_clean_error


@pytest.mark.slow
@pytest.mark.parametrize("path", FILES, ids=lambda path: path.name)
@settings(max_examples=40)
@given(data=st.data())
def test_any_words_changed(check, path, data):
    pieces = re.split(r'([,"\n:]+)', path.read_text(encoding="utf-8"))
    for at in data.draw(st.lists(st.integers(0, len(pieces) - 1), min_size=1, max_size=3)):
        pieces[at] = data.draw(TEXTS)
    check("".join(pieces).encode("utf-8"))


@pytest.mark.parametrize("path", [path for path in FILES if path.suffix == ".json"], ids=lambda path: path.name)
@settings(max_examples=40)
@given(data=st.data())
def test_any_json_value_changed(check, path, data):
    document = json.loads(path.read_text(encoding="utf-8"))
    node, key = data.draw(st.sampled_from(list(places(document))))
    node[key] = data.draw(JSON_VALUES)
    check(json.dumps(document).encode("utf-8"))


def places(node):
    for key in node if isinstance(node, dict) else range(len(node)) if isinstance(node, list) else ():
        yield node, key
        yield from places(node[key])


@settings(max_examples=50)
@given(
    cents=st.integers(50, 99_999),
    chips=st.sampled_from([1, 4, 8]),
    delimiter=st.sampled_from(",;\t"),
    decimal_mark=st.sampled_from(".,"),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "cp1252"]),
    title=st.sampled_from(["", "Prices, März\r\n\r\n"]),
    order=st.permutations(range(6)),
)
def test_a_sheet_reads_the_same_however_it_is_saved(
    read, tmp_path_factory, cents, chips, delimiter, decimal_mark, encoding, title, order
):
    header = "Accelerator", "PROVIDER", "procurement ", "Price", "per", "chips"
    cells = (
        "H200",
        "Société",
        "On Demand",
        f'"${cents // 100}{decimal_mark}{cents % 100:02}"',
        "node-hour",
        str(chips),
    )
    text = title + "".join(delimiter.join(row[at] for at in order) + "\r\n" for row in (header, cells))
    path = tmp_path_factory.getbasetemp() / "saved.csv"
    path.write_bytes(text.encode(encoding))
    (price,) = read(path).prices
    assert (price.provider, price.usd.median) == ("Société", pytest.approx(cents / 100 / chips))
