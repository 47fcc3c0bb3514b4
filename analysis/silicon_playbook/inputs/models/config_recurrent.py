"""The size of a config's layers that keep a state in place of a KV cache."""

from silicon_playbook.inputs.models.config_families import AS_SIZES
from silicon_playbook.inputs.models.config_keys import ConfigKeys

STATE_BYTES_PER_VALUE = 4
"""Engines keep a recurrent state in 32 bits, as its errors add up from token to token."""


def recurrent_layer(keys: ConfigKeys, hidden: int) -> dict[str, int]:
    if keys.family == "kimi_linear":
        params, state = _kimi_delta(keys, hidden)
    elif keys.optional("linear_num_value_heads"):
        params, state = _gated_delta_net(keys, hidden)
    elif keys.optional("mamba_num_heads", "mamba_n_heads") or keys.family == "mamba2":
        params, state = _mamba_2(keys, hidden)
    elif keys.family == "jamba" or "no_attention" in keys.traits:
        params, state = _mamba(keys, hidden)
    else:
        design = "a kind of linear or state-space layer which is not modelled"
        keys.refuse("model_type", f"{keys.family or 'the model'} has {design}; {AS_SIZES}")
        params, state = 0, 0
    return {"recurrent_params": params, "recurrent_state_bytes": STATE_BYTES_PER_VALUE * state}


def _kimi_delta(keys: ConfigKeys, hidden: int) -> tuple[int, int]:
    """Its gates pass through the width of one head, unless the output's is at full rank."""
    heads = keys.size("linear_attn_config.num_heads", "linear_num_heads")
    head_dim = keys.size("linear_attn_config.head_dim", "linear_head_dim")
    kernel = keys.size("linear_attn_config.short_conv_kernel_size", "linear_conv_kernel_dim")
    inner = heads * head_dim
    forget_gate = head_dim * (hidden + inner)
    output_gate = hidden * inner if keys.flag("linear_attn_config.use_full_rank_gate") else forget_gate
    vectors = (3 * kernel + 1) * inner + heads + head_dim
    return hidden * (4 * inner + heads) + forget_gate + output_gate + vectors, inner * head_dim


def _gated_delta_net(keys: ConfigKeys, hidden: int) -> tuple[int, int]:
    value_heads, key_dim = keys.size("linear_num_value_heads"), keys.size("linear_key_head_dim")
    all_keys = keys.size("linear_num_key_heads") * key_dim
    all_values = value_heads * keys.size("linear_value_head_dim")
    convolution = (2 * all_keys + all_values) * keys.size("linear_conv_kernel_dim")
    return hidden * (2 * all_keys + 3 * all_values + 2 * value_heads) + convolution, all_values * key_dim


def _mamba_2(keys: ConfigKeys, hidden: int) -> tuple[int, int]:
    if keys.family == "mamba2":
        heads, head_dim = keys.size("num_heads"), keys.size("head_dim")
    else:
        heads, head_dim = keys.size("mamba_num_heads", "mamba_n_heads"), keys.size("mamba_head_dim", "mamba_d_head")
    inner = heads * head_dim
    state = keys.size("ssm_state_size", "mamba_d_state", "state_size")
    convolved = inner + 2 * state * keys.size("n_groups", "mamba_n_groups")
    convolution = convolved * (keys.size("conv_kernel", "mamba_d_conv") + 1)
    return hidden * (2 * inner + convolved + heads) + convolution + inner + 3 * heads, inner * state


def _mamba(keys: ConfigKeys, hidden: int) -> tuple[int, int]:
    stated = "no_attention" in keys.traits and keys.optional("intermediate_size")
    inner = stated or hidden * keys.size("mamba_expand", "expand")
    state, rank = keys.size("mamba_d_state", "state_size"), keys.size("mamba_dt_rank", "time_step_rank")
    per_channel = 3 * hidden + keys.size("mamba_d_conv", "conv_kernel") + 2 * rank + 3 * state + 3
    return inner * per_channel, inner * state
