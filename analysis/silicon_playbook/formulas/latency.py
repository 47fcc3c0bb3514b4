"""Latency: from bytes to the bandwidth floor to the expected time."""

from statistics import NormalDist

import numpy as np

from silicon_playbook.arrays import Values
from silicon_playbook.formulas.arguments import each, floats, over_floats
from silicon_playbook.formulas.units import GIGA, MS_PER_SECOND, TERA

_REFERENCE_LAYER_FLOPS = 1.7e9


@over_floats
def bandwidth_floor_ms(read_gb: Values, bandwidth_gb_s: Values, chips: Values = 1) -> Values:
    """The least time for a token: that of reading its weights once, on all the chips at full bandwidth.

    Equation: 1,000 × read_gb ÷ (chips × bandwidth_gb_s)

    Units: ms. The bandwidth is one chip's.

    >>> round(bandwidth_floor_ms(read_gb=140, bandwidth_gb_s=3350, chips=2), 1)
    20.9

    Reference: How To Scale Your Model, "Theoretical estimates for LLM latency and throughput",
    https://github.com/jax-ml/scaling-book/blob/main/inference.md. The floor here leaves out the KV cache.
    """
    return memory_time_ms(read_gb, bandwidth_gb_s, chips)


@over_floats
def memory_time_ms(read_gb: Values, bandwidth_gb_s: Values, chips: Values = 1, efficiency: Values = 1) -> Values:
    """The time to read from memory, at the share of its bandwidth that real kernels reach.

    Equation: 1,000 × read_gb ÷ (chips × bandwidth_gb_s × efficiency)

    Units: ms. The bandwidth is one chip's.

    >>> round(memory_time_ms(read_gb=140, bandwidth_gb_s=3350, chips=2, efficiency=0.8), 1)
    26.1

    Reference: How To Scale Your Model, "Where Does the Time Go?",
    https://github.com/jax-ml/scaling-book/blob/main/roofline.md. The engine's efficiencies are fitted.
    """
    return MS_PER_SECOND * read_gb / (chips * bandwidth_gb_s * efficiency)


@over_floats
def compute_time_ms(flops: Values, peak_tflops: Values, chips: Values = 1, efficiency: Values = 1) -> Values:
    """The time for some arithmetic, at the share of the dense peak that real kernels reach.

    Equation: 1,000 × flops ÷ (chips × peak_tflops × 10¹² × efficiency)

    Units: ms. The peak is one chip's.

    >>> round(compute_time_ms(flops=1e12, peak_tflops=989), 2)
    1.01

    Reference: How To Scale Your Model, "Where Does the Time Go?", which works this example,
    https://github.com/jax-ml/scaling-book/blob/main/roofline.md. The engine's efficiencies are fitted.
    """
    return MS_PER_SECOND * flops / (chips * peak_tflops * TERA * efficiency)


@over_floats
def overlapped(first: Values, second: Values, sharpness: float = 2) -> Values:
    """The time for two things that are done at once: the longer, and somewhat more where they are alike.

    Equation: (first ^ sharpness + second ^ sharpness) ^ (1 ÷ sharpness)

    Units: those of the two times.

    >>> overlapped(3, 4)
    5.0

    Empirical: It lies between the longer time and the sum, which bound any overlap. The engine's other coefficients
    are fitted to published runs with this form in place.
    """
    together: Values = (first**sharpness + second**sharpness) ** (1 / sharpness)
    return together


@over_floats
def ridge_flops_per_byte(peak_tflops: Values, bandwidth_gb_s: Values) -> Values:
    """The ridge of a chip's roofline. Work with fewer FLOPs for each byte read waits for memory.

    Equation: peak_tflops × 10¹² ÷ (bandwidth_gb_s × 10⁹)

    Units: FLOPs a byte.

    >>> round(ridge_flops_per_byte(peak_tflops=197, bandwidth_gb_s=820))
    240

    Reference: How To Scale Your Model, "Where Does the Time Go?", which works this example,
    https://github.com/jax-ml/scaling-book/blob/main/roofline.md.
    """
    return peak_tflops * TERA / (bandwidth_gb_s * GIGA)


@over_floats
def compute_bound_batch(ridge: Values, weights_gb: Values, flops_per_token: Values) -> Values:
    """The batch at which multiplying by the weights takes as long as reading them.

    Equation: ridge × weights_gb × 10⁹ ÷ flops_per_token

    Units: tokens a step. `ridge` is from `ridge_flops_per_byte`.

    >>> compute_bound_batch(ridge=240, weights_gb=30, flops_per_token=2 * 30e9)
    120.0

    Reference: How To Scale Your Model, "Linear operations: what bottlenecks us?", which gives 120 for 8-bit weights on
    this chip, https://github.com/jax-ml/scaling-book/blob/main/inference.md.
    """
    return ridge * weights_gb * GIGA / flops_per_token


@over_floats
def layer_crossing_ms(layers: Values, layer_us: Values, flops_per_layer: Values, width_exponent: Values) -> Values:
    """The time for a token to cross a model whose layers are laid out in on-chip memory, as at Groq and Cerebras.

    `layer_us` is the time for a layer of a 70B model, which has 1.7 × 10⁹ FLOPs a token.

    Equation: layers × layer_us × (flops_per_layer ÷ 1.7 × 10⁹) ^ width_exponent ÷ 1,000

    Units: ms.

    >>> layer_crossing_ms(layers=80, layer_us=40, flops_per_layer=1.7e9, width_exponent=0.5)
    3.2

    Empirical: The time for a layer and the exponent are fitted to the speeds that one user was measured to get from
    these vendors' services.
    """
    width: Values = (flops_per_layer / _REFERENCE_LAYER_FLOPS) ** width_exponent
    return layers * layer_us * width / 1000


@over_floats
def tokens_per_step(drafted: Values, acceptance: Values) -> Values:
    """The tokens that one step yields when it also checks drafted ones, as with multi-token prediction.

    A drafted token counts only if all those before it were accepted.

    Equation: (1 − acceptance ^ (drafted + 1)) ÷ (1 − acceptance)

    Units: tokens. The acceptance is below 1.

    >>> round(tokens_per_step(drafted=3, acceptance=0.8), 2)
    2.95

    Empirical: It is the sum of a geometric series. The engine's acceptance is fitted to published runs.
    """
    tokens: Values = (1 - acceptance ** (drafted + 1)) / (1 - acceptance)
    return tokens


@over_floats
def with_headroom(busy_replicas: Values, concurrency: Values, percentile: Values) -> Values:
    """The replicas that have room for the requests in flight, for that share of the time.

    Requests in flight are taken to be Poisson, so the headroom is a few standard deviations of them.

    Equation: busy_replicas + z × √(busy_replicas ÷ concurrency), where z is the normal quantile of `percentile`, and
    never below 0.

    Units: replicas, each of which takes `concurrency` requests at once.

    >>> round(float(with_headroom(busy_replicas=4, concurrency=25, percentile=0.95)), 2)
    4.66

    Reference: It is the square-root staffing rule, named in the abstract of Janssen and van Leeuwaarden, "Staffing
    many-server systems with admission control and retrials", https://doi.org/10.1239/aap/1435236983.
    """
    z = np.maximum(floats(each(NormalDist().inv_cdf, percentile)), 0.0)
    replicas: Values = np.sqrt(busy_replicas * (z**2 / concurrency))
    replicas += busy_replicas
    return replicas
