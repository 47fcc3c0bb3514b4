"""An uncertain number, written `a to b`."""

import math
from statistics import NormalDist

import numpy as np

from silicon_playbook.arrays import Floats
from silicon_playbook.frozen import Frozen

Z_90 = NormalDist().inv_cdf(0.9)
"""Standard deviations from the median to either end of an 80% interval."""


class Range(Frozen):
    """The 10th and 90th percentiles: lognormal when both are positive, else normal. Equal ends are certain."""

    low: float
    high: float
    minimum: float | None = None
    maximum: float | None = None

    @classmethod
    def exactly(cls, value: float) -> "Range":
        return cls(low=value, high=value)

    @property
    def certain(self) -> bool:
        return self.low == self.high

    @property
    def median(self) -> float:
        """The geometric mean of the ends where they are positive, and otherwise their mean."""
        if self.certain:
            return self.low
        return math.sqrt(self.low * self.high) if self.low > 0 else (self.low + self.high) / 2

    def at(self, z: Floats) -> Floats:
        """The values `z` standard deviations from the median, kept inside the valid range."""
        if self.low > 0:
            values = self.median * np.exp(z * math.log(self.high / self.low) / (2 * Z_90))
        else:
            values = self.median + z * (self.high - self.low) / (2 * Z_90)
        return np.clip(values, self.minimum, self.maximum)

    def scaled(self, factor: float) -> "Range":
        return self.model_copy(update={"low": self.low * factor, "high": self.high * factor})
