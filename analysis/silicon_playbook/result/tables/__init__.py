"""A result as tidy DataFrames: one row a thing, one column a figure."""

from silicon_playbook.result.tables.bills import BillTables
from silicon_playbook.result.tables.choices import ChoiceTables, ConfidenceTables, GuidanceTables
from silicon_playbook.result.tables.fleets import FleetTables, WorkTables


class Tables(WorkTables, ChoiceTables, FleetTables, BillTables, ConfidenceTables, GuidanceTables):
    """Each is made anew when it is asked for, so that changing one changes nothing else."""

    def __repr__(self) -> str:
        names = (name for name in dir(type(self)) if isinstance(getattr(type(self), name), property))
        return f"<Tables: {', '.join(names)}>"
