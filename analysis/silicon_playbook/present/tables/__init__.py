"""The tables that the chapters work from: the inputs and the chosen fleets, without the answers."""

import pandas as pd

from silicon_playbook.inputs.model import Attention, Model
from silicon_playbook.present.tables.checks import CheckTables
from silicon_playbook.present.tables.market import MarketTables
from silicon_playbook.present.tables.serving import ServingTables
from silicon_playbook.present.tables.training import TrainingTables
from silicon_playbook.report import Report
from silicon_playbook.result.tables import Tables
from silicon_playbook.result.tables.frames import columns_of, frame


class ReportTables(Tables, TrainingTables, ServingTables, CheckTables, MarketTables):
    def __init__(self, report: Report) -> None:
        super().__init__(report.result)
        self._report = report

    @property
    def attention(self) -> pd.DataFrame:
        """One row for each kind of attention layer in each workload's model. A token attends to `reach` others."""
        rows = (
            vars(group) | {"workload": workload.name, "reach": group.reach}
            for workload in self._report.inputs.profile.workloads
            if isinstance(workload.model, Model)
            for group in workload.model.attention
        )
        return frame(rows, {"workload": str, **columns_of(Attention), "reach": float})
