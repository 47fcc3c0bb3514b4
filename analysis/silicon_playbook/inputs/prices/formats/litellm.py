"""LiteLLM's map of per-token prices, `model_prices_and_context_window.json`."""

import re
from itertools import pairwise
from typing import Annotated, Any

from pydantic import Field

from silicon_playbook.inputs.dates import parse_date
from silicon_playbook.inputs.documents import ForeignDocument, ForeignText, parse_record
from silicon_playbook.inputs.prices.price import TokenPrice
from silicon_playbook.inputs.prices.providers import provider_id
from silicon_playbook.inputs.prices.reading import PriceCollector, PriceContext, PriceFile
from silicon_playbook.inputs.tables import cell_text

NAME = "LiteLLM price map"

_NOT_A_MODEL = re.compile(r"sample_spec|[a-z]+-ai-(default|.*[0-9]b|embedding.*)")
_COSTS = ("input_cost_per_token", "output_cost_per_token", "cache_read_input_token_cost")
_ABOVE = re.compile(r"input_cost_per_token_above_([1-9][0-9]{0,5})k_tokens")

_Tokens = Annotated[float, Field(ge=0, le=10**12)]


class _Tier(ForeignDocument):
    input_cost_per_token: float = Field(ge=0, le=1)
    output_cost_per_token: float = Field(ge=0, le=1)
    cache_read_input_token_cost: float | None = Field(None, ge=0, le=1)
    range: tuple[_Tokens, _Tokens | None] = (0, None)


class _HostedModel(ForeignDocument):
    litellm_provider: ForeignText = Field(min_length=1)
    max_input_tokens: int | None = Field(None, ge=0, le=10**12)
    deprecation_date: str | None = None


def recognises(file: PriceFile) -> bool:
    return file.mentions("litellm_provider")


def read(file: PriceFile, context: PriceContext, findings: PriceCollector) -> None:
    seen = set()
    for document in file.documents:
        if not isinstance(document, dict):
            raise file.error("expected a mapping from each model's name to its prices")
        for written, entry in document.items():
            key = cell_text(written)
            for price in _prices(key, entry, findings):
                same = price.model_copy(update={"model": key.rpartition("/")[2].lower(), "listed_as": ""})
                if same in seen:
                    findings.skip("the same model and price under another name", key)
                else:
                    findings.token_prices.append(price)
                seen.add(same)


def _prices(key: str, data: object, findings: PriceCollector) -> list[TokenPrice]:
    if _NOT_A_MODEL.fullmatch(key) or not isinstance(data, dict):
        findings.skip("not a model", key)
    elif data.get("mode") not in ("chat", "completion", "responses", None):
        findings.skip("not a model that writes text", key)
    else:
        try:
            if tiers := [parse_record(_Tier, tier, key) for tier in _tiers(data)]:
                return _token_prices(key, parse_record(_HostedModel, data, key), tiers)
            findings.skip("no price for a token", key)
        except ValueError as error:
            # Thousands of hands keep this file, and one bad entry should not bar the rest.
            findings.skip("an entry with an impossible value", f"{key} ({error})", warn=True)
    return []


def _tiers(entry: dict[str, Any]) -> list[dict[str, Any]]:
    """Its prices by the prompt's length, whether it lists them or has keys such as `..._above_200k_tokens`."""
    listed = entry.get("tiered_pricing")
    if isinstance(listed, list) and (priced := list(filter(_is_priced, listed))):
        return priced
    if not _is_priced(entry):
        return []
    steps = sorted(int(match[1]) for match in map(_ABOVE.fullmatch, entry) if match)
    tiers = [{name: entry.get(name) for name in _COSTS}]
    for step in steps:
        tiers.append({name: entry.get(f"{name}_above_{step}k_tokens") or tiers[-1][name] for name in _COSTS})
    ends = pairwise((0, *(step * 1000 for step in steps), None))
    return [tier | {"range": span} for tier, span in zip(tiers, ends, strict=True)]


def _is_priced(tier: object) -> bool:
    return isinstance(tier, dict) and all(tier.get(name) for name in _COSTS[:2])


def _token_prices(key: str, entry: _HostedModel, tiers: list[_Tier]) -> list[TokenPrice]:
    """One price a tier, each for prompts up to the tier's end."""
    prices: list[TokenPrice] = []
    for tier in sorted(tiers, key=lambda tier: tier.range[0]):
        (start, end), cached = tier.range, tier.cache_read_input_token_cost
        if prices and entry.max_input_tokens and start >= entry.max_input_tokens:
            break
        price = TokenPrice(
            provider=provider_id(entry.litellm_provider),
            model=key.removeprefix(f"{entry.litellm_provider}/"),
            listed_as=f"{key} above {start:,.0f} tokens" if prices else key,
            input_usd_per_mtok=_per_million(tier.input_cost_per_token),
            output_usd_per_mtok=_per_million(tier.output_cost_per_token),
            cached_input_usd_per_mtok=None if cached is None else _per_million(cached),
            max_input_tokens=min(filter(None, (int(end or 0), entry.max_input_tokens)), default=None),
            retired_on=parse_date(entry.deprecation_date) if entry.deprecation_date else None,
            source=NAME,
        )
        prices.append(price)
    return prices


def _per_million(usd_a_token: float) -> float:
    return float(f"{usd_a_token * 1e6:.12g}")
