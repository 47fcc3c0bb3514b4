"""The machine, or the part of one, that a line of a FOCUS bill names."""

import re
from collections.abc import Mapping
from functools import lru_cache

from silicon_playbook.inputs.names import normalise
from silicon_playbook.inputs.prices.formats.gcp_skus import Machines, Part
from silicon_playbook.inputs.prices.instances import Instance

_LONGEST_NAME_WORDS = 5


class Items:
    def __init__(self, instances: Mapping[str, Instance]) -> None:
        self._names = {normalise(name.removeprefix("standard_")): known for name, known in instances.items()}
        self.machines = Machines(instances.values())
        self.named_in = lru_cache(maxsize=10_000)(self._named_in)

    def _named_in(self, description: str) -> Instance | Part | None:
        """Bills write `Standard_NC24ads_A100_v4` as `NC24ads A100 v4`, so runs of whole words are tried."""
        words = re.findall(r"[a-z0-9]+", description.lower())
        runs = (words[at : at + size] for size in range(_LONGEST_NAME_WORDS, 0, -1) for at in range(len(words)))
        instance = next(filter(None, (self._names.get("".join(run)) for run in runs)), None)
        return instance or self.machines.part_in(description)
