"""Real files from the providers, against answers worked out apart from the code."""

from datetime import date

import pytest

from silicon_playbook.inputs.accelerator import load_accelerators
from silicon_playbook.inputs.prices.plausibility import read_checked
from silicon_playbook.inputs.prices.reading import PriceContext

ANSWERS = {
    "skypilot-aws-vms.csv": [
        ("h100-sxm", "p5.48xlarge", "us-east-1", "on-demand", 6.88),
        ("h100-sxm", "p5.48xlarge", "use1-az2", "spot", 2.406638),
        ("a100-80gb", "p4de.24xlarge", "us-east-1", "on-demand", 3.430881),
    ],
    "skypilot-gcp-vms.csv": [
        ("a100-40gb", "a2-highgpu-8g", "us-central1", "on-demand", 3.673385),
        ("h100-sxm", "a3-highgpu-8g", "us-east5", "on-demand", 12.365709),
        ("tpu-v5p", "tpu-v5p-8", "us-east5", "on-demand", 4.2),
    ],
    "skypilot-azure-vms.csv": [
        ("h100-sxm", "Standard_ND96isr_H100_v5", "eastus", "on-demand", 12.29),
        ("h100-sxm", "Standard_ND96isr_H100_v5", "eastus", "spot", 2.271192),
        ("mi300x", "Standard_ND96isr_MI300X_v5", "eastus2", "on-demand", 6),
    ],
    "skypilot-lambda-vms.csv": [
        ("h100-sxm", "gpu_8x_h100_sxm5", "us-east-1", "on-demand", 3.99),
        ("h100-sxm", "gpu_1x_h100_sxm5", "us-east-1", "on-demand", 4.29),
        ("h100-pcie", "gpu_1x_h100_pcie", "us-east-1", "on-demand", 3.29),
    ],
    "aws-price-list-bulk.json": [("a100-40gb", "p4d.24xlarge", "us-east-1", "on-demand", 4.096575)],
    "azure-retail-prices-v100.json": [
        ("v100", "Standard_NC24s_v3", "francecentral", "on-demand", 3.58025),
        ("v100", "Standard_NC24s_v3", "francecentral", "reserved-1y", 2.280594),
        ("v100", "Standard_NC24s_v3", "francecentral", "reserved-3y", 1.145662),
    ],
    "azure-retail-prices-h100-items.json": [
        ("h100-sxm", "Standard_ND96isr_H100_v5", "eastus", "on-demand", 12.29),
        ("a100-80gb", "Standard_NC48ads_A100_v4", "eastus2", "on-demand", 3.673),
        ("h100-sxm", "Standard_ND96isr_H100_v5", "spaincentral", "spot", 2.95255),
    ],
    "gcp-billing-skus-a2.json": [
        ("a100-40gb", "", "us-central1", "on-demand", 2.933908),
        ("a100-40gb", "a2-highgpu-1g", "us-central1", "on-demand", 3.673385),
    ],
    "gcp-billing-skus-gpus.json": [
        ("h100-sxm", "", "us-central1", "on-demand", 9.796550569),
        ("h100-sxm", "", "us-central1", "reserved-1y", 6.79880857),
        ("a100-80gb", "", "us-central1", "reserved-3y", 3.09659),
    ],
    "focus-1.0-sample.csv": [("a10g", "g5.4xlarge", "us-east-1", "on-demand", 1.624)],
}


@pytest.mark.parametrize("name", ANSWERS)
def test_prices_of_machines(read, shared, name):
    reading = read(shared / "price-files" / name)
    for *offer, usd in ANSWERS[name]:
        found = [
            [p.usd.median for p in prices if [p.accelerator, p.instance, p.zone or p.region, p.procurement] == offer]
            for prices in (reading.prices, reading.alternatives)
        ]
        assert (found[0] or found[1]) == [pytest.approx(usd, abs=1e-6)], offer


def test_the_only_gpu_row_of_the_aws_csv_is_rejected(read, shared):
    reading = read(shared / "price-files" / "aws-price-list-bulk.csv")
    assert not reading.prices
    assert "g5.48xlarge (SUSE, Dedicated, UnusedCapacityReservation) at $2.66283" in reading.skipped[1].example


def test_a_real_reservation_is_its_hours_and_its_fee(read, shared, tmp_path):
    lines = (shared / "price-files" / "aws-price-list-bulk.csv").read_text(encoding="utf-8").splitlines()
    text = "\n".join(lines[:8])
    as_plain_gpu = {"c6i.large": "g5.xlarge", "Dedicated": "Shared", "Windows": "Linux", "SQL Web": "NA"}
    for old, new in as_plain_gpu.items():
        text = text.replace(f'"{old}"', f'"{new}"')
    (tmp_path / "aws.csv").write_text(text, encoding="utf-8")
    assert [price.usd.median for price in read(tmp_path / "aws.csv").prices] == [pytest.approx(0.209272, abs=1e-6)]


def test_a_capacity_block_is_no_price(read, shared):
    assert len(read(shared / "price-files" / "aws-price-list-bulk.json").prices) == 1


def test_the_bill_adds_up(read, shared):
    (price,) = read(shared / "price-files" / "focus-1.0-sample.csv").prices
    assert price.billed_chip_hours == pytest.approx(6.283056, abs=1e-6)
    assert price.billed_chip_hours * price.usd.median == pytest.approx(10.203683, abs=1e-6)


def test_prices_of_tokens(read, shared):
    found = {
        price.listed_as: (price.input_usd_per_mtok, price.output_usd_per_mtok, price.retired_on)
        for price in read(shared / "price-files" / "litellm-model-prices.json").token_prices
    }
    assert found["cerebras/gpt-oss-120b"] == (0.35, 0.75, None)
    assert found["groq/openai/gpt-oss-120b"] == (0.33, 0.71, None)
    assert found["together_ai/meta-llama/Llama-3.3-70B-Instruct-Turbo"] == (1.04, 1.04, date(2026, 10, 22))


CASES = {
    "focus-eks-fee.csv": [("h100-sxm", "on-demand", 6.88)],
    "focus-reversal.csv": [("h100-sxm", "on-demand", 8)],
    "focus-azure-block.csv": [("a100-80gb", "on-demand", 3.673)],
    "mithril-vms.csv": [("h100-sxm", "spot", 1), ("h200", "spot", 1)],
    "runpod-vms.csv": [
        *(("h100-nvl", "on-demand", 3.07), ("h100-nvl", "spot", 1.65)),
        *(("h100-pcie", "on-demand", 2.39), ("h100-pcie", "spot", 1.25)),
    ],
    "shadeform-vms.csv": [
        *(("h100-pcie", "on-demand", 1.9), ("h100-pcie", "on-demand", 1.95)),
        ("h100-sxm", "on-demand", 2.99875),
    ],
    "vast-vms.csv": [("a100-80gb", "on-demand", 0.66)],
    "gcp-vms.csv": [("b200", "spot", 4.0758), ("b200", "spot", 4.2796)],
    "gcp-b200.json": [("b200", "reserved-1y", 11.1159), ("b200", "spot", 4.9542), ("h100-sxm", "on-demand", 9.796551)],
    "azure-future-and-unknown.json": [("h100-sxm", "on-demand", 11.061), ("h100-sxm", "on-demand", 12.29)],
    "sheet-gb300.csv": [("gb300", "on-demand", 18), ("h100-sxm", "on-demand", 10)],
}


@pytest.mark.parametrize("name", CASES)
def test_files_that_are_easily_misread(shared, name):
    context = PriceContext(load_accelerators(), today=date(2026, 12, 30))
    (reading,) = read_checked([shared / "cases" / "prices" / name], context)
    current = (price for price in reading.prices if not price.available_from)
    assert sorted((p.accelerator, p.procurement, round(p.usd.median, 6)) for p in current) == CASES[name]


def test_a_model_with_a_longer_name_is_another_model(in_force, shared):
    prices = in_force(None, shared / "cases" / "prices" / "litellm-names.json").token_prices
    found = [(price.model, price.input_usd_per_mtok) for price in prices if price.origin == "litellm-names.json"]
    assert found == [("glm-5", 1), ("glm-5v-turbo", 1.2), ("qwen3-max", 1.2), ("qwen3-max", 2.4), ("qwen3-max", 3)]
