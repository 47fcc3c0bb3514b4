import shutil

import pytest

from silicon_playbook.inputs.prices.price import Price
from silicon_playbook.inputs.prices.reading import PricesRead
from silicon_playbook.inputs.ranges import Range
from silicon_playbook.publish.indexes import market_page
from silicon_playbook.publish.records import Record
from silicon_playbook.publish.secrets import Secrets
from silicon_playbook.publish.source import Book
from silicon_playbook.publish.workspace import Workspace
from workspaces import FORMAT_1

pytestmark = pytest.mark.build


@pytest.mark.build
def test_the_front_page_leads_to_a_market_of_public_listings_alone(story):
    front, market = ((story.folder / "_build/site" / name).read_text("utf-8") for name in ("index.html", "market.html"))
    assert 'href="market.html"' in front
    assert "with its age on 1 Jan 2027" in market
    assert not [word for word in ("rival", "acme", "elsewhere", "cut.csv", "bluebird") if word in market.lower()]


def test_records_of_the_first_release_make_no_market_page(tmp_path):
    old = Record(shutil.copytree(FORMAT_1 / "tuning", tmp_path / "tuning") / "v2")
    assert market_page(Book.of(Workspace.at(tmp_path)), [old]) is None


@pytest.mark.build
def test_a_listing_that_is_marked_confidential_after_a_build_withholds_that_version(story, monkeypatch):
    record = Record(story.folder / "reports/odd/v1")
    usd, inputs = Range.exactly(1.23), record.inputs()
    listing = Price(accelerator="l4", provider="Ant", procurement="spot", usd=usd, listed=True, origin="ant-vms.csv")
    prices = inputs.prices.model_copy(update={"listings": (listing,)})
    monkeypatch.setattr(Record, "inputs", lambda _: inputs.model_copy(update={"prices": prices}))
    file = PricesRead(format="a price list", prices=(listing,))
    assert Secrets([("ant-vms.csv", file)]).disclosure(record, [record]) is None
    assert Secrets([("ant-vms.csv", file.stamped(confidential=True))]).disclosure(record, [record]).kind == "tells"
