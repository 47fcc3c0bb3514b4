"""Invented confidential prices, each with a seller, a reference and an amount of its own, and profiles near them."""

import csv
import json
from dataclasses import dataclass

CHIPS = ("h100-sxm", "h200", "mi300x", "l40s", "b200", "trainium2")
MODELS = ("llama-3.1-8b", "llama-3.3-70b")
_SELLERS = ("Zebracorp", "Yakcloud", "Okapi Compute", "Émucloud", "Quokkaworks", "Tapirgrid", "Ibexmetal", "Dugongnet")
_COLUMNS = (
    "accelerator,provider,procurement,price,per,offer_class,as_of,valid_until,confidential,source,"
    "model,input_usd_per_mtok,output_usd_per_mtok"
)


@dataclass
class Secret:
    row: dict
    telltales: list


def invent_secrets(random, count):
    secrets = []
    for seller in random.sample(_SELLERS, count):
        procurement = random.choice(["on-demand", "on-demand", "reserved-1y", "purchase", "per-token"])
        # Far too low or too high at times, so that it draws warnings.
        usd = round(random.choice([0.05, 1.1, 2.3, 45]) + random.randrange(10_001, 99_999, 2) / 1e7, 7)
        row = {
            # A cloud that is known by name has list prices for the row to replace.
            "provider": random.choice([seller, seller, "lambda"]),
            "procurement": procurement,
            "source": f"NDA-{random.randrange(10_000, 99_999)}",
            "as_of": random.choice(["", "2020-01-01", "2027-05-17"]),
            "valid_until": random.choice(["", "", "2030-01-01"]),
        }
        if row["as_of"] != "2027-05-17" and random.random() < 0.2:
            row["valid_until"] = "2026-11-30"
        if procurement == "per-token":
            row |= {"model": random.choice(MODELS), "input_usd_per_mtok": usd, "output_usd_per_mtok": usd}
        else:
            usd = round(usd * 10_000, 2) if procurement == "purchase" else usd
            per = "chip" if procurement == "purchase" else "chip-hour"
            row |= {"accelerator": random.choice(CHIPS), "price": usd, "per": per}
            row["offer_class"] = random.choice(["quote", ""])
        secrets.append(Secret(row, [seller, row["source"], str(usd), *([f"{usd:,.0f}"] if usd > 10_000 else [])]))
    return secrets


def write_rows(path, secrets, confidential="yes"):
    """With one public row, which may be published, though the file's name may not."""
    public = {"accelerator": "l40s", "provider": "crusoe", "procurement": "on-demand", "price": 1.3, "per": "chip-hour"}
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("w", encoding="utf-8", newline="") as file:
        sheet = csv.DictWriter(file, _COLUMNS.split(","))
        sheet.writeheader()
        sheet.writerows([public, *({**secret.row, "confidential": confidential} for secret in secrets)])
    return path


def invent_profile(random, path):
    serving = {"kind": "serving", "average_requests_per_second": 5, "own_weights": random.random() < 0.5}
    tuning = {"kind": "finetuning", "tokens": "5B", "deadline_days": 10, "runs_per_year": 6}
    profile = {
        "proposal": {"id": path.stem, "title": f"Case {path.stem}", "start": "2027-02-01"},
        "consider": {"accelerators": random.sample(CHIPS, random.randint(1, 2))},
        "workloads": [{"name": "work", "model": random.choice(MODELS), **random.choice([serving, tuning])}],
    }
    profile["consider"] |= random.choice(
        [{}, {}, {"procurement": ["on-demand"]}, {"providers": ["aws", "crusoe"]}, {"accelerators": None}]
    )
    profile |= random.choice(
        [
            {},
            {},
            {"team": {"incumbent": random.choice(CHIPS)}},
            {"owned": [{"accelerator": random.choice(CHIPS[:3]), "chips": 16}]},
        ]
    )
    path.write_text(json.dumps(profile), encoding="utf-8")
    return path
