"""Our own format for a model, which is its sizes, and the parameters, FLOPs and KV cache that follow from them."""

from math import ceil
from typing import Annotated, Self

from pydantic import Field, model_validator

from silicon_playbook.frozen import Frozen
from silicon_playbook.inputs.model import Attention, Model

MAX_PARAMS = 10**15
MAX_LAYERS = 10_000

Size = Annotated[int, Field(gt=0, le=10**9)]
SizeOrZero = Annotated[int, Field(ge=0, le=10**9)]
Total = Annotated[int, Field(ge=0, le=MAX_PARAMS)]

Block = tuple[Attention, int]
"""A kind of attention layer, with the parameters in one such layer."""


class Shape(Frozen):
    layers: Annotated[int, Field(gt=0, le=MAX_LAYERS)]
    hidden: Size
    heads: Size
    kv_heads: Size
    head_dim: Size
    ffn: SizeOrZero
    """The width of a dense feed-forward block."""
    vocab: Size
    max_context: Size | None = None
    tied: bool = False
    """Whether the input embedding is also the output layer."""
    gated: bool = True
    """Whether a feed-forward block has three matrices, not two."""
    value_dim: Size | None = None
    """The size of a value, where it differs from that of a key."""
    output_gate: bool = False
    """Whether a gate scales each number that attention puts out."""
    head_gate: bool = False
    """Whether a gate scales each head as a whole."""
    window: Size | None = None
    window_layers: SizeOrZero | None = None
    """Layers that keep only `window` tokens. All of them by default."""
    window_heads: Size | None = None
    """Query heads in those layers, where they are not `heads`."""
    global_kv_heads: Size | None = None
    global_head_dim: Size | None = None
    global_keys_are_values: bool = False
    kv_rank: Size | None = None
    """The size of latent attention's compressed key and value."""
    q_rank: Size | None = None
    rope_dim: SizeOrZero = 0
    attended: Size | None = None
    """Tokens that sparse attention picks, with an index of `index_heads` heads of `index_dim`."""
    sparse_layers: SizeOrZero | None = None
    """Layers that read only those. By default all that have attention and no window."""
    index_heads: SizeOrZero = 0
    index_dim: SizeOrZero = 0
    index_layers: SizeOrZero | None = None
    """Layers with an index of their own, where others reuse its choice. By default every sparse layer."""
    compression: Size | None = None
    """Compressed attention: beside its window, each of `compressed_layers` keeps one entry for this many tokens."""
    compressed_layers: SizeOrZero = 0
    sparse_compression: Size = 1
    """The same in its `sparse_layers`."""
    output_rank: Size | None = None
    """The width through which each of its `output_groups` of heads is projected."""
    output_groups: Size = 1
    recurrent_layers: SizeOrZero = 0
    """Linear-attention or state-space layers."""
    recurrent_params: Total = 0
    """In one such layer."""
    recurrent_state_bytes: Total = 0
    """In one such layer, for one request."""
    attention_layers: SizeOrZero | None = None
    """By default, those that are not recurrent."""
    experts: SizeOrZero = 0
    experts_per_token: SizeOrZero = 0
    expert_ffn: SizeOrZero = 0
    expert_hidden: Size | None = None
    """The width at which experts work, where it is less than `hidden`."""
    shared_ffn: SizeOrZero = 0
    """The width of the shared experts together."""
    expert_biases: bool = False
    moe_layers: SizeOrZero | None = None
    """By default all, if there are experts."""
    dense_layers: SizeOrZero | None = None
    """By default, those without experts."""
    draft_layers: SizeOrZero = 0
    """Multi-token prediction layers that ship with the model. They are not among `layers`."""
    other_params: Total | None = None
    """Norms, biases and learned positions. By default two norms a layer and a last one."""

    @model_validator(mode="after")
    def _sizes_agree(self) -> Self:
        if self.kv_heads > self.heads:
            raise ValueError(f"there are more KV heads ({self.kv_heads}) than heads ({self.heads})")
        if self.experts and not 0 < self.experts_per_token <= self.experts:
            raise ValueError(f"the experts for each token must number from 1 to {self.experts}")
        for key in Shape.model_fields:
            if key.endswith("_layers") and key != "draft_layers" and (getattr(self, key) or 0) > self.layers:
                raise ValueError(f"{key} is more than the {self.layers} layers")
        if self.rope_dim > self.head_dim:
            raise ValueError("rope_dim is part of head_dim, so cannot be larger")
        if self.compression and not self.window:
            raise ValueError("compression needs a window beside it")
        if (self.compressed_layers or self.sparse_compression > 1) and not self.compression:
            raise ValueError("compressed_layers and sparse_compression need compression beside them")
        if self.sparse_layers and not self.attended:
            raise ValueError("sparse_layers needs attended beside it")
        if (self.sparse_layers or 0) + self.layers_without_index > self.layers_with_attention:
            raise ValueError("the sparse, compressed and windowed layers are more than those with attention")
        return self

    @property
    def matrices(self) -> int:
        """The matrices in one feed-forward block."""
        return 3 if self.gated else 2

    @property
    def layers_with_experts(self) -> int:
        return _given(self.moe_layers, self.layers) if self.experts else 0

    @property
    def layers_without_experts(self) -> int:
        return _given(self.dense_layers, self.layers - self.layers_with_experts)

    @property
    def layers_with_attention(self) -> int:
        return _given(self.attention_layers, self.layers - self.recurrent_layers)

    @property
    def layers_without_index(self) -> int:
        """Those that a window or compression limits instead."""
        if self.compression:
            return self.compressed_layers
        layers = self.layers_with_attention
        return min(_given(self.window_layers, layers), layers) if self.window and not self.kv_rank else 0

    @property
    def layers_with_sparse_attention(self) -> int:
        return (
            _given(self.sparse_layers, self.layers_with_attention - self.layers_without_index) if self.attended else 0
        )


def build_model(shape: Shape, model_id: str, name: str) -> Model:
    """Counts the parameters and the cache of a model of this shape."""
    blocks = attention_blocks(shape)
    moe_layers, width = shape.layers_with_experts, shape.expert_hidden or shape.hidden
    expert_matrices = moe_layers * shape.matrices * width * shape.expert_ffn
    expert_biases = moe_layers * shape.expert_biases * ((shape.matrices - 1) * shape.expert_ffn + width)
    beside_experts = shape.matrices * shape.shared_ffn + shape.experts + 2 * (shape.expert_hidden or 0)
    embedding = shape.vocab * shape.hidden
    in_attention = sum(group.layers * params for group, params in blocks)
    in_attention += shape.recurrent_layers * shape.recurrent_params
    always_multiplied = (
        in_attention
        + shape.layers_without_experts * shape.matrices * shape.hidden * shape.ffn
        + moe_layers * shape.hidden * beside_experts
        + embedding
    )
    lookup = 0 if shape.tied else embedding
    trunk = always_multiplied + lookup + _given(shape.other_params, (2 * shape.layers + 1) * shape.hidden)
    one_expert = expert_matrices + expert_biases
    return Model(
        id=model_id,
        name=name,
        total_params=trunk + shape.experts * one_expert,
        active_params=trunk + shape.experts_per_token * one_expert,
        matmul_params=always_multiplied + shape.experts_per_token * expert_matrices,
        lookup_params=lookup,
        layers=shape.layers,
        hidden=shape.hidden,
        heads=shape.heads,
        vocab=shape.vocab,
        max_context=shape.max_context,
        attention=tuple(group for group, _ in blocks if group.layers and group.cached_values),
        state_bytes=shape.recurrent_layers * shape.recurrent_state_bytes,
        experts=shape.experts if moe_layers else 0,
        experts_per_token=shape.experts_per_token if moe_layers else 0,
        expert_params=shape.experts * one_expert,
        moe_layers=moe_layers,
        attention_params=in_attention,
        shared_expert_params=moe_layers * shape.matrices * shape.hidden * shape.shared_ffn,
        draft_layers=shape.draft_layers,
    )


def _given(value: int | None, default: int) -> int:
    return default if value is None else value


def attention_blocks(shape: Shape) -> list[Block]:
    """Each kind of attention layer that the shape has, with the parameters in one such layer."""
    layers, sparse = shape.layers_with_attention, shape.layers_with_sparse_attention
    index = _index(shape, sparse if shape.index_layers is None else min(shape.index_layers, sparse))
    if shape.compression:
        return [
            _shared_window(shape, layers),
            _compressed(shape, shape.compressed_layers, shape.compression, None),
            index,
            _compressed(shape, sparse, shape.sparse_compression, shape.attended),
        ]
    if shape.kv_rank:
        rank = shape.kv_rank
        return [_latent(shape, layers - sparse, rank, None), _latent(shape, sparse, rank, shape.attended), index]
    windowed = shape.layers_without_index
    return [
        _grouped(shape, layers - windowed - sparse),
        _grouped(shape, windowed, window=shape.window),
        index,
        _grouped(shape, sparse, attended=shape.attended),
    ]


def _grouped(shape: Shape, layers: int, window: int | None = None, attended: int | None = None) -> Block:
    is_global = window is None
    heads = (not is_global and shape.window_heads) or shape.heads
    kv_heads = (is_global and shape.global_kv_heads) or shape.kv_heads
    key_dim = (is_global and shape.global_head_dim) or shape.head_dim
    value_dim = shape.value_dim or key_dim
    projected_values = 0 if is_global and shape.global_keys_are_values else value_dim
    query_and_output = heads * (key_dim + value_dim + _gate_width(shape, value_dim))
    flops = 2 * heads * (key_dim + value_dim)
    group = Attention(
        layers=layers,
        kv_heads=kv_heads,
        cached_values=kv_heads * (key_dim + value_dim),
        flops_per_key=flops,
        decode_flops_per_key=flops,
        window=window,
        attended=attended,
    )
    return group, shape.hidden * (query_and_output + kv_heads * (key_dim + projected_values))


def _latent(shape: Shape, layers: int, kv_rank: int, attended: int | None) -> Block:
    value_dim = shape.value_dim or shape.head_dim
    params = (
        _query_params(shape)
        + shape.hidden * (kv_rank + shape.rope_dim)
        + kv_rank * shape.heads * (shape.head_dim - shape.rope_dim + value_dim)
        + shape.heads * (value_dim + _gate_width(shape, value_dim)) * shape.hidden
    )
    group = Attention(
        layers=layers,
        kv_heads=1,
        cached_values=kv_rank + shape.rope_dim,
        flops_per_key=2 * shape.heads * (shape.head_dim + value_dim),
        decode_flops_per_key=2 * shape.heads * (2 * kv_rank + shape.rope_dim),
        attended=attended,
    )
    return group, params


def _shared_window(shape: Shape, layers: int) -> Block:
    """In compressed attention every layer keeps the latest tokens whole, as one vector that is both key and value."""
    outputs = shape.heads * shape.head_dim
    group = _one_vector(layers, shape.head_dim, 4 * outputs, 1).model_copy(update={"window": shape.window})
    rank = shape.output_rank
    output_params = rank * (outputs + shape.output_groups * shape.hidden) if rank else outputs * shape.hidden
    return group, _query_params(shape) + shape.hidden * shape.head_dim + output_params


def _compressed(shape: Shape, layers: int, tokens: int, attended: int | None) -> Block:
    group = _one_vector(layers, shape.head_dim, 4 * shape.heads * shape.head_dim, tokens)
    params = _compressor_params(shape, shape.head_dim, tokens, overlaps=attended is not None)
    return group.model_copy(update={"attended": attended}), params


def _index(shape: Shape, layers: int) -> Block:
    """Sparse attention scores every earlier token against a small key, which it must also cache."""
    queries = shape.index_heads * shape.index_dim
    group = _one_vector(layers, shape.index_dim, 2 * queries, shape.sparse_compression)
    keys = shape.hidden * shape.index_dim
    if shape.compression:
        keys = _compressor_params(shape, shape.index_dim, shape.sparse_compression, overlaps=True)
    # Where all heads share one cache they share one choice, for which the index's heads are weighed.
    weighing = shape.hidden * shape.index_heads if shape.kv_rank or shape.compression else 0
    return group.model_copy(update={"is_index": True}), (shape.q_rank or shape.hidden) * queries + keys + weighing


def _one_vector(layers: int, width: int, flops: int, tokens: int) -> Attention:
    """A cache with one entry for every so many `tokens`, given as each token's share of an entry."""
    flops = ceil(flops / tokens)
    return Attention(
        layers=layers, kv_heads=1, cached_values=ceil(width / tokens), flops_per_key=flops, decode_flops_per_key=flops
    )


def _compressor_params(shape: Shape, width: int, tokens: int, *, overlaps: bool) -> int:
    """A projection, a gate and a bias for each position, twice over where neighbouring entries overlap; and a norm."""
    return (1 + overlaps) * width * (2 * shape.hidden + tokens) + width


def _query_params(shape: Shape) -> int:
    queries = shape.heads * shape.head_dim
    return shape.q_rank * (shape.hidden + queries) if shape.q_rank else shape.hidden * queries


def _gate_width(shape: Shape, value_dim: int) -> int:
    return value_dim * shape.output_gate + shape.head_gate
