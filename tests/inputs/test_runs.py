import csv
import io
import re
from contextlib import suppress

import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from silicon_playbook.errors import InputError
from silicon_playbook.inputs.accelerator import load_accelerators
from silicon_playbook.inputs.calibration import MEASUREMENTS_DIR, load_calibration
from silicon_playbook.inputs.models.lookup import load_models
from silicon_playbook.inputs.runs import ServingRun, TrainingRun, read_runs
from silicon_playbook.performance.runs.predict import predict_runs

ACCELERATORS, MODELS = load_accelerators(), load_models()
TABLES = {
    name: list(csv.reader((MEASUREMENTS_DIR / f"{name}.csv").read_text(encoding="utf-8").splitlines()))
    for name in ("training", "serving")
}


def read(path, content, warnings=None):
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return read_runs(path, ACCELERATORS, MODELS, (warnings if warnings is not None else []).append)


def text(rows, **dialect):
    written = io.StringIO()
    csv.writer(written, **dialect).writerows(rows)
    return written.getvalue()


def workbook(rows):
    book, saved = openpyxl.Workbook(), io.BytesIO()
    book.active.append(["Notes on the next sheet"])
    sheet = book.create_sheet("Runs")
    for row in rows:
        sheet.append([float(cell) if re.fullmatch(r"[0-9]+(\.[0-9]+)?", cell) else cell or None for cell in row])
    book.save(saved)
    return saved.getvalue()


def with_commas(rows):
    return [[re.sub(r"^([0-9]+)\.([0-9]+)$", r"\1,\2", cell) for cell in row] for row in rows]


FORMS = {
    "bom": lambda rows: text(rows).encode("utf-8-sig"),
    "utf-16 with tabs": lambda rows: text(rows, delimiter="\t").encode("utf-16"),
    "windows-1252 with a title": lambda rows: text([["Mesures d’été"], [], *rows]).encode("cp1252"),
    "old line ends": lambda rows: text(rows, lineterminator="\r"),
    "decimal commas": lambda rows: text(with_commas(rows), delimiter=";"),
    "all quoted": lambda rows: text(rows, quoting=csv.QUOTE_ALL),
    "blank rows": lambda rows: text([line for row in rows for line in (row, [""] * len(row))]),
    "spaced header": lambda rows: text([[f" {name.replace('_', ' ').title()} " for name in rows[0]], *rows[1:]]),
    "columns reversed": lambda rows: text(row[::-1] for row in rows),
    "n/a for blanks": lambda rows: text([cell or "N/A" for cell in row] for row in rows),
    "a row of units": lambda rows: text(
        [rows[0], ["(ms)" if name.endswith("_ms") else "-" * (name == "chips") for name in rows[0]], *rows[1:]]
    ),
    "workbook": workbook,
}


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("table", TABLES)
def test_a_resaved_table_reads_the_same(tmp_path, table, form):
    rows = TABLES[table][::6]
    assert read(tmp_path / "resaved", FORMS[form](rows)) == read(tmp_path / "clean.csv", text(rows))


def test_a_few_columns_are_enough_and_tell_the_kind(tmp_path):
    (training,) = read(tmp_path / "a.csv", "accelerator,model,seq_len,recompute\nNVIDIA H200,Llama-3.1-8B,8k,none")
    (serving,) = read(
        tmp_path / "b.csv", "accelerator,model,input_tokens,weight_precision\nh200,acme-30b-a3b,900,MXFP4"
    )
    assert (type(training), training.id, training.sequence_length, training.recompute) == (
        TrainingRun,
        "line 2",
        8000,
        "none",
    )
    assert (type(serving), serving.precision, serving.chips) == (ServingRun, "fp4", None)
    assert (serving.model.total_params, serving.model.active_params) == (30_000_000_000, 3_000_000_000)


def test_the_rows_sizes_win_over_its_name_and_find_a_known_shape(tmp_path):
    header = "accelerator,seq_len,model,params_b,layers,hidden\n"
    renamed, resized = read(tmp_path / "a.csv", header + "h200,1,secret,671,61,7168\nh200,1,llama-3.1-8b,4,16,4096")
    assert renamed.model.kv_bytes_per_token == 70_272
    assert (resized.model.total_params, resized.model.layers) == (4_000_000_000, 16)


def test_what_the_predictor_can_do_without_is_a_warning(tmp_path):
    warnings = []
    table = "accelerator,model,chips,tp,precision,recompute\nh200,gpt2,2,8,fp32,offload"
    (run,) = read(tmp_path / "a.csv", table, warnings)
    assert (run.tp, run.precision, run.recompute) == (None, "bf16", None)
    assert [warning.split(": ")[1] for warning in warnings] == ["precision", "chips", "recompute"]


def test_every_bad_row_is_named_with_its_line(tmp_path):
    table = "accelerator,model,chips,seq_len\nh2000,gpt2,8,1\nh200,gpt2,-8,1\nh200,mystery,8,1\nh200,gpt2,8,long"
    with pytest.raises(InputError) as caught:
        read(tmp_path / "a.csv", table)
    assert [(one.line, one.key) for one in caught.value.problems] == [(3, "chips"), (5, "seq_len")]


def test_a_run_on_what_is_not_known_is_left_out_and_the_rest_are_read(tmp_path):
    warnings, unknown = [], "accelerator,model,seq_len\nmaia-9,gpt2,1\nhailo-8l,gpt2,1\nh200,mystery,1\n"
    (run,) = read(tmp_path / "a.csv", unknown + "h200,gpt2,1", warnings)
    assert run.id == "line 5"
    said = ("line 2: accelerator: the run is left out: unknown", "Hailo-8L lacks a figure", "give its params_b")
    assert all(words in warning for words, warning in zip(said, warnings, strict=True))
    with pytest.raises(InputError, match="unknown accelerator 'maia-9'"):
        read(tmp_path / "a.csv", unknown)


@pytest.mark.parametrize(
    ("cells", "pools"),
    [("yes,24,8,", (24, 8, 16)), (",,8,16", (24, 8, 16)), ("yes,24,,", (24, None, None)), ("no,24,8,16", None)],
)
def test_any_two_counts_of_chips_give_the_pools(tmp_path, cells, pools):
    header = "accelerator,model,disaggregated,chips,prefill_chips,decode_chips\n"
    (run,) = read(tmp_path / "a.csv", f"{header}b200,deepseek-r1,{cells}")
    assert ((run.chips, run.prefill_chips, run.decode_chips) if run.disaggregated else None) == pools
    assert all(0 < one.predicted < 1e7 for one in predict_runs([run], load_calibration()))


@pytest.mark.parametrize(
    ("table", "words"),
    [
        ("accelerator,seq_len\n", "no runs"),
        ("accelerator,model\nh200,gpt2", "needs the column seq_len"),
        ("", "no header"),
        ("id,accelerator,model,seq_len\nours,,mixtral,", "line 2: accelerator: has no value"),
    ],
)
def test_a_table_of_something_else_is_refused(tmp_path, table, words):
    with pytest.raises(InputError, match=words):
        read(tmp_path / "a.csv", table)


CELLS = st.sampled_from(
    ["", "0", "1", "3", "0.5", "7", "4096", "99999999", "1e30", "-1", "nan", "x", "fp4", "yes", *ACCELERATORS]
)


@given(st.sampled_from(list(TABLES)), st.integers(1, 190), st.dictionaries(st.integers(4, 26), CELLS, max_size=4))
def test_any_row_gives_a_finite_prediction_or_a_clean_error(tmp_path_factory, table, line, changes):
    header, row = TABLES[table][0], TABLES[table][line]
    changed = [changes.get(at, cell) for at, cell in enumerate(row)]
    with suppress(InputError):
        runs = read(tmp_path_factory.getbasetemp() / "changed.csv", text([header, changed]))
        assert all(0 < one.low <= one.predicted <= one.high < 1e300 for one in predict_runs(runs, load_calibration()))
