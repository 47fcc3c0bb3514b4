"""How a Hugging Face config says that its checkpoint is stored."""

from collections import defaultdict
from collections.abc import Mapping
from typing import Any, cast

from silicon_playbook.errors import InputError, Problem
from silicon_playbook.inputs.models.matrices import Patterns, matrices_of, params_by_part
from silicon_playbook.inputs.models.model import Model
from silicon_playbook.inputs.models.quantization import Bits, Part, Quantization
from silicon_playbook.inputs.models.quantization_methods import PLAIN, Recipe, WeightFormat, recipe_of
from silicon_playbook.inputs.terms import Precision

_KEYS = ("quantization_config", "compression_config", "quantization")
_NESTED = ("text_config", "llm_config", "language_config")


def quantization_of(config: Mapping[str, Any], model: Model) -> Quantization | None:
    """None where the weights are at 16 bits. Raises `InputError`, whose problem names the key but no file."""
    own = next((config[key] for key in _NESTED if isinstance(config.get(key), dict)), config)
    key, settings = next(((key, at[key]) for at in (config, own) for key in _KEYS if at.get(key)), ("", None))
    if settings is None:
        return None
    try:
        if not isinstance(settings, dict):
            raise ValueError("it is not a mapping")
        return _applied(recipe_of(settings, own.get("expert_dtype")), model, own)
    except ValueError as error:
        fix = "To size it by a usual recipe, remove this and give the workload its precisions"
        raise InputError(Problem(f"cannot be sized, since {error}. {fix}", key=key)) from None


def _applied(recipe: Recipe, model: Model, config: Mapping[str, Any]) -> Quantization | None:
    rules = [(Patterns(patterns), stored) for patterns, stored in recipe.rules if patterns]
    shares: dict[Part, dict[WeightFormat, float]] = defaultdict(lambda: defaultdict(float))
    for part, share, names in matrices_of(model, config):
        usual = PLAIN if part in ("head", "embedding") else recipe.usual
        shares[part][next((one for patterns, one in rules if any(map(patterns.match, names))), usual)] += share
    params, bits = params_by_part(model), {}
    weights: dict[tuple[str, str, int], float] = defaultdict(float)
    for part, found in shares.items():
        whole = sum(found.values())
        bits[part] = round(sum((one.width + one.scale_bits) * share for one, share in found.items()) / whole, 5)
        for one, share in found.items():
            if one != PLAIN and params[part]:
                weights[one.name, one.kind, one.width] += params[part] * share / whole
    if not weights:
        if recipe.usual != PLAIN or any(stored != PLAIN for _, stored in rules):
            raise ValueError("none of the modules that it quantizes has a name that is known")
        return None
    commonest = sorted(weights, key=lambda one: -weights[one])
    name, kind, width = commonest[0]
    if width not in (4, 8):
        raise ValueError(f"most of its weights are in {name}, and only 4 and 8 bits are modelled")
    in_words = " and ".join(name for name, _, _ in commonest)
    return Quantization(precision=cast(Precision, f"{kind}{width}"), name=in_words, bits=Bits(**bits))
