"""Names from the lists that the catalogue and the prices keep, in their usual spellings."""

from typing import get_args

from silicon_playbook.inputs.accelerator import find_accelerator
from silicon_playbook.inputs.forms import Listing
from silicon_playbook.inputs.names import choose
from silicon_playbook.inputs.prices.providers import provider_id
from silicon_playbook.inputs.quantities import currency_code
from silicon_playbook.inputs.reading.context import ProfileContext
from silicon_playbook.inputs.reading.nodes import Node
from silicon_playbook.inputs.terms import OfferClass

_PLATFORM_SPELLINGS = {
    "cuda": ("nvidia",),
    "rocm": ("amd", "hip"),
    "xla": ("tpu", "openxla"),
    "gaudi": ("habana", "synapse"),
    "neuron": ("trainium", "inferentia"),
    "apple": ("mlx", "metal"),
}


def find_listed(listing: Listing, text: str, node: Node, key: str, reading: ProfileContext) -> str:
    """Raises `ValueError` with the nearest name."""
    match listing:
        case "accelerator":
            found = find_accelerator(text, reading.catalogue.accelerators)
            if found.note:
                reading.warn(node, key, found.note)
            return found.id
        case "platform":
            platforms = reading.catalogue.platforms
            spellings = {name: (p.name, *_PLATFORM_SPELLINGS.get(name, ())) for name, p in platforms.items()}
            return choose("platform", text, platforms, spellings)
        case "provider":
            return provider_id(text)
        case "offer class":
            return str(choose("offer class", text, get_args(OfferClass)))
        case "currency":
            return currency_code(text)
