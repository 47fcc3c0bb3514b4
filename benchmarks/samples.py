"""Profiles and price sheets of any size, made from the bundled example."""

import json
import random
from pathlib import Path
from typing import Any

from silicon_playbook.csv_text import csv_text
from silicon_playbook.inputs.files import read_yaml
from silicon_playbook.load import load_inputs
from silicon_playbook.resources import PARAMS_DIR

EXAMPLE = PARAMS_DIR / "profiles" / "frontier-70b.yaml"

_HEADER = ("accelerator", "provider", "procurement", "price", "per", "region", "offer_class")


def write_profile(path: Path, profile: dict[str, Any]) -> Path:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(profile, default=str), encoding="utf-8")
    return path


def proposals(folder: Path, count: int, open_to_newcomers: int = 0) -> list[Path]:
    """Variations on the example. All but the first few consider only the bundled providers."""
    providers = sorted({price.provider for price in load_inputs(EXAMPLE).prices.prices})
    paths = []
    for number in range(count):
        profile = read_yaml(EXAMPLE)
        profile["proposal"] |= {"id": f"proposal-{number}", "title": f"Proposal {number}"}
        profile["workloads"][0]["tokens"] = f"{4000 - 20 * number}B"
        if number >= open_to_newcomers:
            profile["consider"] = {"providers": providers}
        paths.append(write_profile(folder / f"proposal-{number}.json", profile))
    return paths


def more_workloads(path: Path, times: int) -> Path:
    """The example's workloads over again, each a little different, with limits that grow to match."""
    profile = read_yaml(EXAMPLE)
    training, serving = profile["workloads"]
    profile["workloads"] = [
        workload
        for number in range(times)
        for workload in (
            {**training, "name": f"training-{number}", "tokens": f"{4000 - 100 * number}B"},
            {**serving, "name": f"chat-{number}", "input_tokens": 1500 + 100 * number},
        )
    ]
    profile["finance"]["budget"] = f"{50 * times}M"
    profile["facility"]["power_limit_kw"] *= times
    return write_profile(path, profile)


def portfolio(path: Path, workloads: int, horizon_years: int) -> Path:
    """Fine-tuning and serving in turn, of three models, on any hardware."""
    draw, models = random.Random(workloads), ("llama-3.1-8b", "qwen3-32b", "llama-3.1-70b")

    def workload(number: int) -> dict[str, Any]:
        sizes = (
            {"kind": "serving", "average_requests_per_second": draw.randint(5, 40), "max_tpot_ms": 60}
            if number % 2
            else {"kind": "finetuning", "tokens": f"{draw.randint(1, 20)}B", "runs_per_year": draw.randint(2, 24)}
        )
        return {"name": f"workload-{number}", "model": draw.choice(models), **sizes}

    profile = {
        "proposal": {"id": "portfolio", "title": "Portfolio"},
        "finance": {"horizon_years": horizon_years},
        "workloads": [workload(number) for number in range(workloads)],
    }
    return write_profile(path, profile)


def newcomer_sheet(path: Path) -> Path:
    """One price, low enough to win wherever it is considered."""
    return _write_sheet(path, [("h100-sxm", "newcomer", "reserved-1y", 0.9, "chip-hour", "", "hyperscaler")])


def more_prices(path: Path, times: int) -> Path:
    """Rows that bring the price book to that many times its size: rivals of each rental, a little dearer."""
    bundled = load_inputs(EXAMPLE).prices.prices
    rentals = [price for price in bundled if price.procurement != "purchase" and price.includes_host]
    rows = []
    for number in range(len(bundled) * (times - 1)):
        price, rival = rentals[number % len(rentals)], 1 + number // len(rentals)
        amount = round(price.usd.median * (1 + rival / 100), 5)
        provider = f"rival-{rival}-{number % len(rentals)}"
        rows.append((price.accelerator, provider, price.procurement, amount, "chip-hour", "", price.offer_class))
    return _write_sheet(path, rows)


def _write_sheet(path: Path, rows: list[tuple[Any, ...]]) -> Path:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(csv_text([_HEADER, *rows]), encoding="utf-8", newline="")
    return path
