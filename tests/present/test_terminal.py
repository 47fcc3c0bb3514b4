import io

import pytest
from rich.console import Console

from examples import PROFILES, example_report
from silicon_playbook.narrative import summary
from silicon_playbook.present.terminal import print_decision
from silicon_playbook.report import Report

pytestmark = pytest.mark.slow


def printed(report, encoding="utf-8"):
    stream = io.TextIOWrapper(io.BytesIO(), encoding=encoding)
    print_decision(report, Console(file=stream, width=80))
    stream.seek(0)
    return stream.read()


def titled(title):
    report = example_report("startup-finetune")
    proposal = report.result.proposal.model_copy(update={"title": title})
    return Report(report.inputs, report.result.model_copy(update={"proposal": proposal}))


@pytest.mark.parametrize("name", PROFILES)
def test_the_decision_fits_80_columns_with_nothing_cut(name):
    report = example_report(name)
    text = printed(report)
    assert max(map(len, text.splitlines())) <= 80
    assert "…" not in text
    assert summary.headline(report) in " ".join(text.split())
    assert all(report.money(plan.tco) in text for plan in report.result.plans)


def test_a_title_is_neither_markup_nor_a_control_sequence():
    assert printed(titled("[bold]a[/b] :smile: \x1b[2J")).startswith("[bold]a[/b] :smile:  [2J\n")


def test_a_terminal_without_unicode_still_gets_the_decision():
    assert printed(titled("Café"), encoding="ascii").startswith("Caf?\n")
