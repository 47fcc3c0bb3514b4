"""Valid profiles as people write them. `json.dumps` of one is a profile's text."""

import json
from datetime import date, timedelta

from dateutil.relativedelta import relativedelta
from hypothesis import strategies as st

from silicon_playbook.inputs.prices.plausibility import bundled_reading
from silicon_playbook.load import load_inputs

ACCELERATORS = ["h100-sxm", "h200", "a100-80gb", "b200", "mi300x", "trainium2", "tpu-v5p", "cs-3", "rtx-4090"]
LANGUAGE_MODELS = [
    "llama-3.2-1b",
    "llama-3.1-8b",
    "qwen3-32b",
    "llama-3.3-70b",
    "mixtral-8x7b",
    "deepseek-v3",
    {"params": "150B"},
    {"params": "400B", "active_params": "20B"},
]
NETWORKS = [{"flops_per_sample": "8G", "memory_gb": 0.1}, {"flops_per_sample": "2T", "memory_gb": 30}]
PRECISIONS = ["bf16", "fp16", "fp8", "int8", "fp4", "int4"]
RENTALS = ["on-demand", "spot", "reserved-1y", "reserved-3y", "reserved", "hosted"]
CHECKS = ["operators", "throughput", "numerics", "scale", "failures", "monitoring"]
TITLES = ["A plan", "<script>alert(1)</script>", "$5M and $6M | {{ 7*7 }}", "=SUM(A1)", "Société 東京"]


def one_of(*values):
    return st.sampled_from(values)


def some_of(values):
    return st.lists(st.sampled_from(values), min_size=1, max_size=3, unique=True)


def uncertain(*ascending):
    """One of the values, or a range between two of them."""
    ends = st.lists(st.integers(0, len(ascending) - 1), min_size=1, max_size=2, unique=True).map(sorted)
    return ends.map(lambda places: " to ".join(str(ascending[place]) for place in places))


def mapping(required=None, **optional):
    return st.fixed_dictionaries(required or {}, optional=optional)


COMMON = {
    "precisions": some_of(PRECISIONS),
    "needs": some_of(["flash-attention", "custom-attention", "custom-router", "dynamic-shapes", "megatron"]),
    "fallback_share": uncertain("0%", "2%", "30%"),
    "architecture_changes": one_of("rarely", "sometimes", "often"),
    "dedicated": st.booleans(),
}
# Faster growth would take the largest load past its limit within ten years, and be refused.
GROWTH = uncertain("-30%", "0%", "40%", "150%")
TRAINING = COMMON | {
    "epochs": one_of(0.5, 1, 3),
    "global_batch": one_of(1, 64, 4096),
    "deadline_days": one_of(0.1, 2, 30, 90, 700),
    "runs_per_year": uncertain(0.25, 1, 12, 500),
    "interruptible": st.booleans(),
}
SERVING = COMMON | {
    "own_weights": st.booleans(),
    "peak_to_average": uncertain(1, 2.5, 10),
    "growth_per_year": GROWTH,
    "max_ttft_ms": one_of(20, 500, 5000),
    "max_tpot_ms": one_of(0.5, 5, 50, 500),
    "latency_percentile": one_of("50%", "95%", "99.9%"),
    "spare_replicas": one_of(0, 1, 5),
    "cache_hit_rate": one_of("0%", "60%", "100%"),
    "speculative_decoding": st.booleans(),
    "steady_latency": st.booleans(),
    "multi_turn": st.booleans(),
}
BATCH = COMMON | {
    "own_weights": st.booleans(),
    "growth_per_year": GROWTH,
    "deadline_hours": one_of(1, 24, "2 weeks"),
    "cache_hit_rate": one_of("0%", "60%", "100%"),
}
RL = {key: values for key, values in TRAINING.items() if key not in ("epochs", "interruptible")}
DAYS = [[1] * 24, [0] * 8 + [5] * 10 + [1] * 6, [0] * 23 + [1]]
EDGE = COMMON | {"max_watts": one_of(5, 60, 500), "duty_cycle": uncertain("0%", "10%", "100%")}
LENGTHS = {"input_tokens": uncertain(1, 500, "12k", 200_000), "output_tokens": uncertain(1, 250, "8k")}


def workloads():
    language, network = st.sampled_from(LANGUAGE_MODELS), st.sampled_from(NETWORKS)
    tokens = {"model": language, "tokens": uncertain("1M", "500M", "20B", "15T")}
    shape = {"method": one_of("full", "lora", "qlora"), "sequence_length": one_of(128, 4096, 131_072)}
    load = {"kind": st.just("serving"), "average_requests_per_second": uncertain(0.001, 1, 40, 5000)}
    devices = {"kind": st.just("edge"), "devices": one_of(1, 400, "100k")}
    vision = {"operations_per_frame": one_of("1G", "30G", "2T"), "memory_gb": one_of(0.01, 4)}
    single_run = {"kind": one_of("pretraining", "finetuning")}
    backlog = {"kind": st.just("batch"), "requests_per_month": uncertain("1k", "2M", "40M", "5B")}
    rollouts = {"kind": st.just("rl"), "model": language, "rollouts": uncertain("1k", "200k", "20M")}
    return st.one_of(
        mapping(load | {"model": language}, **SERVING, **LENGTHS),
        mapping(single_run | tokens, **TRAINING, **shape),
        mapping(tokens | {"kind": st.just("sweep"), "trials": one_of(1, 12, 200)}, **TRAINING, **shape),
        mapping(devices | {"model": language}, **EDGE, **LENGTHS, max_tpot_ms=one_of(20, 200)),
        mapping(devices | vision, **EDGE, frames_per_second=one_of(1, 30, 240)),
        mapping(single_run | {"model": network, "samples": uncertain("100k", "1B")}, **TRAINING),
        mapping(load | {"model": network}, **SERVING),
        mapping(backlog | {"model": language}, **BATCH, **LENGTHS),
        mapping(backlog | {"model": network}, **BATCH),
        mapping(rollouts, **RL, **LENGTHS, method=shape["method"]),
    )


def days_from(first, last):
    return st.dates(first, last).map(str)


@st.composite
def timed(draw, workload, start, end, start_is_given):
    """The workload, perhaps with dates that suit the horizon from `start` to `end`, or with the shape of its day."""
    workload, day, year = dict(workload), timedelta(days=1), timedelta(days=365)
    if draw(st.booleans()):
        starts = draw(st.dates(start - 30 * day, end - day))
        workload["starts"], start = str(starts), max(start, starts)
    if draw(st.booleans()):
        ends = draw(st.dates(start + day, end + year))
        workload["ends"], end = str(ends), min(end, ends)
    if workload["kind"] in ("pretraining", "finetuning", "sweep", "rl") and start_is_given and draw(st.booleans()):
        workload.pop("runs_per_year", None)
        workload["run_dates"] = draw(st.lists(days_from(start, end - day), min_size=1, max_size=4))
    if workload["kind"] == "serving" and draw(st.booleans()):
        workload.pop("peak_to_average", None)
        workload["load_by_hour"] = draw(st.sampled_from(DAYS))
    return workload


def finances():
    currency = one_of({}, {"currency": "EUR", "usd_per_unit": 1.1}, {"currency": "JPY", "usd_per_unit": 0.0065})
    rest = mapping(
        horizon_years=one_of(0.25, 1, 2.5, 3, 10),
        budget=one_of("5k", "1M", "$50M"),
        discount_rate=uncertain("0%", "8%", "30%"),
        tax_rate=one_of("0%", "25%"),
        depreciation_years=one_of(1, 5, 12),
        price_change_per_year=uncertain("-50%", "0%", "30%"),
        value_of_a_day=uncertain(0, "20k", "1M"),
        confidence=one_of("50%", "80%", "99%"),
    )
    return st.builds(dict.__or__, currency, rest)


def quotes():
    chip = {"accelerator": st.sampled_from(ACCELERATORS), "provider": one_of("vendor", "aws")}
    terms = {
        "lead_time_months": uncertain(0, 4, 18),
        "max_chips": one_of(8, 4096),
        "valid_until": one_of("2020-01-01", "2035-01-01"),
        "confidential": st.booleans(),
        "discount": one_of("0%", "8%", "60%"),
        "available_from": one_of("2024-06-01", "2027-03-01", "2040-01-01"),
    }
    credits = one_of(0, "250k", "1B")
    bought = {
        "procurement": st.just("purchase"),
        "price": uncertain("2k", "30k", "3M"),
        "per": st.just("chip"),
    }
    rented = {
        "procurement": one_of("on-demand", "spot"),
        "price": uncertain(0.1, 2.2, 90),
        "per": st.just("chip-hour"),
    }
    term = one_of(
        *({"procurement": name} for name in ("reserved-1y", "reserved-3y", "hosted")),
        *({"procurement": "reserved", "term_months": months} for months in (1, 6, 18, 36, 60)),
        {"procurement": "hosted", "term_months": 24},
    )
    contract = mapping(chip | rented, **terms, credits=credits, prepayment=one_of("0%", "20%", "100%"))
    per_token = {"procurement": "per-token", "provider": "groq", "model": "llama-3.3-70b"}
    return st.one_of(
        sized(mapping(chip | bought, **terms, includes_host=st.booleans(), support_per_year=uncertain("0%", "15%"))),
        mapping(chip | rented, **terms, credits=credits),
        sized(st.builds(dict.__or__, contract, term)),
        one_of(0, 0.5).map(lambda price: per_token | {"input_price": price, "output_price": 0.8}),
    )


@st.composite
def sized(draw, offers):
    """An offer, perhaps with `min_chips` and, if it is a contract, a ramp. Both suit its other terms."""
    offer = dict(draw(offers))
    most = offer.get("max_chips", 4096)
    largest = min(draw(one_of(8, 128, 1024)), most)
    if draw(st.booleans()):
        offer["min_chips"] = draw(one_of(1, largest))
    if offer["procurement"] != "purchase" and draw(st.booleans()):
        first = date.fromisoformat(offer.get("available_from") or draw(one_of("2024-12-01", "2027-03-01")))
        second = first + timedelta(days=draw(st.integers(1, 28 * offer.get("term_months", 12) - 1)))
        steps = [{"from": str(first), "chips": largest // 2}, {"from": str(second), "chips": largest}]
        offer["ramp"] = steps[draw(st.integers(0, 1)) :]
    return offer


def owned(start):
    return mapping(
        {"accelerator": st.sampled_from(ACCELERATORS), "chips": one_of(1, 12, 512)},
        bought=days_from(date(2019, 1, 1), start),
        resale_value=uncertain(0, "5k", "24k"),
        support_per_year=uncertain("0%", "4%"),
    )


def commitments():
    """Some have ended by the start, and some outlast the horizon."""
    price = st.one_of(
        mapping({"price": uncertain(0, 2.2, 9), "per": st.just("chip-hour")}),
        mapping({"price": one_of("25k"), "per": st.just("instance-month")}),
    )
    rest = mapping(
        {
            "accelerator": st.sampled_from(ACCELERATORS),
            "provider": one_of("vendor", "aws"),
            "chips": one_of(1, 64, 512),
            "ends": one_of("2025-06-30", "2027-09-30", "2040-01-01"),
        },
        starts=one_of("2024-01-01", "2025-03-01", "2027-04-01"),
        confidential=st.booleans(),
    )
    return st.builds(dict.__or__, price, rest).filter(lambda signed: signed.get("starts", "") <= signed["ends"])


def measurements(names):
    return {
        "accelerator": st.sampled_from(ACCELERATORS),
        "workload": st.sampled_from(names),
        "chips": one_of(1, 8, 64),
        "tokens_per_second": one_of(50, "270k", "100M"),
    }


def plan_entries(names):
    hardware = mapping(
        {"accelerator": st.sampled_from(ACCELERATORS)},
        procurement=one_of("purchase", *RENTALS),
        provider=one_of("aws", "lambda"),
        chips=one_of(1, 8, 100, 2048),
        workloads=some_of(names),
    )
    return st.one_of(hardware, hardware, mapping({"provider": one_of("groq", "fireworks")}, workloads=some_of(names)))


@st.composite
def profiles(draw, max_workloads=3):
    proposal = draw(mapping({"title": st.sampled_from(TITLES)}, start=one_of("2025-01-01", "2027-01-31")))
    finance = draw(mapping(finance=finances()))
    newest_price = max(row.as_of for row in bundled_reading().rows if row.as_of)
    start = date.fromisoformat(proposal["start"]) if "start" in proposal else newest_price
    end = start + relativedelta(months=round(12 * finance.get("finance", {}).get("horizon_years", 3)))
    dated = workloads().flatmap(lambda workload: timed(workload, start, end, "start" in proposal))
    drawn = draw(st.lists(dated, min_size=1, max_size=max_workloads))
    named = [{"name": f"work {number}.x", **workload} for number, workload in enumerate(drawn)]
    measured = measurements([workload["name"] for workload in named])
    proposal |= draw(mapping(plan=st.lists(plan_entries([w["name"] for w in named]), min_size=1, max_size=2)))
    checks = st.dictionaries(st.sampled_from(CHECKS), one_of("pass", "fail", "unknown"))
    possible = {"tokens_per_second": one_of(2, 20)}  # A pilot beyond the peak is refused; a claim is not.
    return finance | draw(
        mapping(
            {"proposal": st.just(proposal), "workloads": st.just(named)},
            team=mapping(
                engineers=one_of(0.5, 3, 40),
                monthly_cost=uncertain(0, "9k", "30k"),
                frameworks=some_of(["pytorch", "jax", "tensorflow"]),
                platforms=some_of(["cuda", "rocm", "xla", "neuron"]),
                incumbent=st.sampled_from(ACCELERATORS),
                porting_months=mapping(neuron=uncertain(0, 4, 40), rocm=uncertain(1, 3)),
                hiring_months=one_of(0, 6),
            ),
            facility=mapping(
                site=one_of("own", "either"),
                power_price_per_kwh=uncertain(0, 0.08, 0.4),
                pue=uncertain(1, 1.4, 2.2),
                power_limit_kw=one_of(0, 20, 1500),
                rack_limit_kw=one_of(5, 45, 150),
                liquid_cooling=st.booleans(),
                liquid_retrofit=st.booleans(),
            ),
            consider=mapping(
                accelerators=some_of(ACCELERATORS),
                providers=some_of(["aws", "lambda", "gcp"]),
                regions=some_of(["us-east-1", "eu-west-1"]),
                procurement=some_of(["purchase", "per-token", *RENTALS]),
                quotes_only=st.booleans(),
                data_must_stay_on_premises=st.booleans(),
            ),
            quotes=st.lists(quotes(), max_size=3),
            owned=st.lists(owned(start), max_size=2),
            commitments=st.lists(commitments(), max_size=2),
            pilots=st.lists(mapping(measured | possible, checks=checks, fallback_share=one_of("0%", "5%")), max_size=2),
            claims=st.lists(mapping(measured, precision=st.sampled_from(PRECISIONS)), max_size=2),
            weights=mapping(cost=one_of(0, 3, "40%"), team=one_of(0, 2)),
        )
    )


def inputs_of(profile, folder):
    path = folder / "profile.json"
    path.write_text(json.dumps(profile), encoding="utf-8")
    return load_inputs(path)
