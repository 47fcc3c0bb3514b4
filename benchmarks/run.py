"""Measures each speed target beside its baseline, and prints a Markdown table. Exits 1 if one is missed."""

import argparse
import compileall
import platform
import sys
import tempfile
from pathlib import Path

import builds
import predictions
import scaling
from timing import Row

from silicon_playbook.formats import number
from silicon_playbook.publish.processes import cores
from silicon_playbook.resources import PACKAGE_DIR

BENCHMARKS = {
    "build": builds.build,
    "analyze": builds.analyze,
    "reprice": builds.reprice,
    "predictions": predictions.serving,
    "inputs": scaling.inputs,
    "portfolios": scaling.portfolios,
    "proposals": scaling.proposals,
    "versions": scaling.versions,
    "memory": builds.memory,
}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"any of {', '.join(BENCHMARKS)}; default: all")
    parser.add_argument("--quick", action="store_true", help="small sizes, once: shows that it runs, not how fast")
    options = parser.parse_args()
    if unknown := set(options.names) - BENCHMARKS.keys():
        parser.error(f"no such benchmark: {', '.join(sorted(unknown))}")
    # As pip does on installing, and has done for the tools that ours is measured against.
    compileall.compile_dir(PACKAGE_DIR, quiet=1)
    print(f"{cores()} cores, {platform.system()} {platform.machine()}, Python {platform.python_version()}\n")
    print("| Work | Against | Ours | Theirs | Ratio | Target |\n|---|---|---|---|---|---|", flush=True)
    missed = False
    for name in options.names or BENCHMARKS:
        with tempfile.TemporaryDirectory(prefix="playbook-bench-") as scratch:
            for row in BENCHMARKS[name](Path(scratch) / name, options.quick):
                print(_line(row, judged=not options.quick), flush=True)
                missed |= not row.met
    return int(missed and not options.quick)


def _line(row: Row, judged: bool) -> str:
    target = "" if row.target is None else f"at most {number(row.target)}"
    verdict = (": met" if row.met else ": MISSED") if target and judged else ""
    figures = (f"{number(figure)} {row.unit}" for figure in (row.ours, row.theirs))
    return f"| {' | '.join((row.work, row.against, *figures, number(row.ratio, 2), target + verdict))} |"


if __name__ == "__main__":
    sys.exit(main())
