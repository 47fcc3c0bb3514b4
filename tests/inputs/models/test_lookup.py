import json
from contextlib import suppress
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from silicon_playbook.errors import InputError
from silicon_playbook.inputs.model import Model, OtherNetwork
from silicon_playbook.inputs.models.lookup import load_models, resolve_model
from silicon_playbook.inputs.models.shape import Shape
from silicon_playbook.inputs.models.spellings import match_model

MODELS = load_models()
CONFIG = {
    "_name_or_path": "modèle",
    "num_hidden_layers": 4,
    "hidden_size": 64,
    "num_attention_heads": 8,
    "num_key_value_heads": 4,
    "intermediate_size": 100,
    "vocab_size": 1000,
}
TEXT = json.dumps(CONFIG, indent=2, ensure_ascii=False)


def resolve(spec, folder=Path()):
    return resolve_model(spec, MODELS, folder)


@pytest.mark.parametrize(
    ("spelling", "model_id"),
    [
        ("Llama-3.1-70B", "llama-3.1-70b"),
        ("Llama 3.1 70B", "llama-3.1-70b"),
        ("meta-llama/Meta-Llama-3.1-70B-Instruct-Turbo", "llama-3.1-70b"),
        ("accounts/fireworks/models/llama-v3p3-70b-instruct", "llama-3.3-70b"),
        ("us.meta.llama3-1-8b-instruct-v1:0", "llama-3.1-8b"),
        ("llama3.1:8b", "llama-3.1-8b"),
        ("llama-3.3-70b-versatile", "llama-3.3-70b"),
        ("llama3-70b-8192", "llama-3-70b"),
        ("qwen-3-32b", "qwen3-32b"),
        ("mistralai/Mixtral-8x7B-Instruct-v0.1", "mixtral-8x7b"),
        ("meta-llama/Llama-4-Scout-17B-16E-Instruct", "llama-4-scout"),
        ("openai/gpt-oss-safeguard-20b", None),
        ("Sao10K/L3.3-70B-Euryale-v2.3", None),
        ("deepseek-r1-distill-llama-70b", None),
        ("nvidia/Llama-3.1-Nemotron-70B-Instruct", None),
        ("deepseek-ai/DeepSeek-V3.1", "deepseek-v3.1"),
        ("deepseek-v3.3", None),
        ("zai/glm-5-turbo", None),
        ("zai/glm-5v", None),
        ("qwen3-235b-a22b-instruct-2507", None),
        ("llama-31-8b", None),
        ("instruct", None),
    ],
)
def test_spellings_match_the_same_model_and_no_other(spelling, model_id):
    assert match_model(spelling, MODELS) == model_id


def test_every_preset_has_a_source_and_is_found_by_its_name():
    for model in MODELS.values():
        assert model.source != "the sizes given"
        assert not model.inferred
        assert match_model(model.name, MODELS) == model.id


def test_an_unknown_name_suggests_the_nearest():
    with pytest.raises(InputError, match=r"did you mean 'llama-3\.1-70b'"):
        resolve("lama-3.1-70b")


def test_params_alone_give_a_usual_shape_and_say_so():
    model = resolve({"params": "70B"})
    assert (model.total_params, model.hidden, model.inferred) == (70_000_000_000, 8192, True)
    assert model.kv_bytes_per_token == pytest.approx(327_680, rel=0.2)
    assert model.note.startswith("A usual shape was assumed: layers")


def test_active_params_make_a_mixture_of_experts():
    model = resolve({"params": "671B", "active_params": "37B"})
    assert model.is_moe
    assert model.matmul_params == pytest.approx(37e9, rel=0.05)


def test_a_full_set_of_sizes_is_counted_and_not_inferred():
    model = resolve({"layers": 32, "hidden": "4,096", "heads": 32, "kv_heads": 8, "ffn": 14336, "vocab": 128256})
    assert (model.total_params, model.inferred) == (8_030_261_248, False)


def test_other_networks_take_units():
    network = resolve({"operations_per_frame": "8.7 GFLOPs", "memory_gb": "50 MB", "name": "YOLO"})
    assert network == OtherNetwork(name="YOLO", flops_per_sample=8.7e9, memory_gb=0.05)


@pytest.mark.parametrize(
    ("sizes", "words"),
    [
        ({}, "params: is missing"),
        ({"params": 70}, "write it as in 70B"),
        ({"params": "-7B"}, "above zero"),
        ({"params": "7B", "hidden": 10**400}, "hidden: is too large"),
        ({"params": "7B", "layer": 3}, "did you mean 'layers'"),
        ({"params": "7B", "active_params": "8B"}, "cannot be more than params"),
        ({"params": "1B", "layers": 80, "hidden": 8192}, "the other sizes make"),
        ({"params": "47B", "experts": 8}, "needs experts_per_token"),
        ({"flops_per_sample": "4G"}, "memory_gb: is missing"),
    ],
)
def test_bad_sizes_name_the_key_and_the_fix(sizes, words):
    with pytest.raises(InputError, match=words):
        resolve(sizes)


@given(
    st.dictionaries(
        st.sampled_from(["active_params", *Shape.model_fields]),
        st.sampled_from([None, True, 0, 1, 2, 8, 64, 4096, 10**9, 10**400, "3B", "x", 1.5, [1]]),
        max_size=4,
    ),
    st.sampled_from(["1M", "8B", "999T", None]),
)
def test_any_sizes_give_a_model_or_a_clean_error(sizes, params):
    with suppress(InputError):
        model = resolve({"params": params, **sizes})
        assert Model.model_validate_json(model.model_dump_json()) == model
        assert 0 < model.active_params <= model.total_params


@pytest.mark.parametrize(
    "content",
    [
        TEXT.encode("utf-8-sig"),
        TEXT.encode("utf-16"),
        TEXT.encode("utf-16-be"),
        TEXT.encode("cp1252"),
        TEXT.replace("\n", "\r\n").encode(),
        json.dumps(CONFIG, separators=(",", ":"), sort_keys=True).encode(),
        TEXT.replace(": 64", ": 64.0").encode(),
        TEXT.replace(": 64", ': "64"').encode(),
        TEXT.replace("{", '{"time_step_limit": [0, Infinity],').encode(),
        f"LlamaConfig {TEXT}\n".encode(),
    ],
)
def test_a_resaved_config_reads_the_same_by_path_or_folder(tmp_path, content):
    (tmp_path / "my model").mkdir()
    (tmp_path / "my model" / "config.json").write_bytes(content)
    model = resolve("my model", tmp_path)
    assert (model.name, model.total_params) == ("my model", 254_528)
    assert resolve("my model/config.json", tmp_path) == model


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ('{\n"hidden_size": 64,,\n}', "line 2: is not JSON"),
        ("[1]", "expected a mapping"),
        ("[" * 100_000, "nested too deeply"),
        ('{"hidden_size": 1, "hidden_size": 2}', "twice"),
        ("version https://git-lfs.github.com/spec/v1", "Git LFS pointer"),
    ],
    ids=range(5),
)
def test_a_broken_config_names_its_file(tmp_path, text, words):
    (tmp_path / "bad.json").write_text(text, encoding="utf-8")
    with pytest.raises(InputError, match=rf"bad\.json.*{words}"):
        resolve("bad.json", tmp_path)


def test_a_workspace_adds_and_replaces_models(tmp_path):
    folder = tmp_path / "catalogue" / "models"
    (folder / "ours").mkdir(parents=True)
    (folder / "ours" / "config.json").write_text(TEXT, encoding="utf-8")
    (folder / "gpt2.yaml").write_text("params: 2B\naliases: [big two]", encoding="utf-8")
    (folder / "notes.txt").write_text("not a model", encoding="utf-8")
    models = load_models(tmp_path)
    assert models["ours"].total_params == 254_528
    assert resolve_model("Big Two", models, tmp_path).total_params == 2_000_000_000
    assert load_models()["gpt2"].total_params == 124_439_808
