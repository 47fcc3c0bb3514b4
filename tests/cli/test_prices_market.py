import json
from datetime import date, timedelta

import pytest

from workspaces import playbook

pytestmark = pytest.mark.slow

HEADER = "accelerator,provider,procurement,price,per,as_of\n"


def test_every_form_is_narrowed_by_a_usual_spelling_and_shows_your_own_price(tmp_path):
    dated = date.today() - timedelta(days=10)
    (tmp_path / "own.csv").write_text(
        f"{HEADER}h200,Acme,18 months,3.21,chip-hour,{dated}\nl4,Acme,spot,0.3,chip-hour,\n"
    )
    playbook(tmp_path, "prices", "add", "own.csv")

    def shown(*flags):
        return playbook(tmp_path, "prices", "show", "--accelerator", "NVIDIA H200", *flags).stdout

    records = json.loads(shown("--json"))
    (own,) = (one for one in records if one["provider"] == "Acme")
    assert {one["accelerator"] for one in records} == {"h200"}
    assert (own["age_days"], own["market_median_usd"], own["market_sellers"]) == (10, None, 0)
    assert [line.split() for line in shown("--market").splitlines() if "Acme" in line] == [
        ["Acme", "(yours)", "$3.21", "10d"]
    ]
    assert [line.split(",")[0] for line in shown("own.csv", "--csv").splitlines()[1:]] == ["h200"]


def test_an_unknown_accelerator_and_two_forms_at_once_are_refused(tmp_path):
    assert "did you mean" in playbook(tmp_path, "prices", "show", "--accelerator", "h100-sxn", status=2).stderr
    assert "--market or --csv" in playbook(tmp_path, "prices", "show", "--market", "--csv", status=2).stderr
