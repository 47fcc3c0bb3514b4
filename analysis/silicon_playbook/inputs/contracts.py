"""The parts of a contract that a quote and a price share."""

from datetime import date
from typing import Annotated

from pydantic import ConfigDict, Field

from silicon_playbook.frozen import Frozen
from silicon_playbook.inputs.forms import CHIPS


class RampStep(Frozen):
    model_config = ConfigDict(populate_by_name=True, serialize_by_alias=True)

    starts: date = Field(alias="from")
    """The day from which these chips are held."""
    chips: Annotated[int, CHIPS]
    """All the chips held from then, not only those added."""
