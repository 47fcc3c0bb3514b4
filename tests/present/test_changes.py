import pytest

from silicon_playbook.narrative.changes import movement
from silicon_playbook.result.changes import Move


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ("$4", "$1", "from $4 to $1"),
        ("$4 to $5", "$1", "now $1 (it was $4 to $5)"),
        ("$4", "$1 to $2", "now $1 to $2 (it was $4)"),
        (None, "$1", "new at $1"),
        ("$4", None, "no longer there (it was $4)"),
    ],
)
def test_a_move_reads_one_way_even_between_ranges(old, new, words):
    assert movement(Move(cause="prices", key="price", label="Price", old=old, new=new, relevant=True)) == words
