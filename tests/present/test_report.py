import pytest

from examples import example_report
from silicon_playbook import InputError, analyze
from silicon_playbook.present.report import open_report
from workspaces import read_json, small_workspace, write_profile


def record(folder, report, title):
    proposal = report.result.proposal.model_copy(update={"title": title})
    result = report.result.model_copy(update={"proposal": proposal})
    (folder / "inputs.json").write_text(report.inputs.model_dump_json(), encoding="utf-8")
    (folder / "results.json").write_text(result.model_dump_json(), encoding="utf-8")
    return folder / "inputs.json"


@pytest.mark.slow
def test_a_record_is_read_not_analysed_and_is_never_stale(tmp_path):
    report = example_report("startup-finetune")
    path = record(tmp_path, report, "As recorded")
    assert open_report(path).result.proposal.title == "As recorded"
    assert open_report(record(tmp_path, report, "Replaced")).result.proposal.title == "Replaced"


@pytest.fixture
def profile(tmp_path, monkeypatch):
    monkeypatch.chdir(small_workspace(tmp_path))
    return write_profile(tmp_path / "tuning.yaml")


@pytest.mark.parametrize(
    "settings", [["finance.horizon_years=2"], "finance.horizon_years=2", '["finance.horizon_years=2"]']
)
def test_settings_come_as_a_list_or_as_papermill_gives_them(profile, settings):
    report = open_report(profile, settings)
    assert (report.result.horizon_months, report.settings) == (24, ("finance.horizon_years=2",))
    assert repr(report) == "<Report of tuning, with finance.horizon_years=2: see .result, .inputs and .tables>"


@pytest.mark.parametrize("settings", [None, 7, {"a": "b"}, [7], b"a=b", "[a=b]", '{"a": "b"}', "[[]]", "[" * 100_000])
def test_other_settings_are_refused(profile, settings):
    with pytest.raises(InputError, match=r"^settings: expected a list of KEY=VALUE"):
        open_report(profile, settings)


def test_a_record_takes_no_settings(profile, tmp_path):
    path = record(tmp_path, open_report(profile), "As recorded")
    assert open_report(path, "[]").result.proposal.title == "As recorded"
    with pytest.raises(InputError, match="is a record, which is read as it stands"):
        open_report(path, ["finance.horizon_years=2"])


def test_a_mapping_opens_as_its_file_does(profile):
    assert open_report(read_json(profile)).result == analyze(profile)


@pytest.mark.parametrize("folder", ["book", "book/drafts"])
def test_from_the_book_the_workspace_is_the_folder_above_it(profile, folder, monkeypatch):
    (profile.parent / folder).mkdir(exist_ok=True)
    monkeypatch.chdir(folder)
    assert open_report("tuning.yaml").result.best.placements[0].provider == "acme"
    assert analyze("tuning.yaml").best.placements[0].provider == "acme"


@pytest.mark.parametrize("folder", ["book", "book/team"])
def test_a_workspace_may_be_called_book_or_lie_under_one(tmp_path, folder, monkeypatch):
    monkeypatch.chdir(small_workspace(tmp_path / folder))
    assert open_report(write_profile(tmp_path / "tuning.yaml")).result.best.placements[0].provider == "acme"


@pytest.mark.parametrize("recorded", [False, True])
def test_what_one_chapter_does_to_its_report_does_not_reach_the_next(profile, recorded):
    path = record(profile.parent, open_report(profile), "As recorded") if recorded else profile
    first = open_report(path)
    first.result.best.costs.clear()
    first.inputs.catalogue.platforms.clear()
    second = open_report(path)
    assert second.result.best.costs
    assert second.inputs.catalogue.platforms
