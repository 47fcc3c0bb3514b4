"""A model's facts and the predictions' scores, for the terminal."""

from collections.abc import Iterable, Mapping, Sequence

from rich.console import Console
from rich.table import Column, Table
from rich.text import Text

from silicon_playbook import formats
from silicon_playbook.formulas.units import GIGA
from silicon_playbook.inputs.calibration import METRIC_NAMES, Score
from silicon_playbook.inputs.model import OtherNetwork, Preset
from silicon_playbook.inputs.tables import cell_text
from silicon_playbook.inputs.terms import Precision
from silicon_playbook.performance.model_facts import ModelFacts

_METHODS = {"full": "AdamW", "lora": "LoRA", "qlora": "QLoRA"}


def print_model(facts: ModelFacts) -> None:
    whole, gigabytes = formats.whole, formats.gigabytes
    experts = f" ({facts.experts_per_token} of {facts.experts} experts)" if facts.experts else ""
    on_chips = f" on each of {facts.tp} chips" if facts.tp > 1 else ""
    request = gigabytes(facts.kv_bytes_per_request / GIGA)
    lines = {
        "Parameters": f"{whole(facts.total_params)} ({formats.compact(facts.total_params)})",
        "Active for a token": whole(facts.active_params) + experts,
        "Doing FLOPs": whole(facts.matmul_params),
        "Shape": f"{facts.layers} layers of width {whole(facts.hidden)}",
        "Longest context": f"{whole(facts.max_context)} tokens" if facts.max_context else "not stated",
        **({"Ships in": facts.quantization.name} if facts.quantization else {}),
        **{f"Weights in {precision.upper()}": _weights(facts, precision) for precision in facts.weights_gb},
        "Training state": ", ".join(
            f"{gigabytes(size)} with {_METHODS[method]}" for method, size in facts.training_state_gb.items()
        ),
        "KV cache at 16 bits": f"{whole(facts.kv_bytes_per_token)} bytes a token",
        "One request": f"{request}{on_chips} for {whole(facts.tokens)} tokens",
    }
    for group in facts.attention:
        if group.window:
            lines["Window"] = f"{group.layers} layers keep only {whole(group.window)} tokens"
        if group.attended:
            lines["Sparse attention"] = f"{group.layers} layers read only {whole(group.attended)} tokens"
    if facts.state_bytes:
        lines["Recurrent state"] = f"{gigabytes(facts.state_bytes / GIGA)} a request, however long"
    shipped = facts.quantization
    stored = f"Source of its format: {shipped.source}" if shipped and shipped.source != facts.source else None
    _print_facts(facts.name, lines, (facts.note, f"Source: {facts.source}", stored))


def _weights(facts: ModelFacts, precision: Precision) -> str:
    as_shipped = ", as it ships" if facts.quantization and facts.quantization.precision == precision else ""
    return f"{facts.weights_gb[precision]:,.1f} GB ({facts.weights_gib[precision]:,.1f} GiB){as_shipped}"


def print_network(network: OtherNetwork, preset: Preset) -> None:
    lines = {
        "Task": preset.task,
        "Parameters": formats.compact(preset.params),
        "One sample": preset.sample,
        "FLOPs a sample": formats.compact(network.flops_per_sample),
        "Worked out as": preset.working,
        "Memory": f"{formats.gigabytes(network.memory_gb)}, for weights at 16 bits and working memory",
    }
    if preset.max_tokens:
        lines["Longest input"] = f"{formats.whole(preset.max_tokens)} tokens"
    graded = "Its speeds are graded as extrapolated: no published run of it is fitted."
    _print_facts(network.name, lines, (graded, f"Source: {preset.source}"))


def _print_facts(title: str, lines: Mapping[str, str], notes: Iterable[str | None]) -> None:
    console = Console(highlight=False)
    console.print(Text(cell_text(title), "bold"))
    console.print(_table(["", ""], lines.items(), text_columns=2))
    for line in filter(None, notes):
        console.print(Text(cell_text(line)), soft_wrap=True)


def print_catalogue(models: Sequence[ModelFacts]) -> None:
    rows = [
        (
            one.id,
            *map(formats.compact, (one.total_params, one.active_params)),
            formats.whole(one.kv_bytes_per_token),
        )
        for one in models
    ]
    Console(highlight=False).print(_table(["Model", "Parameters", "Active", "KV bytes a token"], rows, text_columns=1))


def print_networks(networks: Iterable[OtherNetwork]) -> None:
    rows = [
        (preset.id, preset.task, formats.compact(preset.params), formats.compact(one.flops_per_sample))
        for one in networks
        if (preset := one.preset)
    ]
    header = ["Other network", "Task", "Parameters", "FLOPs a sample"]
    Console(highlight=False).print("", _table(header, rows, text_columns=2))


def print_scores(title: str, scores: Sequence[Score]) -> None:
    rows = [
        (
            "" if one.platform else METRIC_NAMES[one.metric],
            one.platform or "all",
            formats.whole(one.runs),
            f"{one.median_error:.1%}",
            f"{one.bias:+.1%}",
            f"{one.coverage:.0%}",
        )
        for one in scores
    ]
    console = Console(highlight=False)
    console.print(Text(title, "bold"))
    console.print(
        _table(["Metric", "Platform", "Runs", "Median error", "Bias", "In 80% interval"], rows, text_columns=2)
    )


def _table(header: Sequence[str], rows: Iterable[Sequence[str]], text_columns: int) -> Table:
    columns = (
        Column(name, justify="left" if at < text_columns else "right", overflow="fold")
        for at, name in enumerate(header)
    )
    table = Table(*columns, box=None, pad_edge=False, show_header=any(header))
    for row in rows:
        table.add_row(*(Text(cell_text(cell)) for cell in row))
    return table
