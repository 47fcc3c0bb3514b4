"""Each quantizer's `quantization_config`, as rules that give a matrix its format."""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple, TypeAlias

from silicon_playbook.inputs.model import PLAIN_BITS

Settings: TypeAlias = Mapping[str, Any]


class WeightFormat(NamedTuple):
    name: str
    kind: str
    """`fp` or `int`."""
    width: int
    scale_bits: float = 0.0
    """Each weight's share of the scales and zeros."""


class Recipe(NamedTuple):
    usual: WeightFormat
    """Of a matrix in a layer that no rule names."""
    rules: tuple[tuple[list[str], WeightFormat], ...] = ()
    """Patterns of module names. The first rule that matches holds."""


PLAIN = WeightFormat("BF16", "fp", int(PLAIN_BITS))
FP8 = WeightFormat("FP8", "fp", 8)
MXFP8 = WeightFormat("MXFP8", "fp", 8, 8 / 32)
MXFP4 = WeightFormat("MXFP4", "fp", 4, 8 / 32)
NVFP4 = WeightFormat("NVFP4", "fp", 4, 8 / 16)

_LEFT_OUT = (
    "ignore",
    "ignored_layers",
    "exclude",
    "exclude_modules",
    "modules_to_not_convert",
    "llm_int8_skip_modules",
)
_EXPERTS, _HEAD, _EMBEDDING = ["experts"], ["lm_head"], ["embed_tokens"]


def recipe_of(settings: Settings, expert_dtype: object = None) -> Recipe:
    """The rules that give each matrix its format. Raises `ValueError`, which names what is not understood."""
    method = _method(settings)
    if method not in _METHODS:
        raise ValueError(f"the method {method[:80]!r} is not modelled, only {', '.join(sorted(_METHODS))}")
    usual, rules = _METHODS[method](settings)
    if expert_dtype is not None and expert_dtype not in ("fp4", "fp8"):
        raise ValueError(f"the expert_dtype {str(expert_dtype)[:80]!r} is not modelled, only fp4 and fp8")
    if expert_dtype == "fp4":
        rules = (*rules, (_EXPERTS, MXFP4))
    # Where ModelOpt has gone over an FP8 checkpoint, what it ignored stays in FP8.
    keys = [key for key in _LEFT_OUT if not (key == "ignore" and method == "fp8" and "quantized_layers" in settings)]
    return Recipe(usual, (([name for key in keys for name in _names(settings, key)], PLAIN), *rules))


def _method(settings: Settings) -> str:
    if method := settings.get("quant_method"):
        return str(method).lower().replace("_", "-")
    marks = {
        "quant_algo": "modelopt",
        "config_groups": "compressed-tensors",
        "load_in_4bit": "bitsandbytes",
        "load_in_8bit": "bitsandbytes",
        "bits": "mlx",
    }
    if found := next((method for key, method in marks.items() if key in settings), None):
        return found
    raise ValueError("it names no quant_method")


def _names(settings: Settings, key: str) -> list[str]:
    names = settings.get(key) or []
    if not isinstance(names, list) or not all(isinstance(name, str) for name in names):
        raise ValueError(f"{key} must be a list of module names")
    return names


def _mapping(settings: Settings, key: str) -> Settings:
    found = settings.get(key) or {}
    if not isinstance(found, dict):
        raise ValueError(f"{key[:80]} must be a mapping")
    return found


def _entries(settings: Settings, key: str) -> dict[str, Settings]:
    found = _mapping(settings, key)
    return {name: _mapping(found, name) for name in found}


def _width(settings: Settings, *keys: str) -> int:
    width = next((settings[key] for key in keys if key in settings), None)
    if type(width) is not int or not 1 <= width <= 32:
        raise ValueError(f"{keys[0]} must be a whole number of bits, from 1 to 32")
    return width


def _per_group(bits: float, settings: Settings, usual_size: int | None = None) -> float:
    """With a size of -1 or none there is one scale for a whole row, which is too little to count."""
    size = settings.get("group_size", settings.get("q_group_size", usual_size))
    if size is not None and (type(size) is not int or size == 0 or size < -1):
        raise ValueError("group_size must be a whole number above zero, or -1")
    return bits / size if size and size > 0 else 0.0


def _integers(width: int, settings: Settings, usual_size: int | None = None, zeros: bool = True) -> WeightFormat:
    if width >= PLAIN_BITS:
        return PLAIN
    return WeightFormat(f"INT{width}", "int", width, _per_group(PLAIN_BITS + width * zeros, settings, usual_size))


def _floats(width: int, settings: Settings) -> WeightFormat:
    if width >= PLAIN_BITS:
        return PLAIN
    size = settings.get("group_size")
    family = "NV" if (width, size) == (4, 16) else "MX" if size == 32 else ""
    return WeightFormat(f"{family}FP{width}", "fp", width, _per_group(8, settings))


def _grouped(named: Mapping[str, WeightFormat]) -> tuple[tuple[list[str], WeightFormat], ...]:
    return tuple(([name for name in named if named[name] == one], one) for one in dict.fromkeys(named.values()))


def _gptq(settings: Settings) -> Recipe:
    """Also AWQ and AutoRound, which pack their weights alike."""

    def packed(changes: Settings) -> WeightFormat:
        return _integers(_width({**settings, **changes}, "bits", "w_bit"), {**settings, **changes}, 128)

    named = {name: packed(changes) for name, changes in _entries(settings, "extra_config").items()}
    for rule, changes in _entries(settings, "dynamic").items():
        named[f"re:{rule.removeprefix('-:').removeprefix('+:')}"] = PLAIN if rule.startswith("-:") else packed(changes)
    if settings.get("lm_head") is True:
        named[_HEAD[0]] = packed({})
    if blocks := settings.get("modules_in_block_to_quantize"):
        if not isinstance(blocks, list):
            raise ValueError("modules_in_block_to_quantize must be a list")
        listed = [str(name) for block in blocks for name in (block if isinstance(block, list) else [block])]
        return Recipe(PLAIN, (*_grouped(named), (listed, packed({}))))
    return Recipe(packed({}), _grouped(named))


def _fp8(settings: Settings) -> Recipe:
    block = settings.get("weight_block_size") or []
    if not isinstance(block, list) or not all(type(side) is int and side > 0 for side in block):
        raise ValueError("weight_block_size must be a list of whole numbers above zero")
    usual = MXFP8 if block == [1, 32] else FP8._replace(scale_bits=32 / (block[0] * block[-1]) if block else 0.0)
    return Recipe(usual, _quantized_layers(settings))


def _algorithm(settings: Settings) -> WeightFormat:
    name = str(settings.get("quant_algo")).upper()
    if "NVFP4" in name:
        return NVFP4._replace(scale_bits=_per_group(8, settings) or NVFP4.scale_bits)
    known = {
        "MXFP4": MXFP4,
        "MXFP8": MXFP8,
        "INT4": _integers(4, settings, 128, zeros=False),
        "W4A": _integers(4, settings, 128, zeros=False),
        "FP8": FP8,
        "INT8": _integers(8, {}),
        "W8A": _integers(8, {}),
    }
    if found := next((one for mark, one in known.items() if mark in name), None):
        return found
    raise ValueError(f"the quant_algo {str(settings.get('quant_algo'))[:80]!r} is not modelled")


def _quantized_layers(settings: Settings) -> tuple[tuple[list[str], WeightFormat], ...]:
    return _grouped({name: _algorithm(layer) for name, layer in _entries(settings, "quantized_layers").items()})


def _modelopt(settings: Settings) -> Recipe:
    if rules := _quantized_layers(settings):
        return Recipe(PLAIN, rules)
    if settings.get("config_groups"):
        return _compressed_tensors(settings)
    # A checkpoint may quantize its KV cache alone.
    return Recipe(PLAIN if settings.get("quant_algo", "") is None else _algorithm(settings))


def _compressed_tensors(settings: Settings) -> Recipe:
    usual, rules = PLAIN, []
    groups = _entries(settings, "config_groups")
    if not groups and not settings.get("kv_cache_scheme"):
        raise ValueError("config_groups is missing")
    for group in groups.values():
        if not (weights := _mapping(group, "weights")):
            continue
        width = _width(weights, "num_bits")
        if weights.get("type") == "float":
            stored = _floats(width, weights)
        else:
            stored = _integers(width, weights, zeros=weights.get("symmetric") is False)
        targets = _names(group, "targets") or ["Linear"]
        usual = stored if "Linear" in targets else usual
        rules.append(([*targets, *(_EMBEDDING if "Embedding" in targets else ())], stored))
    return Recipe(usual, tuple(rules))


def _quark(settings: Settings) -> Recipe:
    def stored(layer: Settings) -> WeightFormat:
        # Where there are two stages, the last is what is kept.
        stages = layer.get("weight")
        weight = _mapping({"weight": stages[-1] if isinstance(stages, list) and stages else stages}, "weight")
        dtype = str(weight.get("dtype", "bfloat16")).lower()
        if dtype in ("int4", "uint4", "int8", "uint8"):
            return _integers(int(dtype[-1]), weight, zeros=not weight.get("symmetric"))
        if dtype.startswith(("fp4", "fp6", "fp8")):
            return _floats(int(dtype[2]), weight)
        if dtype in ("bfloat16", "float16"):
            return PLAIN
        raise ValueError(f"the dtype {dtype[:80]!r} is not modelled")

    if "global_quant_config" not in settings:
        raise ValueError("global_quant_config is missing")
    named = {name: stored(layer) for name, layer in _entries(settings, "layer_quant_config").items()}
    return Recipe(stored(_mapping(settings, "global_quant_config")), _grouped(named))


def _bitsandbytes(settings: Settings) -> Recipe:
    if settings.get("load_in_4bit") or settings.get("_load_in_4bit"):
        # A 32-bit scale for every 64 weights; double quantization stores those scales in 8 bits, in blocks of 256.
        scale = 8 + 32 / 256 if settings.get("bnb_4bit_use_double_quant") else 32
        return Recipe(WeightFormat("bitsandbytes 4-bit", "int", 4, scale / 64))
    if settings.get("load_in_8bit") or settings.get("_load_in_8bit"):
        return Recipe(_integers(8, {}))
    raise ValueError("it sets neither load_in_4bit nor load_in_8bit")


def _mlx(settings: Settings) -> Recipe:
    """It quantizes the embeddings too. An integer group has a 16-bit scale and a 16-bit offset."""

    def stored(layer: Settings) -> WeightFormat:
        width = _width(layer, "bits")
        if "fp" in str(layer.get("mode", "")):
            return _floats(width, layer)
        return WeightFormat(f"INT{width}", "int", width, _per_group(2 * PLAIN_BITS, layer, 64))

    named = {name: stored(layer) for name, layer in settings.items() if isinstance(layer, dict)}
    named |= {name: PLAIN for name, layer in settings.items() if layer is False}
    return Recipe(stored(settings), (*_grouped(named), ([*_HEAD, *_EMBEDDING], stored(settings))))


_METHODS: dict[str, Callable[[Settings], Recipe]] = {
    "auto-round": _gptq,
    "awq": _gptq,
    "bitsandbytes": _bitsandbytes,
    "compressed-tensors": _compressed_tensors,
    "fbgemm-fp8": _fp8,
    "fp8": _fp8,
    "gptq": _gptq,
    "mlx": _mlx,
    "modelopt": _modelopt,
    "modelopt-fp4": _modelopt,
    "mxfp4": lambda _: Recipe(MXFP4),
    "mxfp8": lambda _: Recipe(MXFP8),
    "quark": _quark,
    "w4afp8": lambda settings: Recipe(FP8, ((_EXPERTS, _integers(4, settings, 128, zeros=False)),)),
}
