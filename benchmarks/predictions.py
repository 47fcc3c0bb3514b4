"""Serving predictions against llm-analysis, which is installed only into a scratch folder."""

import itertools
import logging
import shutil
import subprocess
import sys
from collections.abc import Callable, Iterator
from importlib.util import find_spec
from pathlib import Path

import numpy as np
from timing import Row, medians

from silicon_playbook.inputs.catalogue import load_catalogue
from silicon_playbook.inputs.models.lookup import load_models
from silicon_playbook.performance.server import server_of
from silicon_playbook.performance.serving_load import ONE_POOL, ReplicaLayout, ServingJob, load_of

# Its other dependencies only download model configs.
PACKAGES = ("llm-analysis==0.2.2", "fire", "termcolor")
MODEL = "llama-3.1-70b"

Configuration = tuple[int, int, int, int]
"""Tensor-parallel chips, requests at once, input tokens and output tokens."""


def serving(folder: Path, quick: bool) -> Iterator[Row]:
    _install(folder)
    lengths = range(128, 2049, 1024 if quick else 128)
    grid = list(itertools.product((4, 8), (1, 2, 4, 8, 16, 32), lengths, range(64, 513, 64)))
    ours, theirs = medians(1 if quick else 5, _ours(grid), _theirs(grid))
    work = f"A serving prediction, in a batch of {len(grid):,}"
    yield Row(work, "llm-analysis 0.2.2", ours / len(grid) * 1e6, theirs / len(grid) * 1e6, 1 / 20, "µs")


def _install(folder: Path) -> None:
    if find_spec("pip") or not shutil.which("uv"):
        installer = [sys.executable, "-m", "pip", "install"]
    else:
        installer = ["uv", "pip", "install", "--python", sys.executable]
    subprocess.run([*installer, "--quiet", "--no-deps", "--target", str(folder), *PACKAGES], check=True)
    sys.path.append(str(folder))


def _ours(grid: list[Configuration]) -> Callable[[int], object]:
    """The functions that `analyze` and `predict` call, from the list of configurations to their latencies."""
    catalogue, model = load_catalogue(), load_models()[MODEL]
    calibration = catalogue.calibration

    def predict(_: int) -> object:
        tp, concurrency, input_tokens, output_tokens = np.array(grid, float).T
        server = server_of(catalogue.accelerators["h100-sxm"], model, "bf16", calibration)
        job = ServingJob(model, input_tokens, output_tokens)
        timing = server.timing(job, load_of(job, "bf16", tp, calibration), ReplicaLayout(tp), ONE_POOL, concurrency)
        return timing.ttft, sum(timing.tpot_parts.values()), concurrency * output_tokens / timing.cycle

    return predict


def _theirs(grid: list[Configuration]) -> Callable[[int], object]:
    """With its logging off and one analysis for each replica, which is the quickest way to call it."""
    logging.disable(logging.CRITICAL)
    from llm_analysis.analysis import LLMAnalysis
    from llm_analysis.config import ParallelismConfig, get_gpu_config_by_name, get_model_config_by_name

    # Its nearest preset: the same layers, heads and widths.
    model = get_model_config_by_name("upstage_Llama-2-70b-instruct-v2")
    gpu = get_gpu_config_by_name("h100-sxm-80gb")
    replicas = {tp: LLMAnalysis(model, gpu, parallelism_config=ParallelismConfig(tp_size=tp)) for tp in (4, 8)}
    return lambda _: [replicas[tp].inference(*rest) for tp, *rest in grid]
