"""What is believed of each coefficient before any run is seen, and the figures that stay assumptions."""

import tomllib
from typing import Any

from pydantic import Field

from silicon_playbook.frozen import Frozen
from silicon_playbook.inputs.calibration import MEASUREMENTS_DIR, Assumed, FitName, Metric


class Prior(Frozen):
    meaning: str
    value: float
    is_share: bool = False
    spread: float
    """The standard deviation of its logarithm, or of its log odds. At 0 it is held as an assumption."""
    varies: dict[str, float] = Field(default_factory=dict)
    """The same for its factors, by the kind of trait."""
    expected: dict[str, float] = Field(default_factory=dict)
    """The factor expected for a trait, where that is not 1."""


class Priors(Frozen):
    noise: dict[Metric, float]
    """The scatter of one run's logarithm about the model."""
    family_discounts: dict[FitName, float]
    """Runs of one source are alike, so each of a family's n runs counts as 1 over n to this power."""
    fits: dict[FitName, dict[str, Prior]]
    generations: dict[str, tuple[str, ...]]
    """The accelerators that run the same kernels."""


def load_priors() -> Priors:
    training, serving = _read("priors/training.toml"), _read("priors/serving.toml")
    both = {key: training[key] | serving[key] for key in ("noise", "family_discounts", "fits")}
    return Priors(**both, generations=_read("priors/generations.toml"))


def load_assumed() -> dict[str, Assumed]:
    files = sorted((MEASUREMENTS_DIR / "assumptions").glob("*.toml"))
    return {name: Assumed(**entry) for file in files for name, entry in _read(f"assumptions/{file.name}").items()}


def _read(name: str) -> dict[str, Any]:
    return tomllib.loads((MEASUREMENTS_DIR / name).read_text(encoding="utf-8"))
