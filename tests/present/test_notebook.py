"""Notebooks outside a build: under plain Papermill, and from `book/` as in JupyterLab."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path
from urllib.parse import unquote

import altair as alt
import pandas as pd
import pytest

from examples import PROFILES
from silicon_playbook import InputError, PlaybookError, open_report
from silicon_playbook.load import load_inputs
from silicon_playbook.present import exploring
from silicon_playbook.present.charts import plain
from silicon_playbook.report import Report
from silicon_playbook.resources import BOOK_DIR
from workspaces import playbook, read_json, small_workspace, write_profile, write_sheet

ODD = "<script>alert(1)</script>"


def papermill(notebook, folder, *arguments):
    """All the HTML that the cells show."""
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    done = subprocess.run(
        [sys.executable, "-m", "papermill", notebook, "-", *arguments],
        cwd=folder,
        env={**os.environ, "PATH": path},
        capture_output=True,
        encoding="utf-8",
    )
    assert done.returncode == 0, done.stderr
    outputs = (output for cell in json.loads(done.stdout)["cells"] for output in cell.get("outputs", ()))
    return "".join("".join(output.get("data", {}).get("text/html", "")) for output in outputs)


@pytest.mark.build
def test_a_copied_chapter_opens_the_team_s_profile_with_its_prices(tmp_path):
    name = 'plans/é "q3".yaml'
    playbook(tmp_path, "init", tmp_path / name, "--book")
    write_profile(tmp_path / name)
    write_sheet(tmp_path / "prices/list.csv", ("h100-sxm", "acme", 2))
    assert not any(str(tmp_path) in path.read_text(encoding="utf-8") for path in tmp_path.glob("book/*.ipynb"))
    page = papermill("decision.ipynb", tmp_path / "book")
    assert "acme" in page.lower()
    assert 'body[data-jp-theme-light="false"]' in page
    assert "This is a what-if" not in page
    assert set(re.findall(r'<div class="pb( [^"]*)?">', page)) == {" tex2jax_ignore mathjax_ignore"}


@pytest.mark.build
def test_the_exploring_notebook_maps_the_winners_of_a_what_if(tmp_path):
    write_profile(tmp_path / "tuning.yaml", providers=("acme", ODD), workload=ODD)
    write_sheet(tmp_path / "prices/list.csv", ("h100-sxm", "acme", 2), ("h200", ODD, 0.5))
    given = ["-p", "profile", "tuning.yaml", "-p", "settings", f"proposal.title={ODD}"]
    given += ["-p", "y", "consider.providers", "-p", "y_values", f"acme, {ODD}"]
    page = papermill(BOOK_DIR / "explore.ipynb", tmp_path, *given)
    assert ODD not in page
    assert re.search(r"This is a what-if.*<code>proposal.title=&lt;script&gt;", page)
    assert re.search(r"<figcaption>“Rent H100[^<]*” wins 3 of 6 cases; “Rent H200[^<]*” wins 3</figcaption>", page)
    assert "Runs a year for &lt;script&gt;" in page


@pytest.mark.slow
@pytest.mark.parametrize("name", PROFILES)
def test_every_example_has_two_usual_inputs_to_explore(name, monkeypatch):
    monkeypatch.setattr(Report, "plans_in_view", ())
    across, up = exploring.axes(Report(load_inputs(PROFILES[name]), None), PROFILES[name], ("", []), ("", []))
    assert across.key.startswith("workloads.")
    assert (up.key, len(across.values)) == ("finance.horizon_years", 3)


@pytest.fixture
def profile(tmp_path, monkeypatch):
    monkeypatch.chdir(small_workspace(tmp_path))
    return read_json(write_profile(tmp_path / "tuning.yaml"))


def test_the_usual_values_are_only_those_that_the_profile_accepts(profile):
    del profile["workloads"][0]["runs_per_year"]
    profile["workloads"][0]["run_dates"] = ["2027-02-01", "2029-06-01"]
    across, up = exploring.axes(open_report(profile), profile, ("", []), ("", []))
    assert (across.key, across.labels, up.values) == ("workloads.tune.tokens", ["10B", "20B", "40B"], [3, 5])


@pytest.mark.parametrize(
    ("x", "y", "message"),
    [
        (("finance.budget", []), ("", []), "finance.budget: has no values"),
        (("", [1, 2]), ("", []), "values need the key of their input"),
        (("finance.budget", "[5M]"), ("", []), "is not a JSON list"),
        (("finance.budget", [1]), ("finance.budget", [2]), "is given for both axes"),
    ],
)
def test_half_given_axes_are_refused(profile, x, y, message):
    with pytest.raises(InputError, match=message):
        exploring.axes(open_report(profile), profile, x, y)


def test_plans_that_share_a_label_are_told_apart_and_the_finding_counts_them():
    cases = pd.DataFrame({"plan": ["a", "b", "b", None, "c"], "label": ["H100", "H100", "H100 at Acme", None, "TPU"]})
    cases["winner"] = exploring.winners(cases)
    assert list(cases.winner) == ["H100 (1)", "H100 (2)", "H100 (2)", "No plan fits", "TPU"]
    finding = "“H100 (2)” wins 2 of 5 cases; “H100 (1)” wins 1; another plan wins 1; no plan fits in 1"
    assert exploring.finding(cases) == finding


def test_where_no_case_has_a_plan_the_map_says_so():
    cases = pd.DataFrame({"plan": [None], "label": [None], "platform": [None]}).astype("str")
    cases["winner"] = exploring.winners(cases)
    assert (exploring.finding(cases), list(exploring.colours(cases))) == ("No plan fits in any case", ["No plan fits"])


@pytest.fixture
def renderer():
    before = alt.renderers.active
    plain.enable()
    yield
    alt.renderers.enable(before)


BARS = alt.Chart(pd.DataFrame({"name": [ODD, "other"], "cost": [1, 2]})).mark_bar().encode(x="cost", y="name")


@pytest.mark.parametrize(
    "chart",
    [
        BARS.properties(title=ODD),
        BARS + BARS,
        BARS | BARS,
        BARS.facet("name"),
        BARS.encode(column="name"),
        BARS.encode(x=alt.X(alt.repeat(), type="quantitative")).repeat(["cost"]),
        BARS.properties(width=200).interactive(),
    ],
    ids=["titled", "layers", "concatenation", "facet", "column", "repeat", "own width"],
)
def test_a_plain_chart_is_drawn_with_no_network(renderer, chart):
    page = chart._repr_mimebundle_()["text/html"]
    assert ">other</text>" in unquote(re.search(r'src="data:image/svg[^"]*"', page)[0])
    assert re.findall(r"<script[^>]*>", page) == ['<script type="application/json">']
    assert set(re.findall(r"https://([\w.]+)", page)) == {"vega.github.io"}  # The name of its schema.


def test_a_chart_of_data_at_an_address_is_refused(renderer):
    with pytest.raises(PlaybookError, match="read the chart's data into a DataFrame"):
        (BARS | alt.Chart("cars.json").mark_point())._repr_mimebundle_()
