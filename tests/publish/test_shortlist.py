import pytest

from silicon_playbook.load import load_inputs
from silicon_playbook.publish.shortlist import needs_a_version, shortlist_moved
from silicon_playbook.study import analyze_inputs
from workspaces import small_workspace, write_profile, write_sheet


@pytest.fixture(scope="module")
def analysed(tmp_path_factory):
    """A server's price is two years old, and the sheet's rows are newer than the proposal's start."""
    folder = small_workspace(tmp_path_factory.mktemp("ageing"))
    (folder / "prices/old.csv").write_text(
        "accelerator,provider,procurement,price,per,chips,offer_class,as_of\n"
        "h100-sxm,acme,purchase,60000,node,8,list,2025-01-01\n"
    )
    profile = write_profile(folder / "tuning.yaml", tokens="200B")

    def with_prices(*rows):
        sheets = [write_sheet(folder / "new.csv", *rows, as_of="2027-02-01")] if rows else []
        inputs = load_inputs(profile, folder, ["consider.procurement=[on-demand, purchase]"], sheets)
        return inputs, analyze_inputs(inputs)

    return with_prices


def test_an_old_price_that_has_only_grown_older_needs_no_version(analysed):
    (_, recorded), (inputs, result) = analysed(), analysed(("l4", "elsewhere", 0.5))
    assert shortlist_moved(recorded, result)
    assert not needs_a_version(recorded, inputs, result)


def test_a_cent_on_the_runner_up_does(analysed):
    assert needs_a_version(analysed()[1], *analysed(("h200", "rival", 6.01)))


def test_so_does_a_price_that_has_become_confidential(analysed):
    inputs, result = analysed()
    assert needs_a_version(result, inputs, result.model_copy(update={"confidential": True}))
