"""Phrases that several pieces of advice share."""

from collections.abc import Iterable

from silicon_playbook import formats
from silicon_playbook.report import Report
from silicon_playbook.result.confidence import FlipPoint
from silicon_playbook.result.plans import BestOffer, Exclusion

_PRODUCTS = {
    "flash-attention": "FlashAttention",
    "megatron": "Megatron",
    "deepspeed": "DeepSpeed",
    "custom-router": "a custom router",
}


def needs_in_words(needs: Iterable[str]) -> str:
    return formats.listing(_PRODUCTS.get(need, need.replace("-", " ")) for need in needs)


def offer_in_words(option: BestOffer) -> str:
    return f"{option.accelerator_name} {formats.PROCUREMENTS[option.procurement]}"


def nearest_misses(report: Report, exclusions: Iterable[Exclusion]) -> list[Exclusion]:
    """Those in scope that are most worth naming: chips that could do the work, the most powerful first."""
    chips = report.inputs.catalogue.accelerators

    def remoteness(exclusion: Exclusion) -> tuple[bool, float]:
        chip = chips.get(exclusion.accelerator)
        return exclusion.gate in ("capability", "price"), -(chip.bf16_tflops or 0) if chip else 0

    return sorted((exclusion for exclusion in exclusions if exclusion.gate != "scope"), key=remoteness)


def beyond(flip: FlipPoint) -> str:
    return f"{flip.plan_label} wins" if flip.plan_label else "no plan fits"
