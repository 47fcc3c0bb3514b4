"""What providers' price lists leave unsaid: the card, the way of buying, the day and the prompt's length."""

import csv
import json
from datetime import date

import pytest

from silicon_playbook.inputs.accelerator import load_accelerators
from silicon_playbook.inputs.prices.formats import extract
from silicon_playbook.inputs.prices.plausibility import read_checked
from silicon_playbook.inputs.prices.reading import PriceContext

TODAY = date(2026, 12, 15)


@pytest.fixture
def listing(tmp_path):
    def write_and_read(content, name="list.json", today=TODAY):
        with (tmp_path / name).open("w", newline="") as file:
            csv.writer(file).writerows(content) if name.endswith(".csv") else json.dump(content, file)
        return read_checked([tmp_path / name], PriceContext(load_accelerators(), today=today))[0]

    return write_and_read


def vms(instance, name, count=1, info=""):
    header = "InstanceType", "AcceleratorName", "AcceleratorCount", "GpuInfo", "Price", "SpotPrice", "Region"
    return [header, (instance, name, count, info, 2 * count, 2 * count, "north")]


def gpu_info(size, total=None, name=""):
    return str({"Gpus": [{"Name": name, "MemoryInfo": {"SizeInMiB": size}}], "TotalGpuMemoryInMiB": total or size})


@pytest.mark.parametrize(
    ("cloud", "row", "card"),
    [
        ("runpod", ("8x_H100_SECURE", "H100", 8), "h100-pcie"),
        ("runpod", ("8x_H100-SXM_SECURE", "H100-SXM", 8, gpu_info(80, 640)), "h100-sxm"),
        ("acme", ("big", "H100", 1, gpu_info(80, name="H100 PCIe")), "h100-pcie"),
        ("acme", ("big", "H100", 1, gpu_info(95830)), "h100-nvl"),
        ("acme", ("slice", "H100", 1, gpu_info(20480)), "h100-20gb"),
        ("shadeform", ("acme_H100x8-NVLINK", "H100", 8, gpu_info(80, 640)), "h100-pcie"),
        ("shadeform", ("acme_H100-sxm5x8-NVLINK", "H100", 8, gpu_info(80, 640)), "h100-sxm"),
        ("shadeform", ("acme_H100-nvlx2", "H100", 2), "h100-nvl"),
        ("vast", ("1x-A100_SXM4-32-65536", "A100", 1, gpu_info(81920)), "a100-80gb"),
        ("vast", ("2x-A100_SXM4-32-65536", "A100", 2, gpu_info(81920)), "a100-40gb"),
        ("acme", ("two", "A100", 2, gpu_info(81920, 163840)), "a100-80gb"),
        ("acme", ("a100-80gb.x8", "A100", 8), "a100-80gb"),
        ("acme", ("one", "A100", 1), "a100-40gb"),
        ("acme", ("one", "A100-80GB", 1), "a100-80gb"),
        ("vast", ("1x-H200_NVL-32-65536", "H200", 1, gpu_info(143771)), "h200-nvl"),
        ("vast", ("1x-RTX_PRO_6000_WS-32-65536", "RTXPRO6000WS", 1, gpu_info(97887)), "rtx-pro-6000-ws"),
    ],
)
def test_one_name_is_the_card_that_the_row_describes(listing, cloud, row, card):
    assert {price.accelerator for price in listing(vms(*row), f"{cloud}-vms.csv").prices} == {card}


@pytest.mark.parametrize(
    ("name", "row"),
    [
        ("mithril-vms.csv", ("big", "H100", 8)),
        ("vms.csv", ("h100-80gb.sxm.8x", "H100", 8)),
        ("gcp-vms.csv", ("", "B200", 8)),
        ("gcp-vms.csv", ("", "GB200", 4)),
    ],
)
def test_a_bid_or_a_booked_rate_is_not_on_demand(listing, name, row):
    reading = listing(vms(*row), name)
    assert [price.procurement for price in reading.prices] == ["spot"]
    assert any("left out" in warning for warning in reading.warnings)


def sku(description, usd, usage="OnDemand", unit="h"):
    dated = usd if isinstance(usd, dict) else {"2026-07-01": usd}
    pricing = [
        {
            "effectiveTime": f"{day}T00:00:00Z",
            "pricingExpression": {"usageUnit": unit, "tieredRates": [{"unitPrice": {"nanos": amount * 1e9}}]},
        }
        for day, amount in dated.items()
    ]
    category = {"resourceGroup": "GPU", "usageType": usage}
    return {"description": description, "category": category, "serviceRegions": ["north"], "pricingInfo": pricing}


@pytest.mark.parametrize(
    ("description", "instance", "procurement"),
    [
        ("Spot Preemptible A4 Nvidia B200 (1 gpu slice) running in Americas", "a4-highgpu-8g", "spot"),
        ("DWS Defined Duration A4 Nvidia B200 (1 gpu slice) running in Americas", "a4-highgpu-8g", "flex-start"),
        ("DWS Calendar Mode A4 Nvidia B200 (1 gpu slice) running in Americas", "a4-highgpu-8g", "block"),
        ("Reserved A4 Nvidia B200 (1 gpu slice) in Americas in Calendar Mode", "a4-highgpu-8g", "block"),
        ("TPU7x running in Americas", "tpu7x-standard-4t", "on-demand"),
        ("TPU7x attached to Spot Preemptible VMs running in London", "tpu7x-standard-4t", "spot"),
    ],
)
def test_a_skus_description_outranks_its_usage_type(listing, description, instance, procurement):
    (price,) = listing({"skus": [sku(description, 8)]}).prices
    assert (price.instance, price.procurement, price.usd.median, price.includes_host) == (
        instance,
        procurement,
        8,
        True,
    )


@pytest.mark.parametrize(
    ("gpu", "series", "instance", "usd"),
    [
        ("Nvidia H100 Mega 80GB GPU", "A3Plus", "a3-megagpu-8g", 8.494),
        ("Nvidia H100 80GB Mega GPU", "A3Plus", "a3-megagpu-8g", 8.494),
        ("RTX 6000 96GB", "G4", "g4-standard-384", 8.66),
    ],
)
def test_googles_newer_machines(listing, gpu, series, instance, usd):
    core, ram = (f"{series} Instance {part} running in Americas" for part in ("Core", "Ram"))
    skus = sku(f"{gpu} running in Americas", 8), sku(core, 0.01), sku(ram, 0.001, unit="GiBy.h")
    assert {price.instance: price.usd.median for price in listing({"skus": skus}).prices}[instance] == pytest.approx(
        usd
    )


CHANGES = {"2027-02-01": 10, "2025-01-01": 14, "2026-09-01": 12}
AZURE = [
    {"armSkuName": "Standard_ND96isr_H100_v5", "retailPrice": 8 * usd, "effectiveStartDate": day}
    for day, usd in CHANGES.items()
]
AWS = [
    ("TermType", "Unit", "PricePerUnit", "Instance Type", "EffectiveDate", "MarketOption"),
    *(("OnDemand", "Hrs", 8 * usd, "p5.48xlarge", day, "OnDemand") for day, usd in CHANGES.items()),
]
AWS_TERMS = {
    day: {"effectiveDate": day, "priceDimensions": {"a": {"unit": "Hrs", "pricePerUnit": {"USD": 8 * usd}}}}
    for day, usd in CHANGES.items()
}
AWS_JSON = {
    "PriceList": [{"product": {"attributes": {"instanceType": "p5.48xlarge"}}, "terms": {"OnDemand": AWS_TERMS}}]
}
GOOGLE = {"skus": [sku("TPU7x running in Americas", CHANGES)]}


@pytest.mark.parametrize(
    "file", [(AZURE, "a.json"), (AWS, "b.csv"), (AWS_JSON, "c.json"), (GOOGLE, "d.json")], ids=lambda file: file[1]
)
def test_a_price_that_starts_later_waits_for_its_day(listing, file):
    reading = listing(*file)
    assert [(p.usd.median, p.as_of, p.available_from, p.valid_until) for p in reading.prices] == [
        (12, date(2026, 9, 1), None, date(2027, 1, 31)),
        (10, date(2026, 9, 1), date(2027, 2, 1), None),
    ]
    assert not any("above its on-demand" in warning for warning in reading.warnings)
    (price,) = listing(*file, today=date(2027, 2, 1)).prices
    assert (price.usd.median, price.available_from) == (10, None)


def test_a_priced_capacity_block_is_a_block(listing):
    (price,) = listing([AWS[0], ("OnDemand", "Hrs", 48, "p5.48xlarge", "", "CapacityBlock")], "aws.csv").prices
    assert (price.procurement, price.usd.median) == ("block", 6)


def test_azure_may_price_a_block_of_hours(listing):
    (price,) = listing([AZURE[2] | {"unitOfMeasure": "10 Hours", "retailPrice": 960}]).prices
    assert price.usd.median == 12


def costs(usd, suffix=""):
    return {f"input_cost_per_token{suffix}": usd / 1e6, f"output_cost_per_token{suffix}": 4 * usd / 1e6}


@pytest.mark.parametrize(
    "tiers",
    [
        {"tiered_pricing": [costs(2) | {"range": [200e3, 1e6]}, costs(1) | {"range": [0, 200e3]}]},
        costs(1) | costs(2, "_above_200k_tokens"),
    ],
)
def test_each_tier_is_a_price_for_prompts_up_to_its_end(listing, tiers):
    prices = listing({"acme/big": {"litellm_provider": "acme", "max_input_tokens": 500_000, **tiers}}).token_prices
    assert [(p.model, p.input_usd_per_mtok, p.output_usd_per_mtok, p.max_input_tokens) for p in prices] == [
        ("big", 1, 4, 200_000),
        ("big", 2, 8, 500_000),
    ]


@pytest.mark.parametrize(
    ("name", "listed"),
    [
        *((name, True) for name in ("skypilot-aws.csv", "aws.csv", "aws-bulk.json", "azure.json", "gcp.json")),
        ("focus.csv", False),
    ],
)
def test_only_a_providers_public_file_is_listed_even_as_an_extract(read, fixtures, tmp_path, name, listed):
    reading = read(fixtures / name)
    kept = extract.dump(reading, 1)
    of_the_last_release = kept.replace(b'"listed":true,', b"").replace(b'"listed":false,', b"")
    for content in (kept, of_the_last_release):
        (tmp_path / "x.extract.json").write_bytes(content)
        assert {price.listed for price in (*reading.prices, *read(tmp_path / "x.extract.json").prices)} == {listed}
