"""Real spend and load against the approved forecast, as tidy DataFrames."""

import pandas as pd

from silicon_playbook.frozen import Frozen
from silicon_playbook.result.tables.frames import columns_of, frame
from silicon_playbook.result.tracking import MonthAhead, PaidQuantity, ToDate, TrackedLoad, Tracking, Trend, Variance


class TrackingTables:
    """All are empty where nothing is tracked. An `end` is the day after the last."""

    def __init__(self, tracking: Tracking | None) -> None:
        self._tracking = tracking

    @property
    def months(self) -> pd.DataFrame:
        """One row a month and `scope`, by its `id`: `forecast` and `actual` spend, and their difference's parts."""
        return self._table("months", Variance).set_index("id")

    @property
    def quantities(self) -> pd.DataFrame:
        """The chip-hours or requests that each row of `months` paid for. `variance` is that row's id."""
        return self._table("quantities", PaidQuantity)

    @property
    def loads(self) -> pd.DataFrame:
        """One row a month for each load, and for the chip-hours."""
        return self._table("loads", TrackedLoad)

    @property
    def trends(self) -> pd.DataFrame:
        """Each `scope`'s recent `price` and `volume`, as multiples of the forecast's."""
        return self._table("trends", Trend)

    @property
    def ahead(self) -> pd.DataFrame:
        """The running costs that a trend applies to, for each month that is left."""
        return self._table("ahead", MonthAhead)

    @property
    def to_date(self) -> pd.DataFrame:
        """The running total of the whole approved forecast, with its 80% range."""
        return self._table("to_date", ToDate)

    def _table(self, field: str, kind: type[Frozen]) -> pd.DataFrame:
        return frame(map(vars, getattr(self._tracking, field) if self._tracking else ()), columns_of(kind))
