import json
import re

import pytest
from altair.utils.schemapi import SchemaValidationError

from silicon_playbook.present.charts import colours, encodings
from silicon_playbook.present.charts.figure import Figure
from silicon_playbook.resources import BOOK_DIR

HOSTILE = "</script><b>{{ 7*7 }} datum.x $5M"


def bars(label):
    row = {
        "label": label,
        "platform": label,
        "value": 2e9,
        "low": 1e9,
        "high": 3e9,
        "figure": "",
        "range": "",
    }
    legend = {label: colours.GOOD}
    return Figure(label, encodings.ranged_bars([row], encodings.money_axis("Cost", "EUR"), legend), label, legend)


def test_a_label_stays_text_in_the_page_and_in_the_picture():
    figure = bars(HOSTILE)
    html = str(figure.html())
    spec = json.loads(re.search(r"<script[^>]*>(.*?)</script>", html)[1])
    assert [row["label"] for rows in spec["datasets"].values() for row in rows] == [HOSTILE]
    assert "<b>" not in html
    assert "&lt;/script&gt;&lt;b&gt;{{ 7*7 }} datum.x $5M" in figure.svg()


def test_a_money_axis_uses_the_reports_currency_and_suffixes():
    assert ">€2B<" in bars("a").svg()


def test_an_invalid_chart_is_refused():
    with pytest.raises(SchemaValidationError):
        Figure("", encodings.chart([{"x": 1}]), "").html()


@pytest.mark.parametrize("colour", [colours.INK, colours.MUTED, colours.GRID, colours.PAPER, colours.ACCENT])
def test_the_stylesheet_repaints_each_neutral_colour(colour):
    css = (BOOK_DIR / "_static" / "playbook.css").read_text(encoding="utf-8")
    assert f'[fill="{colour}"]' in css
    assert f'[stroke="{colour}"]' in css


def test_lines_on_one_platform_get_different_shades():
    shades = colours.series_colours({"H100": "cuda", "TPU": "xla", "B200": "cuda"})
    assert shades == {"H100": "#009e73", "TPU": "#2479c2", "B200": "#80ceb9"}


def test_a_long_label_is_drawn_whole_on_a_phone():
    label = (
        "Rent B200s from Hyperstack for catalogue model and shopping assistant; "
        "rent H100 SXM from Vast.ai for listing enrichment (status quo)"
    )
    bars = encodings.chart([{"label": label, "cost": 1}]).mark_bar()
    drawn = bars.encode(x="cost:Q", y=encodings.rows("label", [label], spare=encodings.FIGURE_WIDTH))
    svg = Figure("A title", drawn, "A chart", height=encodings.rows_height([label])).svg(width=358)
    lines = re.findall(r"<tspan[^>]*>([^<]*)</tspan>", svg)
    assert len(lines) == 4
    assert " ".join(lines) == label
