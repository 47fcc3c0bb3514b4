"""The cache, FLOPs and parameters of each design of attention."""

from __future__ import annotations

from math import ceil
from typing import TYPE_CHECKING

from silicon_playbook.inputs.models.model import Attention

if TYPE_CHECKING:
    from silicon_playbook.inputs.models.shape import Shape

Block = tuple[Attention, int]
"""A kind of attention layer, with the parameters in one such layer."""


def attention_blocks(shape: Shape) -> list[Block]:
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
