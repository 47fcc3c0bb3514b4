"""Sizes of quantized checkpoints, worked by hand."""

import json

import pytest

from silicon_playbook.errors import InputError
from silicon_playbook.inputs.calibration import load_calibration
from silicon_playbook.inputs.model import shipped_presets
from silicon_playbook.inputs.models.lookup import load_models, read_model
from silicon_playbook.performance.roofline import stored_weights

LLAMA = {
    "model_type": "llama",
    "num_hidden_layers": 32,
    "hidden_size": 4096,
    "intermediate_size": 14336,
    "vocab_size": 128256,
    "num_attention_heads": 32,
    "num_key_value_heads": 8,
    "tie_word_embeddings": False,
}
ATTENTION, MLP, TABLE = 32 * 4096 * 10240, 32 * 3 * 4096 * 14336, 128256 * 4096
MIXTURE = LLAMA | {
    "model_type": "qwen3_moe",
    "num_experts": 16,
    "num_experts_per_tok": 2,
    "moe_intermediate_size": 1024,
}


def tensors(ignore=("lm_head",), **weights):
    groups = {"group_0": {"targets": ["Linear"], "weights": weights}}
    return {"quant_method": "compressed-tensors", "config_groups": groups, "ignore": list(ignore)}


def model_of(folder, config):
    (folder / "config.json").write_text(json.dumps(config), encoding="utf-8")
    return read_model(folder)


def shipped_gb(model):
    return stored_weights(model, model.quantization.precision, load_calibration()).total_gb


@pytest.mark.parametrize(
    ("settings", "precision", "attention", "mlp", "head"),
    [
        ({"quant_method": "gptq", "bits": 4, "group_size": 128}, "int4", 4 + 20 / 128, 4 + 20 / 128, 16),
        ({"quant_method": "gptq", "bits": 8, "group_size": -1, "lm_head": True}, "int8", 8, 8, 8),
        ({"quant_method": "awq", "bits": 4, "group_size": 32}, "int4", 4.625, 4.625, 16),
        ({"quant_method": "fp8", "ignored_layers": ["self_attn"]}, "fp8", 16, 8, 16),
        ({"quant_method": "bitsandbytes", "load_in_4bit": True}, "int4", 4.5, 4.5, 16),
        ({"quant_method": "bitsandbytes", "load_in_8bit": True}, "int8", 8, 8, 16),
        ({"quant_method": "mxfp4", "modules_to_not_convert": ["model.layers.*.self_attn"]}, "fp4", 16, 4.25, 16),
        ({"quant_method": "modelopt", "quant_algo": "NVFP4", "ignore": ["lm_head"]}, "fp4", 4.5, 4.5, 16),
        (tensors(num_bits=4, type="int", group_size=128, symmetric=True), "int4", 4.125, 4.125, 16),
        (tensors(["lm_head", r"re:.*\.down_proj$"], num_bits=8, type="float"), "fp8", 8, (8 + 8 + 16) / 3, 16),
        # Layer 1 is spared, and layers 10 to 19 are not.
        (tensors(["lm_head", "model.layers.1"], num_bits=8, type="int"), "int8", 8.25, 8.25, 16),
    ],
)
def test_each_method_gives_its_size(tmp_path, settings, precision, attention, mlp, head):
    model = model_of(tmp_path, LLAMA | {"quantization_config": settings})
    assert model.quantization.precision == precision
    bits = ATTENTION * attention + MLP * mlp + TABLE * (head + 16)
    assert shipped_gb(model) == pytest.approx(bits / 8e9, rel=1e-4)


def test_a_pattern_for_dense_layers_does_not_spare_the_experts(tmp_path):
    ignore = ["lm_head", "re:.*self_attn.*", r"re:.*mlp\.(gate|up|gate_up|down)_proj.*"]
    settings = tensors(ignore, num_bits=4, type="int", group_size=32, symmetric=True)
    nested = {"model_type": "qwen3_vl_moe", "text_config": MIXTURE | {"quantization_config": settings}}
    bits = model_of(tmp_path, nested).quantization.bits
    assert (bits.attention, bits.experts) == (16, 4.5)


def test_modelopt_is_read_from_the_file_beside_the_config(tmp_path):
    described = {"quantization": {"quant_algo": "FP8", "exclude_modules": ["lm_head"]}}
    (tmp_path / "hf_quant_config.json").write_text(json.dumps(described), encoding="utf-8")
    assert shipped_gb(model_of(tmp_path, LLAMA)) == pytest.approx(9.08, abs=0.005)


def test_a_quantized_cache_alone_leaves_the_weights_plain(tmp_path):
    settings = {"quant_method": "compressed-tensors", "kv_cache_scheme": {"num_bits": 8}}
    assert model_of(tmp_path, LLAMA | {"quantization_config": settings}).quantization is None


@pytest.mark.parametrize(
    ("settings", "said"),
    [
        ({"quant_method": "aqlm"}, "the method 'aqlm' is not modelled"),
        ({"quant_method": "gptq", "bits": 3}, "most of its weights are in INT3"),
        ({"quant_method": "gptq"}, "bits must be a whole number"),
        ({"quant_method": "awq", "bits": 4, "group_size": 0}, "group_size must be"),
        ({"quant_method": "modelopt", "quant_algo": "FP3"}, "'FP3' is not modelled"),
        ({"quant_method": "fp8", "ignored_layers": "lm_head"}, "must be a list of module names"),
        ({"quant_method": "fp8", "ignore": ["re:("]}, "is not a regular expression"),
        ({"quant_method": "fp8", "ignore": ["*"]}, "none of the modules that it quantizes"),
        ("fp8", "it is not a mapping"),
    ],
)
def test_what_cannot_be_sized_is_refused_by_name(tmp_path, settings, said):
    with pytest.raises(InputError) as caught:
        model_of(tmp_path, LLAMA | {"quantization_config": settings})
    assert "config.json: quantization_config: " in str(caught.value)
    assert said in str(caught.value)


def test_every_format_that_ships_belongs_to_a_preset():
    assert shipped_presets().keys() <= load_models().keys()


@pytest.mark.parametrize("name", ["gpt-oss-120b", "deepseek-v3", "recent/minimax-m2.5"])
def test_a_preset_is_as_large_as_its_makers_checkpoint(shared, name):
    published = read_model(shared / "model-configs" / f"{name}.json")
    assert shipped_gb(load_models()[name.rpartition("/")[2]]) == pytest.approx(shipped_gb(published), rel=1e-3)
