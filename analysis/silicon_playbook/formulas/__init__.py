"""The formulas that the engine and the chapters both use.

Each takes numbers, lists, NumPy arrays or pandas Series. Unless it adds them up, it gives back the same kind,
or an array for a list.
"""

from silicon_playbook.formulas.checklists import (
    check_outcome,
    risk_impact,
    risk_likelihood,
    risk_severity,
    weighted_score,
)
from silicon_playbook.formulas.cost import (
    cooling_kwh,
    cost_at_trend,
    discount_factor,
    it_energy_kwh,
    npv,
    payback_month,
    peak_cash,
    price_index,
    tco,
    unit_cost,
    value_left,
    volume_effect,
)
from silicon_playbook.formulas.latency import (
    bandwidth_floor_ms,
    compute_bound_batch,
    compute_time_ms,
    layer_crossing_ms,
    memory_time_ms,
    overlapped,
    ridge_flops_per_byte,
    tokens_per_step,
    with_headroom,
)
from silicon_playbook.formulas.memory import kv_cache_bytes, least_chips, share_of_experts_read, weights_gb
from silicon_playbook.formulas.training import (
    attention_flops,
    days_to_train,
    goodput,
    mfu,
    ring_all_reduce,
    step_tokens,
    training_flops,
)

__all__ = [
    "attention_flops",
    "bandwidth_floor_ms",
    "check_outcome",
    "compute_bound_batch",
    "compute_time_ms",
    "cooling_kwh",
    "cost_at_trend",
    "days_to_train",
    "discount_factor",
    "goodput",
    "it_energy_kwh",
    "kv_cache_bytes",
    "layer_crossing_ms",
    "least_chips",
    "memory_time_ms",
    "mfu",
    "npv",
    "overlapped",
    "payback_month",
    "peak_cash",
    "price_index",
    "ridge_flops_per_byte",
    "ring_all_reduce",
    "risk_impact",
    "risk_likelihood",
    "risk_severity",
    "share_of_experts_read",
    "step_tokens",
    "tco",
    "tokens_per_step",
    "training_flops",
    "unit_cost",
    "value_left",
    "volume_effect",
    "weighted_score",
    "weights_gb",
    "with_headroom",
]
