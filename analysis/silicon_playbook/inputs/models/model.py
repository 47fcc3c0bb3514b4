"""A network, reduced to the counts that set its memory and its speed."""

from silicon_playbook.frozen import Frozen
from silicon_playbook.inputs.models.network_parts import Decoding, Preset
from silicon_playbook.inputs.models.quantization import Quantization

BYTES_AT_16_BITS = 2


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
        """As if each expert were three matrices."""
        return max(self.expert_params / max(3 * self.experts * self.moe_layers * self.hidden, 1), 1)

    @property
    def routed_values(self) -> int:
        """Numbers sent to experts for one token."""
        return self.moe_layers * self.experts_per_token * self.hidden

    @property
    def kv_bytes_per_token(self) -> int:
        """At 16 bits, in every layer that keeps a cache, before any window fills."""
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
