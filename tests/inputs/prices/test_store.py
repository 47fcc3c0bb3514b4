import os
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from silicon_playbook.errors import InputError
from silicon_playbook.inputs.prices import store
from silicon_playbook.inputs.prices.store import add_price_files, remove_price_files, workspace_files


@pytest.fixture
def workspace(tmp_path):
    return tmp_path / "our {work} é"


@pytest.fixture
def at(sheet):
    return lambda usd, name: sheet(f"h200,crusoe,on-demand,{usd},chip-hour", name=name)


def crusoe(book):
    return [price.usd.median for price in book.prices if (price.accelerator, price.provider) == ("h200", "crusoe")]


def all_are_large(monkeypatch):
    monkeypatch.setattr(store, "LARGE_BYTES", 100)


def contents(workspace):
    return {path.name: path.read_bytes() for path in (workspace / "prices").iterdir()}


def test_later_sources_win(workspace, at, in_force):
    add_price_files(workspace, [at(3, "z.csv"), at(4, "a.csv")])
    assert crusoe(in_force(workspace)) == [4]
    assert crusoe(in_force(workspace, at(5, "flag.csv"))) == [5]


def test_adding_twice_changes_nothing_but_an_earlier_file_moves_to_the_end(workspace, at, in_force):
    files = [at(3, "a.csv"), at(4, "b.csv")]
    add_price_files(workspace, files)
    before = contents(workspace)
    assert [one.is_new for one in add_price_files(workspace, files)] == [False, False]
    assert contents(workspace) == before
    add_price_files(workspace, files[:1])
    assert crusoe(in_force(workspace)) == [3]


def test_new_prices_under_an_old_name_are_kept_beside_the_old(workspace, at, in_force):
    add_price_files(workspace, [at(3, "a.csv")])
    assert add_price_files(workspace, [at(4, "a.csv")])[0].name == "2-a.csv"
    assert crusoe(in_force(workspace)) == [4]


def test_a_dropped_file_counts_as_the_latest_until_another_is_added(workspace, at, in_force):
    add_price_files(workspace, [at(3, "m.csv")])
    at(4, "a.csv").rename(workspace / "prices" / "a.csv")
    for name in ("README.md", "~$a.xlsx", ".DS_Store", "quote.pdf"):
        (workspace / "prices" / name).write_text("not prices")
    book = in_force(workspace)
    assert crusoe(book) == [4]
    assert [warning.split()[0] for warning in book.warnings] == ["prices/quote.pdf"]
    add_price_files(workspace, [at(5, "b.csv")])
    assert crusoe(in_force(workspace)) == [5]


@pytest.mark.parametrize("rows", [["h200,x,spot,-1,chip-hour"], []])
def test_one_bad_or_empty_file_adds_none(workspace, at, sheet, rows):
    with pytest.raises(InputError, match=r"bad\.csv"):
        add_price_files(workspace, [at(3, "good.csv"), sheet(*rows, name="bad.csv")])
    assert not workspace.exists()


def test_a_full_disk_changes_nothing(workspace, at, monkeypatch):
    add_price_files(workspace, [at(3, "a.csv")])
    before, room = contents(workspace), [None, None]

    def fsync(_):
        if not room:
            raise OSError(28, "No space left on device")
        room.pop()

    monkeypatch.setattr(os, "fsync", fsync)
    with pytest.raises(OSError, match="No space"):
        add_price_files(workspace, [at(4, "b.csv"), at(5, "c.csv")])
    assert contents(workspace) == before


def test_runs_at_once_lose_no_file(workspace, sheet):
    files = []
    for number in range(8):
        (workspace.parent / str(number)).mkdir()
        files.append(sheet(f"h200,cloud {number},spot,2,chip-hour", name=f"{number}/same.csv"))
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(lambda path: add_price_files(workspace, [path]), files))
    assert {path.read_bytes() for path in workspace_files(workspace)[0]} == {path.read_bytes() for path in files}


@pytest.mark.parametrize("dropped", [False, True])
def test_of_a_large_file_only_what_was_read_counts(workspace, fixtures, in_force, monkeypatch, dropped):
    all_are_large(monkeypatch)
    large = fixtures / "aws.csv"
    if dropped:
        (workspace / "prices").mkdir(parents=True)
        large = workspace / "prices" / "aws.csv"
        large.write_bytes((fixtures / "aws.csv").read_bytes())
    add_price_files(workspace, [large])
    assert [path.name for path in workspace_files(workspace)[0]] == ["aws.csv.extract.json"]
    assert in_force(workspace) == in_force(None, fixtures / "aws.csv")


@pytest.mark.parametrize(
    ("old", "new"),
    [('"low":7.0,"high":7.0', '"low":0,"high":7.0'), ('"us-east-1"', '"\\ud800"')],
    ids=["a price of zero divided by zero", "half a character could not be printed"],
)
def test_a_damaged_extract_is_refused(workspace, fixtures, in_force, monkeypatch, old, new):
    all_are_large(monkeypatch)
    add_price_files(workspace, [fixtures / "aws.csv"])
    kept = workspace / "prices" / "aws.csv.extract.json"
    kept.write_text(kept.read_text().replace(old, new))
    with pytest.raises(InputError, match="damaged extract"):
        in_force(workspace)


def marks(book):
    return [price.confidential for price in book.prices if (price.accelerator, price.provider) == ("h200", "crusoe")]


def test_a_whole_file_is_marked_and_keeps_its_place_in_the_order(workspace, at, in_force):
    add_price_files(workspace, [at(3, "z.csv")])
    (added,) = add_price_files(workspace, [at(4, "bill.csv")], confidential=True)
    assert added.place == "prices/confidential/bill.csv"
    assert (crusoe(in_force(workspace)), marks(in_force(workspace))) == ([4], [True])
    add_price_files(workspace, [at(5, "a.csv")])
    assert (crusoe(in_force(workspace)), marks(in_force(workspace))) == ([5], [False])


def test_a_kept_file_can_be_marked_later_and_adding_it_again_does_not_undo_that(workspace, at, in_force):
    bill = at(4, "bill.csv")
    add_price_files(workspace, [bill])
    (workspace / "prices/bill.csv").write_bytes(bill.read_bytes().replace(b"\n", b"\r\n"))
    assert not add_price_files(workspace, [bill], confidential=True)[0].is_new
    assert add_price_files(workspace, [bill])[0].confidential
    assert [path.relative_to(workspace).as_posix() for path in workspace.rglob("*.csv")] == [
        "prices/confidential/bill.csv"
    ]


def test_the_next_file_of_a_confidential_name_is_confidential(workspace, at, in_force):
    add_price_files(workspace, [at(4, "bill.csv")], confidential=True)
    assert add_price_files(workspace, [at(5, "bill.csv")])[0].place == "prices/confidential/2-bill.csv"
    assert (crusoe(in_force(workspace)), marks(in_force(workspace))) == ([5], [True])


def test_one_name_in_both_folders_is_refused(workspace, at):
    add_price_files(workspace, [at(4, "bill.csv")], confidential=True)
    at(4, "bill.csv").rename(workspace / "prices/bill.csv")
    with pytest.raises(InputError, match=r"bill\.csv: is also in prices/"):
        workspace_files(workspace)


@pytest.mark.parametrize("confidential", [False, True])
@pytest.mark.parametrize("named", ["by name", "by its copy", "by the original", "by a renamed original"])
def test_removing_a_file_restores_what_it_replaced(workspace, at, in_force, named, confidential):
    add_price_files(workspace, [at(3, "good.csv")])
    before = (workspace / "prices/order.txt").read_bytes()
    (added,) = add_price_files(workspace, [at(40, "wrong.csv")], confidential=confidential)
    given = {
        "by name": Path("wrong.csv"),
        "by its copy": Path(added.place),
        "by the original": added.given,
        "by a renamed original": at(40, "other.csv"),
    }
    assert remove_price_files(workspace, [given[named]]) == [added.place]
    assert crusoe(in_force(workspace)) == [3]
    assert (workspace / "prices/order.txt").read_bytes() == before
    assert added.given.is_file()


def test_a_file_that_cannot_be_read_can_be_removed(workspace, at, in_force):
    add_price_files(workspace, [at(3, "good.csv")])
    (workspace / "prices/broken.csv").write_text("no,prices")
    remove_price_files(workspace, [Path("broken.csv")])
    assert crusoe(in_force(workspace)) == [3]


@pytest.mark.parametrize(
    ("name", "message"), [("a.csv", r"may be prices/a\.csv or prices/2-a\.csv"), ("god.csv", "did you mean 'good.csv'")]
)
def test_one_doubtful_name_removes_nothing(workspace, at, name, message):
    for usd, kept in ((3, "a.csv"), (4, "a.csv"), (5, "good.csv")):
        add_price_files(workspace, [at(usd, kept)])
    before = contents(workspace)
    with pytest.raises(InputError, match=message):
        remove_price_files(workspace, [Path("good.csv"), Path(name)])
    assert contents(workspace) == before


def test_a_number_that_the_user_put_in_a_name_is_part_of_it(workspace, at):
    add_price_files(workspace, [at(3, "8-gpu.csv")])
    with pytest.raises(InputError, match=r"unknown price file 'gpu\.csv'"):
        remove_price_files(workspace, [Path("gpu.csv")])
