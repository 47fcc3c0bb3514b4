"""A network, reduced to the counts that set its memory and its speed, and how its weights are stored."""

import re
import tomllib
from functools import cache
from typing import Any, Literal, TypeAlias

from silicon_playbook.frozen import Frozen
from silicon_playbook.inputs.terms import Precision
from silicon_playbook.resources import PARAMS_DIR

Part: TypeAlias = Literal["attention", "feed_forward", "shared_experts", "experts", "head", "embedding"]
PLAIN_BITS = 16.0

BYTES_AT_16_BITS = 2


class Bits(Frozen):
    """The average bits of a weight in each part of a model, with its scales and any layers left at 16 bits."""

    attention: float = PLAIN_BITS
    feed_forward: float = PLAIN_BITS
    """In the layers without experts."""
    shared_experts: float = PLAIN_BITS
    experts: float = PLAIN_BITS
    head: float = PLAIN_BITS
    embedding: float = PLAIN_BITS


class Quantization(Frozen):
    precision: Precision
    """That of most of the quantized weights."""
    name: str
    """The format as its makers call it, such as MXFP4."""
    bits: Bits
    source: str = "its Hugging Face config"


@cache
def weight_formats() -> dict[str, Any]:
    """The tables of `params/catalogue/weight-formats.toml`."""
    return tomllib.loads((PARAMS_DIR / "catalogue" / "weight-formats.toml").read_text(encoding="utf-8"))


def shipped_presets() -> dict[str, Quantization]:
    """The stored format of each preset that its maker publishes only quantized, by id."""
    return {
        model_id: Quantization(**{key: value for key, value in entry.items() if key != "models"})
        for entry in weight_formats()["shipped"]
        for model_id in entry["models"]
    }


def precision_in_name(spelling: str) -> Precision | None:
    """What the last word of a hub's name says of its checkpoint, as in `Qwen3-32B-FP8`."""
    words: dict[str, Precision] = weight_formats()["in_names"]
    return next((words[word] for word in reversed(re.split(r"[-_ :/]+", spelling.lower())) if word in words), None)


class Preset(Frozen):
    """What the preset of an embedding, speech or image network knows beyond its FLOPs and memory."""

    id: str
    task: str
    params: int
    sample: str
    """What one sample is, in words."""
    working: str
    """How its FLOPs are worked out, in words."""
    source: str
    tokens: int | None = None
    """In one sample, where that is a text."""
    max_tokens: int | None = None
    audio_seconds: float | None = None
    reads_images: bool = False
    most_batch: int | None = None


class Decoding(Frozen):
    """The tokens of a transcript, which are made one after another."""

    steps: int
    weights_gb: float
    """Read in each step."""
    cache_gb: float
    """Kept for each sample, and read in each step."""


class Attention(Frozen):
    """Layers that keep the same kind of KV cache."""

    layers: int
    kv_heads: int
    """The most chips among which the cache can be divided: 1 for latent attention."""
    cached_values: int
    """Numbers kept for one token in one layer."""
    flops_per_key: int
    """For one query and one earlier token in one layer, in training and prefill."""
    decode_flops_per_key: int
    """The same in decoding, where latent attention trades arithmetic for a smaller cache."""
    window: int | None = None
    """The most tokens that are kept."""
    attended: int | None = None
    """The most tokens that are read, where attention is sparse."""
    is_index: bool = False
    """Whether this is sparse attention's indexer, which scores earlier tokens to pick those that are read."""

    @property
    def reach(self) -> int | None:
        """The most earlier tokens that one token attends to."""
        return self.window or self.attended


class Model(Frozen):
    """A decoder-only language model."""

    id: str
    name: str
    aliases: tuple[str, ...] = ()
    source: str = ""
    inferred: bool = False
    """Whether some sizes were taken from the usual shape for its parameter count."""
    note: str = ""
    total_params: int
    active_params: int
    """Those that one token uses, with both embedding tables."""
    matmul_params: int
    """Those that do FLOPs for one token: no input embedding, norms or biases."""
    lookup_params: int
    """An input embedding of its own, of which a token reads one row."""
    layers: int
    hidden: int
    heads: int
    vocab: int
    max_context: int | None = None
    attention: tuple[Attention, ...]
    state_bytes: int = 0
    """What linear-attention and state-space layers keep for one request, however long."""
    experts: int = 0
    experts_per_token: int = 0
    expert_params: int = 0
    """In all routed experts."""
    moe_layers: int = 0
    attention_params: int = 0
    """In the matrices of attention, linear-attention and state-space layers."""
    shared_expert_params: int = 0
    """In the experts that every token uses."""
    draft_layers: int = 0
    """Multi-token prediction layers that ship with it, and are not among its parameters."""
    quantization: Quantization | None = None
    """How its checkpoint is stored, where that is not at 16 bits."""

    @property
    def is_moe(self) -> bool:
        return self.experts > 0

    @property
    def has_latent_attention(self) -> bool:
        return any(group.decode_flops_per_key > group.flops_per_key for group in self.attention)

    @property
    def has_sparse_attention(self) -> bool:
        return any(group.attended for group in self.attention)

    @property
    def expert_width(self) -> float:
        """The inner width of one expert, as if it were three matrices."""
        return max(self.expert_params / max(3 * self.experts * self.moe_layers * self.hidden, 1), 1)

    @property
    def routed_values(self) -> int:
        """Numbers sent to experts for one token."""
        return self.moe_layers * self.experts_per_token * self.hidden

    @property
    def kv_bytes_per_token(self) -> int:
        """The bytes that one token adds to the KV cache at 16 bits, before any window fills."""
        return BYTES_AT_16_BITS * sum(group.layers * group.cached_values for group in self.attention)


class OtherNetwork(Frozen):
    """A vision, multimodal or recommendation network, known only by its cost."""

    name: str
    flops_per_sample: float
    """In one forward pass over one sample or frame."""
    memory_gb: float
    """Its weights and working memory in inference."""
    preset: Preset | None = None
    decoding: Decoding | None = None
