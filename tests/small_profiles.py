"""Seeded proposals that are small enough for brute force, with every kind of work, contract and chip in hand."""

import os
import random

from cases import quote, quoted, serving, training

CHIPS = ("h100-sxm", "h100-sxm", "h100-sxm", "h200", "h200", "mi300x")


def seeds(count):
    """PLAYBOOK_SEEDS=100:400 tries those instead."""
    stated = os.environ.get("PLAYBOOK_SEEDS")
    return range(*map(int, stated.split(":"))) if stated else range(count)


def _sometimes(rng, chance, **choices):
    return {key: rng.choice(values) for key, values in choices.items() if rng.random() < chance}


def _dates(rng):
    return _sometimes(rng, 0.15, starts=["2027-04-01", "2027-08-01"], ends=["2027-11-01", "2028-01-01"])


def random_serving(rng, name):
    return serving(
        name=name,
        model=rng.choice(["llama-3.1-8b", "qwen3-32b"]),
        average_requests_per_second=rng.choice([1, "20 to 60", 150]),
        peak_to_average=rng.choice([1.1, 3]),
        growth_per_year=rng.choice([0, "-20%", "10% to 50%"]),
        **_dates(rng),
    )


def _training(rng, name):
    work = training(name=name, tokens=rng.choice(["10B", "100B", "200B to 400B"]), deadline_days=rng.choice([7, 30]))
    if rng.random() < 0.3:
        del work["runs_per_year"]
        return work | {"run_dates": sorted(rng.sample(["2027-01-01", "2027-03-01", "2027-03-10", "2027-10-01"], 2))}
    return work | {"runs_per_year": rng.choice([1, 4, 12, 30]), **_dates(rng)}


def _batch(rng, name):
    load = {"requests_per_month": rng.choice(["5M", "300M"]), "deadline_hours": rng.choice([4, 24, 300])}
    return {"name": name, "kind": "batch", "model": "llama-3.1-8b", **load, **_dates(rng)}


def _rl(rng, name):
    size = {"rollouts": rng.choice(["200k", "2M"]), "input_tokens": 1000, "output_tokens": 3000}
    pace = {"deadline_days": rng.choice([5, 14]), "runs_per_year": rng.choice([2, 12])}
    return {"name": name, "kind": "rl", "model": "llama-3.1-8b", **size, **pace}


def random_quote(rng, provider):
    chip, way = rng.choice(CHIPS), rng.choice(["on-demand", "reserved", "reserved", "purchase"])
    terms = _sometimes(rng, 0.2, max_chips=[16, 64], available_from=["2027-04-01", "2027-09-01"])
    if way == "purchase":
        return quote(chip, way, rng.choice([12_000, 30_000]), provider=provider, **terms)
    if way == "reserved":
        terms |= _sometimes(rng, 0.2, prepayment=["25%"], credits=[50_000], min_chips=[16], discount=["10%"])
        terms["term_months"] = rng.choice([3, 6, 12, 18, 36])
    price = rng.uniform(1.2, 3) if way == "reserved" else rng.uniform(2.5, 6)
    return quote(chip, way, round(price, 2), provider=provider, **terms)


def small_profile(seed, most_workloads=2):
    """The first quote can always start on time, so that no plan starts late."""
    rng = random.Random(seed)
    kinds = [random_serving, random_serving, _training, _training, _batch, _rl]
    workloads = [
        rng.choice(kinds)(rng, name) | _sometimes(rng, 0.1, dedicated=[True])
        for name in "abc"[: rng.randint(1, most_workloads)]
    ]
    at_once = quote("h100-sxm", "on-demand", rng.choice([3.5, 7]), provider="cloud")
    profile = {
        "workloads": workloads,
        "quotes": [at_once, *(random_quote(rng, f"seller{at}") for at in range(rng.randint(1, 3)))],
        "finance": {"horizon_years": rng.choice([1, 2, 2, 2.5])},
        "facility": {"site": "own", **_sometimes(rng, 0.3, power_limit_kw=[25, 60])},
    }
    if rng.random() < 0.35:
        lot = _sometimes(rng, 0.5, resale_value=[8000, "15k to 20k"], bought=["2022-09-01", "2025-01-01"])
        profile["owned"] = [{"accelerator": "h100-sxm", "chips": rng.choice([8, 16, 40]), **lot}]
    if rng.random() < 0.25:
        signed = {"accelerator": rng.choice(CHIPS[:5]), "provider": rng.choice(["cloud", "seller0"]), "price": 3}
        ends = rng.choice(["2027-06-30", "2028-03-31"])
        profile["commitments"] = [signed | {"chips": rng.choice([8, 32]), "per": "chip-hour", "ends": ends}]
        profile["commitments"][0] |= _sometimes(rng, 0.4, starts=["2027-03-01", "2027-04-14"])
    return profile


def with_two_fleets(seed):
    """Owned H100s, and H200s that are signed for."""
    rng = random.Random(seed)
    lot = _sometimes(rng, 0.5, resale_value=[8000], bought=["2022-03-01"])
    dates = {"starts": rng.choice(["2026-06-01", "2027-05-01"]), "ends": rng.choice(["2027-09-15", "2028-12-31"])}
    signed = {"accelerator": "h200", "provider": "old", "chips": rng.choice([4, 24]), "price": 3, "per": "chip-hour"}
    owned = {"accelerator": "h100-sxm", "chips": rng.choice([8, 24])}
    return small_profile(seed) | {"owned": [owned | lot], "commitments": [signed | dates]}


def inputs_for(profile, **changes):
    sections = profile | changes
    return quoted(*sections.pop("workloads"), **sections)
