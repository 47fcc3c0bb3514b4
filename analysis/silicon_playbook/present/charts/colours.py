"""The colours of charts, after Okabe and Ito's palette, which colour-blind readers can tell apart."""

from collections import Counter
from collections.abc import Iterable, Mapping
from itertools import cycle

import pandas as pd

from silicon_playbook.report import Report
from silicon_playbook.result.plans import Plan

# playbook.css finds these five by value and repaints them, for dark mode and for a team's own accent.
INK = "#1c2430"
MUTED = "#5a6473"
GRID = "#e3e6eb"
PAPER = "#ffffff"
ACCENT = "#1f5aa6"

GOOD = "#009e73"
CAUTION = "#e69f00"
BAD = "#d55e00"
GREY = "#9aa3b0"

_PLATFORMS = {
    "cuda": "#009e73",
    "rocm": "#d55e00",
    "xla": "#2479c2",
    "neuron": "#e69f00",
    "gaudi": "#56b4e9",
    "cerebras": "#cc79a7",
    "groq": "#8561c5",
    "apple": "#a0785a",
    "qualcomm": "#5b6ee1",
    "hailo": "#b5ad2f",
    "api": "#7d8896",
}
_SHADES = (0, 0.5, -0.28, 0.72, 0.25)
_PARTS = ("#5575b5", "#ee9a68", "#8fb8de", "#aa4499", "#ddcc77", "#44aa99", "#cc6677", "#8c6d4f", GREY, "#117733")


def platform_colour(platform: str) -> str:
    return _PLATFORMS.get(platform, GREY)


def platform_colours(report: Report, platforms: Iterable[str]) -> dict[str, str]:
    """By the platform's name, for `encodings.colour` and a figure's legend."""
    return {report.platform_name(platform): platform_colour(platform) for platform in platforms}


def fleet_colours(fleets: pd.DataFrame) -> dict[str, str]:
    """The same for a table with a `platform` and a `platform_name`."""
    return dict(zip(fleets["platform_name"], map(platform_colour, fleets["platform"]), strict=True))


def main_platform(plan: Plan) -> str:
    """A hybrid takes the colour of its dearest placement."""
    return max(plan.placements, key=lambda placement: placement.tco).platform


def part_colours(labels: Iterable[str]) -> dict[str, str]:
    """For series that are not platforms, such as the lines of a bill."""
    return dict(zip(dict.fromkeys(labels), cycle(_PARTS)))


def series_colours(platforms: Mapping[str, str]) -> dict[str, str]:
    """For lines: the colour of each label's platform, in another shade where the platform repeats."""
    seen: Counter[str] = Counter()
    colours = {}
    for label, platform in platforms.items():
        colours[label] = _shade(platform_colour(platform), _SHADES[seen[platform] % len(_SHADES)])
        seen[platform] += 1
    return colours


def _shade(colour: str, lighter: float) -> str:
    towards = 255 if lighter > 0 else 0
    channels = (channel + (towards - channel) * abs(lighter) for channel in bytes.fromhex(colour[1:]))
    return "#" + bytes(map(round, channels)).hex()
