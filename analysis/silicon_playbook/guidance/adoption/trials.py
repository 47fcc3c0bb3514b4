"""What to measure on a placement, at what size, and the speed that is predicted there."""

from dataclasses import dataclass

from silicon_playbook import formats
from silicon_playbook.result.plans import Placement


@dataclass(frozen=True)
class Trial:
    placement: Placement
    chips: int | None
    """None for a per-token service."""
    tokens_per_second: float | None
    """None where only the time for one token can be measured."""
    share_of_chip: float = 1.0
    """What the plan gives a model that shares its chip. A trial runs it alone, which is how `pilots` are read."""

    @property
    def hardware(self) -> str:
        if self.chips is None:
            return self.placement.label
        return f"{formats.whole(self.chips)} {self.placement.accelerator_name}"

    @property
    def subject(self) -> str:
        return f"{formats.quoted(self.placement.workload)} on {self.hardware}"


def design_trial(placement: Placement) -> Trial:
    if placement.training:
        return Trial(placement, placement.training.pilot.chips, placement.training.pilot.tokens_per_second)
    if placement.chips is None:
        return Trial(placement, None, None)
    if placement.serving is None or placement.kind == "edge":
        return Trial(placement, placement.chips_per_replica or 1, None)
    share = placement.serving.share_of_chip
    return Trial(placement, placement.chips_per_replica or 1, placement.serving.output_tokens_per_second / share, share)
