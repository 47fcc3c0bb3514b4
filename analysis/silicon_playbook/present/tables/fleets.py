"""Each workload on each accelerator or service in view, as the rows of a table."""

from collections.abc import Callable, Iterable, Mapping
from typing import NamedTuple

import pandas as pd

from silicon_playbook import formats
from silicon_playbook.narrative import summary
from silicon_playbook.report import Report
from silicon_playbook.result.plans import Placement
from silicon_playbook.result.tables.frames import frame

FLEET_COLUMNS: dict[str, object] = {
    "workload": str,
    "fleet": str,
    "name": str,
    "leading": bool,
    "repeats": bool,
    "kind": str,
    "unit": str,
    "accelerator": str,
    "accelerator_name": str,
    "platform": str,
    "platform_name": str,
    "procurement": str,
    "grade": str,
}


class Fleet(NamedTuple):
    placement: Placement
    row: dict[str, object]
    """Its `FLEET_COLUMNS`. `name` is `fleet`, with the workload where there are several.

    It `repeats` an earlier row if it is the same fleet at the same speed, and differs only in how it is paid for.
    """


def fleets_in_view(report: Report, trains: bool, label: Callable[[Placement], str]) -> list[Fleet]:
    """In the profile's order, with each workload's leading placement first."""
    found = (report.alternatives(workload.name) for workload in report.inputs.profile.workloads)
    by_workload = [placements for placements in found if placements and bool(placements[0].training) == trains]
    fleets = []
    for placements in by_workload:
        labels = [label(placement) for placement in placements]
        speeds = [(label(one), one.days, one.tpot_ms, one.ttft_ms) for one in placements]
        for at, placement in enumerate(placements):
            way = summary.procurement(placement)
            # Only the proposal's own form can repeat a fleet that is already in view.
            fleet = labels[at] + (", as proposed" if labels[at] in labels[:at] else "")
            own = {
                "fleet": fleet,
                "name": f"{formats.quoted(placement.workload)} on {fleet}" if len(by_workload) > 1 else fleet,
                "leading": placement is placements[0],
                "repeats": speeds[at] in speeds[:at],
                "unit": report.unit_of_work(placement.workload),
                "procurement": way,
                "platform_name": report.platform_name(placement.platform),
            }
            fleets.append(Fleet(placement, vars(placement) | own))
    return fleets


def indexed(rows: Iterable[Mapping[str, object]], index: str, columns: Mapping[str, object]) -> pd.DataFrame:
    return frame(rows, {index: int, **columns}).set_index(index)
