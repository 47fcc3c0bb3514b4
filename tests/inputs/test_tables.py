import tracemalloc
from datetime import date

import openpyxl
import pytest

from silicon_playbook.errors import InputError
from silicon_playbook.inputs import files, tables
from silicon_playbook.inputs.tables import Columns, TableFile, read_table

COLUMNS = Columns(("name", "unit_cost"), ("day",), {"unit_cost": ("cost",)})
EXPECTED = [("é", 1234.5, date(2027, 3, 4)), ("b", 2, date(2027, 3, 31))]


def values(path):
    return [(row.text("name"), row.number("unit_cost"), row.day("day")) for row in read_table(path, COLUMNS).rows]


@pytest.fixture
def saved(tmp_path):
    def save(text, encoding="utf-8"):
        (tmp_path / "table.csv").write_bytes(text.encode(encoding))
        return tmp_path / "table.csv"

    return save


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("name,unit_cost,day\né,1234.5,2027-03-04\nb,2,2027-03-31", "utf-8-sig"),
        (
            'Costs\n\n Name , Unit Cost ,DAY,\n\né, "$1,234.50",4 Mar 2027,\nb,2,2027/3/31,\nTotal\n,,,',
            "utf-8",
        ),
        ("sep=;\r\nname;cost;day\r\né;1.234,5 €;04.03.2027\r\nb;2;31.03.2027\r\n", "cp1252"),
        ("day\tname\tcost\r04/03/2027\té\t1234.5\r31/03/2027\tb\t2\r", "utf-16"),
        ("name,cost,day\né,1234.5,3/4/2027\n# c,3,3/5/2027\nname,cost,day\nb,2,3/31/2027", "utf-8"),
        ("name,cost,day\ne\u0301,1.2345e3,46450\n\x1b[1mb\x1b[0m,2.0,46477", "utf-8"),
    ],
)
def test_a_table_as_people_save_it(saved, text, encoding):
    assert values(saved(text, encoding)) == EXPECTED


def test_rows_know_their_lines(saved):
    rows = read_table(saved('Title\nname,cost\n"a\nb",1\n\nc,2\n'), COLUMNS).rows
    assert [row.line for row in rows] == [3, 6]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("name;cost\na;1,234", "line 2: unit_cost: '1,234' is ambiguous"),
        ("name,cost,day\na,1,03/04/2027", "line 2: day: .* the day or the month first"),
        ("name,cost\na,1,234", "line 2: has more cells"),
        ('name,cost\na,1\n"b,2\nc,3', "line 3: .* quotation mark"),
        ("name,unit_cots\na,1", "no column 'unit_cost' \\(is it 'unit_cots'"),
        ("name,cost,Name\na,1,b", "'name' twice"),
        ("a,1", "no header with the columns name, unit_cost"),
    ],
)
def test_what_is_unclear_is_refused(saved, text, message):
    with pytest.raises(InputError, match=message):
        values(saved(text))


def test_a_workbook_gives_every_visible_sheet_that_has_the_columns(tmp_path):
    workbook = openpyxl.Workbook()
    workbook.active.append(["Notes on the name of each"])
    sheets = {"first": EXPECTED[0], "hidden": ("old", 9, None), "second": EXPECTED[1]}
    for name, row in sheets.items():
        sheet = workbook.create_sheet(name)
        for cells in (["Costs"], [], [None, "Name", "Cost", "Day"], [None, *row]):
            sheet.append(cells)
    workbook["hidden"].sheet_state = "hidden"
    sheet.append([None, None, 1.234])
    sheet.merge_cells("B4:B5")
    workbook.save(tmp_path / "book.xlsx")
    assert values(tmp_path / "book.xlsx") == [*EXPECTED, ("b", 1.234, None)]
    assert str(read_table(tmp_path / "book.xlsx", COLUMNS).rows[1].problem("x")).endswith("'second', line 4: x")


def test_a_stray_cell_in_the_far_corner_is_refused_before_it_takes_all_memory(tmp_path):
    workbook = openpyxl.Workbook()
    workbook.active.append(["name", "cost"])
    workbook.active["XFD1048576"] = 1
    workbook.save(tmp_path / "book.xlsx")
    with pytest.raises(InputError, match="10,000,000 cells"):
        values(tmp_path / "book.xlsx")


def test_a_table_beyond_the_limit_is_refused(saved, monkeypatch):
    monkeypatch.setattr(tables, "MAX_TABLE_BYTES", 1000)
    with pytest.raises(InputError, match="larger than the limit"):
        values(saved("name,cost\n" + "a,1\n" * 300))


def test_a_stream_holds_little_and_tells_its_progress(saved, monkeypatch):
    monkeypatch.setattr(files, "PROGRESS_STEP_BYTES", 4_000_000)
    path, shares = saved("name,cost\n" + f"{'a' * 2000},1\n" * 10_000), []
    tracemalloc.start()
    rows = sum(1 for _ in TableFile(path, lambda _, share: shares.append(share)).stream(COLUMNS))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert (rows, len(shares), shares[-1]) == (10_000, 6, 1)
    assert peak < path.stat().st_size / 5


def test_a_stream_with_no_line_ends_is_refused(saved):
    with pytest.raises(InputError, match="line longer than the limit"):
        list(TableFile(saved("name,cost\n" + "a," * 600_000)).stream(COLUMNS))
