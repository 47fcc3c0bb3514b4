"""The checklists, the risks and the adoption plan."""

import pandas as pd

from silicon_playbook.result.adoption import Milestone, PassMark, Phase, SuccessMeasure
from silicon_playbook.result.checklists import Check, Risk
from silicon_playbook.result.tables.frames import columns_of, frame
from silicon_playbook.result.tables.topic import Topic


class GuidanceTables(Topic):
    @property
    def checklists(self) -> pd.DataFrame:
        """One row for each scored check of each plan, with the `value` of its fact and its `outcome`."""
        rows = (
            vars(check) | {"plan": review.plan, "dimension": dimension.name, "weight": dimension.weight}
            for review in self._result.checklists.plans
            for dimension in review.dimensions
            for check in dimension.checks
        )
        return frame(rows, {"plan": str, "dimension": str, "weight": float, **columns_of(Check), "value": object})

    @property
    def risks(self) -> pd.DataFrame:
        """One row for each risk of each plan, the largest first."""
        rows = (vars(risk) | {"plan": review.plan} for review in self._result.checklists.plans for risk in review.risks)
        return frame(rows, {"plan": str, **columns_of(Risk)})

    @property
    def targets(self) -> pd.DataFrame:
        """One row a measure of success, with its value `today` and its `target`, both in words."""
        return frame(map(vars, self._result.adoption.targets), columns_of(SuccessMeasure))

    @property
    def phases(self) -> pd.DataFrame:
        """One row a phase of adoption, with its dates, its `owner` and its `steps`."""
        return frame(map(vars, self._result.adoption.phases), {**columns_of(Phase), "steps": tuple})

    @property
    def milestones(self) -> pd.DataFrame:
        """One row a milestone of adoption, with the day that it falls `on`."""
        return frame(map(vars, self._result.adoption.milestones), columns_of(Milestone))

    @property
    def pass_marks(self) -> pd.DataFrame:
        """One row a figure that the trial or pilot must reach: its `mark`, what is `predicted`, and any `result`."""
        return frame(map(vars, self._result.adoption.pass_marks), columns_of(PassMark))
