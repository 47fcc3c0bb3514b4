"""Reads the files of one `track`, and lays their figures over those that are kept."""

from collections.abc import Sequence
from datetime import date
from pathlib import Path

from silicon_playbook import formats
from silicon_playbook.errors import InputError, Problem
from silicon_playbook.inputs.actuals.bill import is_a_bill, read_bill
from silicon_playbook.inputs.actuals.entries import ActualEntry, Actuals, Baseline
from silicon_playbook.inputs.actuals.sheet import COLUMNS, read_sheet
from silicon_playbook.inputs.files import Progress
from silicon_playbook.inputs.tables import TableFile

_NEITHER = (
    "is neither a FOCUS bill, which has the columns BilledCost, ChargeDescription, PricingQuantity and PricingUnit, "
    "nor a sheet with a row for each month, which has the columns month and spend"
)


def read_actuals(path: Path, baseline: Baseline, progress: Progress | None = None) -> Actuals:
    """A bill or a sheet of months. Raises `InputError` if nothing in it can be tracked."""
    file = TableFile(path, progress)
    if is_a_bill(file):
        actuals = read_bill(file, baseline)
    elif file.has(COLUMNS):
        actuals = read_sheet(file, baseline, date.today())
    else:
        raise file.error(_NEITHER)
    if not actuals.entries:
        chips = formats.listing(chip.name for chip in baseline.accelerators.values()) or "per-token services"
        said = f"has nothing to track for a plan on {chips} from {baseline.start} until {baseline.end}"
        raise InputError(Problem(message, file=str(path)) for message in (said, *actuals.notes))
    return actuals


def laid_over(
    kept: Sequence[ActualEntry], files: Sequence[tuple[Path, Actuals]]
) -> tuple[list[ActualEntry], list[str]]:
    """All that is then kept, in order of date, and notes on what was replaced.

    Bills of one command add up, since a large one comes in parts. Any other figure replaces those that it overlaps.
    """
    distinct: dict[tuple[ActualEntry, ...], Path] = {}
    notes: list[str] = []
    for path, actuals in files:
        if (first := distinct.setdefault(actuals.entries, path)) is not path:
            notes.append(f"{path}: has the same figures as {first}, and counts once")
    bills = {path: entries for entries, path in distinct.items() if entries[0].source == "bill"}
    layers = [(formats.listing(map(str, bills)), _added_up(list(bills.values()), notes))] if bills else []
    layers += [(str(path), list(entries)) for entries, path in distinct.items() if path not in bills]
    now = list(kept)
    for name, entries in layers:
        by_month: dict[tuple[int, int], list[ActualEntry]] = {}
        for entry in entries:
            for month in _months(entry):
                by_month.setdefault(month, []).append(entry)
        old = {e for e in now if any(e.overlaps(new) for month in _months(e) for new in by_month.get(month, ()))}
        if changed := set(map(_figure, old)) - set(map(_figure, entries)):
            notes.append(_replaced(name, changed, entries))
        now = [entry for entry in now if entry not in old] + entries
    return sorted(now, key=lambda entry: (entry.first, entry.measure, str(entry.scope), entry.currency or "")), notes


def _months(entry: ActualEntry) -> set[tuple[int, int]]:
    return {(day.year, day.month) for day in (entry.first, entry.end)}


def _figure(entry: ActualEntry) -> ActualEntry:
    return entry.model_copy(update={"confidential": False})


def _replaced(name: str, old: set[ActualEntry], new: Sequence[ActualEntry]) -> str:
    said = f"{name}: replaces the figures that were given before for {formats.month_spans(e.first for e in old)}"
    old_lines, new_lines = ({e.line for e in side if e.measure == "spend"} for side in (old, new))
    if old_lines and new_lines and (None in old_lines) != (None in new_lines):
        return f"{said}. Spend that names no line is all the spend; to add it to a bill, give it a `line` column"
    return said


def _added_up(bills: Sequence[Sequence[ActualEntry]], notes: list[str]) -> list[ActualEntry]:
    together: dict[tuple[object, ...], ActualEntry] = {}
    shared: set[date] = set()
    days: dict[date, tuple[date, date]] = {}
    for entry in (entry for bill in bills for entry in bill):
        month = entry.first.replace(day=1)
        first, end = days.get(month, (entry.first, entry.end))
        days[month] = min(first, entry.first), max(end, entry.end)
        if other := together.get(key := (month, entry.measure, entry.currency, entry.scope)):
            shared.add(month)
        together[key] = entry.model_copy(update={"value": entry.value + (other.value if other else 0.0)})
    if shared:
        notes.append(f"the bills for {formats.month_spans(shared)} are added up, as parts of one")
    spans = ((entry, days[entry.first.replace(day=1)]) for entry in together.values())
    return [entry.model_copy(update={"first": first, "end": end}) for entry, (first, end) in spans]
