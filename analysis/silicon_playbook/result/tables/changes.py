"""The difference between two versions as tidy DataFrames."""

import pandas as pd

from silicon_playbook.frozen import Frozen
from silicon_playbook.result.changes import Changes, Move, PlanMove, VersionDecision, WaterfallStep
from silicon_playbook.result.tables.frames import columns_of, frame


class ChangeTables:
    """All are empty for a first version, which has no `changes`."""

    def __init__(self, changes: Changes | None) -> None:
        self._changes = changes

    @property
    def waterfall(self) -> pd.DataFrame:
        """The `amount` by which each `cause` moved the recommended plan's total cost."""
        return self._table("waterfall", WaterfallStep)

    @property
    def moves(self) -> pd.DataFrame:
        """One row an input that differs, with its `old` and `new` values in words."""
        return self._table("moves", Move)

    @property
    def plans(self) -> pd.DataFrame:
        """One row a plan on either shortlist, with its rank and costs in both versions."""
        return self._table("plans", PlanMove).rename(columns={"id": "plan"})

    @property
    def history(self) -> pd.DataFrame:
        """One row a version, with its decision and its cost."""
        return self._table("history", VersionDecision)

    def _table(self, field: str, kind: type[Frozen]) -> pd.DataFrame:
        return frame(map(vars, getattr(self._changes, field) if self._changes else ()), columns_of(kind))
