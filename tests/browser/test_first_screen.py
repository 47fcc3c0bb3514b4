"""On a phone, the first screen of every example gives the outcome, the action, the cost and the next step."""

import pytest

from examples import PROFILES, example_report
from silicon_playbook.present.chapters import decision

pytestmark = pytest.mark.build

SCREEN = {"width": 390, "height": 720}
SHOW = """([title, answer]) => {
  document.querySelector(".pb-kicker").textContent = title;
  document.querySelector(".pb:has(.pb-headline)").innerHTML = answer;
}"""


@pytest.mark.parametrize("name", PROFILES)
def test_the_first_screen_holds_the_whole_answer(visit, book_url, name):
    """Each example's answer is set in the one book that was built, which spares a build for each."""
    report, page = example_report(name), visit(book_url + "index.html", viewport=SCREEN).page
    page.evaluate(SHOW, [f"{report.result.proposal.title} · v1", str(decision.answer(report))])
    parts = [
        page.locator(css).first for css in (".pb-standfirst .pb-badge", ".pb-headline", ".pb-action", ".pb-callout")
    ]
    assert max(box["y"] + box["height"] for box in (part.bounding_box() for part in parts)) <= SCREEN["height"]
    assert report.money(report.result.advised.tco) in parts[2].inner_text()
    assert parts[3].inner_text().startswith("Next step")
