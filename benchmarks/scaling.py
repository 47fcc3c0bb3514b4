"""Ten times the workloads may take eight times as long, and ten times any other work twelve. Memory is a laptop's."""

import shutil
import sys
from collections.abc import Iterator
from pathlib import Path

import samples
from samples import EXAMPLE
from timing import Row, medians, peak_megabytes, run, seconds

SLACK = 1.2
WORKLOADS_SLACK = 0.8


def inputs(folder: Path, quick: bool) -> Iterator[Row]:
    times = 2 if quick else 10
    profile = samples.more_workloads(folder / "more.json", times)
    sheet = samples.more_prices(folder / "more.csv", times)
    usual, workloads, prices = medians(
        1 if quick else 3,
        lambda _: run(folder, "playbook", "analyze", EXAMPLE),
        lambda _: run(folder, "playbook", "analyze", profile),
        lambda _: run(folder, "playbook", "analyze", EXAMPLE, "--prices", sheet),
    )
    yield Row(f"`analyze` of {2 * times} workloads", "2 workloads", workloads, usual, WORKLOADS_SLACK * times)
    yield Row(f"`analyze` with {times} times the price rows", "The bundled prices", prices, usual, SLACK * times)


def portfolios(folder: Path, quick: bool) -> Iterator[Row]:
    for workloads, years, limit_mb in [(2, 3, 1000)] if quick else [(30, 3, 1000), (100, 3, 2000), (2, 30, 1000)]:
        peak = peak_megabytes(folder, "analyze", samples.portfolio(folder / "portfolio.json", workloads, years))
        work = f"Peak memory of `analyze`: {workloads} workloads, {years} years"
        yield Row(work, "The limit", peak, limit_mb, 1, "MB")


def proposals(folder: Path, quick: bool) -> Iterator[Row]:
    usual, times = (1, 2) if quick else (3, 10)
    profiles = samples.proposals(folder, usual * times)
    few = seconds(run, folder / "few", "playbook", "build", *profiles[:usual])
    many = seconds(run, folder / "many", "playbook", "build", *profiles)
    yield Row(f"`build` of {len(profiles)} proposals", f"{usual} of them", many, few, SLACK * times)


def versions(folder: Path, quick: bool) -> Iterator[Row]:
    usual, times = (1, 2) if quick else (2, 10)
    first_page = folder / "_build" / "site" / EXAMPLE.stem / "v1" / "index.html"
    adding, restoring = {}, {}
    for version in range(1, usual * times + 1):
        written = first_page.stat().st_mtime_ns if version > 1 else None
        setting = f"workloads.pretraining.tokens={4000 - 50 * version}B"
        adding[version] = seconds(run, folder, "playbook", "build", EXAMPLE, "--set", setting)
        if written not in (None, first_page.stat().st_mtime_ns):
            sys.exit(f"version {version} rebuilt the pages of version 1")
        if version in (usual, usual * times):
            shutil.rmtree(folder / "_build")
            restoring[version] = seconds(run, folder, "playbook", "build")
    most, target = usual * times, SLACK * times
    yield Row(f"`build` of version {most}", f"Version {usual}", adding[most], adding[usual], target)
    yield Row(
        f"The site of {most} versions, from records",
        f"{usual} of them",
        restoring[most],
        restoring[usual],
        target,
    )
