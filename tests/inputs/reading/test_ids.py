import pytest
from hypothesis import given
from hypothesis import strategies as st

from silicon_playbook.inputs.reading.proposal import id_from, is_safe_id


def test_a_plain_title_gives_a_plain_id():
    assert id_from("Weekly fine-tunes of Llama 3.1") == "weekly-fine-tunes-of-llama-3.1"


def test_titles_that_differ_only_in_what_an_id_drops_stay_distinct():
    titles = ["推理集群", "训练集群", "C++ port", "C# port", "C port", "Café", "Cafe", "x" * 99, "x" * 100]
    assert len({id_from(title) for title in titles}) == len(titles)
    assert id_from("Café à Zürich").startswith("cafe-a-zurich-")


@given(st.text())
def test_any_title_gives_a_safe_id(title):
    assert is_safe_id(id_from(title))


@pytest.mark.parametrize(
    "unsafe", ["../out", "/etc", "a/b", "a\\b", "..", ".hidden", "Plan", "nul", "index.html", "_static"]
)
def test_an_unsafe_id_is_refused(problem, unsafe):
    assert problem("", f"proposal.id={unsafe}").key == "proposal.id"
