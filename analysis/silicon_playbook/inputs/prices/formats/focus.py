"""A cloud bill in the FinOps Foundation's FOCUS layout: what was really paid for each instance-hour."""

import re
from collections import defaultdict
from collections.abc import Mapping
from typing import Any, NamedTuple

from silicon_playbook.inputs.prices.formats import focus_lines as line
from silicon_playbook.inputs.prices.formats.focus_lines import BilledTotal, BillItems, NetCharges
from silicon_playbook.inputs.prices.formats.gcp_skus import MachinePart, usd_an_hour
from silicon_playbook.inputs.prices.providers import Instance
from silicon_playbook.inputs.prices.reading import NO_ACCELERATOR, PriceCollector, PriceContext, PriceFile
from silicon_playbook.inputs.tables import SheetRow
from silicon_playbook.inputs.terms import Procurement, standard_term

NAME = "FOCUS bill"

_UNTOLD_TERM_MONTHS = 12
_LIKE_AN_INSTANCE = re.compile(r"\b(?:p|g|trn|inf)[0-9][a-z0-9-]*\.[0-9]*(?:x?large|metal)\b|\bN[CD][0-9]+[a-z]\w*")


class _Offer(NamedTuple):
    item: Instance | MachinePart
    region: str
    procurement: Procurement
    term_months: int | None = None


class _Commitment(NamedTuple):
    id: str
    term_months: int | None


def recognises(file: PriceFile) -> bool:
    return file.has(line.COLUMNS)


def read(file: PriceFile, context: PriceContext, findings: PriceCollector) -> None:
    bill = _BilledPrices(context, findings)
    for row in file.stream(line.COLUMNS):
        bill.enter(row)
    bill.add_prices()


class _BilledPrices:
    def __init__(self, context: PriceContext, findings: PriceCollector) -> None:
        items = BillItems(context.instances)
        self._findings, self._machines, self._item_in = findings, items.machines, items.named_in
        self._accounts: dict[tuple[_Offer, _Commitment | None], NetCharges] = defaultdict(NetCharges)
        self._blocks_bought: dict[_Offer, NetCharges] = defaultdict(NetCharges)
        self._terms: dict[str, int] = {}
        self._used_usd: dict[str, float] = defaultdict(float)
        self._unused_usd: dict[str, float] = defaultdict(float)

    def enter(self, row: SheetRow) -> None:
        description = row.text("ChargeDescription")[:500]
        item, commitment = self._item_in(description), line.cell(row, "CommitmentDiscountId")
        if commitment:
            self._note_commitment(commitment, row, is_for_accelerator=item is not None)
        if (item or commitment) and line.is_unused_commitment(row):
            self._unused_usd[commitment] += line.usd_paid(row, "reserved")
            self._findings.skip("a commitment's unused part, which is no hour of use", description[:100])
        elif item is None:
            self._pass_over(row, description)
        elif reason := _why_not(row):
            self._findings.skip(reason, description[:100])
        elif line.cell(row, "BillingCurrency") not in ("USD", ""):
            self._findings.skip_foreign(row.text("BillingCurrency"), item.name)
        else:
            self._charge(row, item, commitment)

    def _note_commitment(self, commitment: str, row: SheetRow, *, is_for_accelerator: bool) -> None:
        """Its purchase may give its term without naming an instance, and other machines may use it too."""
        if commitment not in self._terms and (months := line.term_months(row)):
            self._terms[commitment] = months
        if not is_for_accelerator and line.cell(row, "CommitmentDiscountStatus").lower() == "used":
            self._used_usd[commitment] += line.usd_paid(row, "reserved")

    def _pass_over(self, row: SheetRow, description: str) -> None:
        if (unknown := _LIKE_AN_INSTANCE.search(description)) and not _why_not(row):
            self._findings.skip_unknown(unknown[0])
        elif line.is_discount(row):
            self._findings.skip("a discount that names no instance, so no rate here counts it", "a line", warn=True)
        else:
            self._findings.skip(NO_ACCELERATOR, description[:100])

    def _charge(self, row: SheetRow, item: Instance | MachinePart, commitment: str) -> None:
        procurement = line.procurement_of(row)
        offer = _Offer(item, line.cell(row, "RegionId"), procurement)
        usd, hours = line.usd_paid(row, procurement), 0 if line.is_discount(row) else line.hours_of(row)
        if hours is None:
            self._findings.skip("not priced by time", row.text("ChargeDescription")[:100])
        elif not usd and procurement in ("reserved", "block") and not row.number("BilledCost"):
            reason = "prepaid hours with no EffectiveCost, so the line does not give their rate"
            self._findings.skip(reason, item.name, warn=True)
        elif not usd:
            self._findings.skip("nothing billed", row.text("ChargeDescription")[:100])
        elif line.cell(row, "ChargeCategory").lower() == "purchase":
            self._blocks_bought[offer].enter(hours, usd, row.day("ChargePeriodStart"))
        else:
            under = _Commitment(commitment, line.term_months(row)) if procurement == "reserved" else None
            corrects = line.cell(row, "ChargeClass").lower() == "correction"
            period = line.month_of(row, "BillingPeriodStart") if corrects else None
            self._accounts[offer, under].enter(hours, usd, row.day("ChargePeriodStart"), period)
            if under:
                self._used_usd[commitment] += usd

    def add_prices(self) -> None:
        totals: dict[_Offer, BilledTotal] = defaultdict(BilledTotal)
        unused: dict[_Offer, float] = defaultdict(float)
        untold = set()
        for (billed, under), account in self._accounts.items():
            offer, (total, is_partial) = billed, account.net()
            if is_partial:
                self._findings.skip("a correction to an invoice that is not in this file", offer.item.name, warn=True)
            if under:
                months = under.term_months or self._terms.get(under.id)
                procurement, term = standard_term("reserved", months or _UNTOLD_TERM_MONTHS)
                offer = offer._replace(procurement=procurement, term_months=term)
                untold |= set() if months else {offer}
                if self._used_usd[under.id] > 0:
                    unused[offer] += self._unused_usd[under.id] * total.usd / self._used_usd[under.id]
            totals[offer].add(total)
        for offer, account in self._blocks_bought.items():
            if offer not in totals:
                totals[offer] = account.net()[0]
        for offer, total in totals.items():
            self._add_price(offer, totals, unused[offer] / total.usd if total.rate else 0, is_untold=offer in untold)

    def _add_price(
        self, offer: _Offer, totals: Mapping[_Offer, BilledTotal], unused: float, *, is_untold: bool
    ) -> None:
        """`unused` is the commitment that was paid for nothing, as a multiple of what was used."""
        item, total = offer.item, totals[offer]
        if total.rate is None:
            self._findings.skip("charges and reversals that leave no hours or no cost", item.name, warn=True)
            return
        if isinstance(item, MachinePart) and item.kind != "gpu":
            return
        instance, usd = (item, total.rate) if isinstance(item, Instance) else self._machine(offer, totals)
        chip_hours = total.hours * (instance.chips if instance is item else 1)
        paid = chip_hours * usd / instance.chips
        notes = [f"${paid:,.6f} billed for {chip_hours:,.6f} chip-hours"]
        name = instance.name or instance.accelerator
        if is_untold:
            notes.append("the bill gives no term, so one year was taken")
            self._findings.warnings.append(
                f"the bill gives no term for the commitment that covers {name}, so one year was taken; "
                "for another term, edit the sheet that `prices show --csv` makes of this file, and add that"
            )
        if unused > 0:
            notes.append(f"with the unused commitment, ${paid * (1 + unused) / chip_hours:,.4f} for each one used")
            self._findings.warnings.append(
                f"{unused / (1 + unused):.0%} of the commitment that covers {name} went unused; "
                "its price is that of a committed hour, since a plan pays for its own idle hours"
            )
        about: dict[str, Any] = {"region": offer.region, "as_of": total.last_day, "term_months": offer.term_months}
        about |= {"billed_chip_hours": chip_hours, "note": "; ".join(notes), "includes_host": bool(instance.name)}
        self._findings.add(self._findings.rental(instance, offer.procurement, usd, listed=False, **about))

    def _machine(self, offer: _Offer, totals: Mapping[_Offer, BilledTotal]) -> tuple[Instance, float]:
        """Google bills a machine's parts and names no machine, so the one with eight such GPUs is priced."""

        def rate(part: MachinePart) -> float | None:
            return totals.get(offer._replace(item=part), BilledTotal()).rate

        for machine in sorted(self._machines.holding(offer.item.name), key=lambda one: (one.chips != 8, -one.chips)):
            if usd := usd_an_hour(machine, rate):
                return machine, usd
        return self._machines.alone(offer.item.name), totals[offer].rate or 0


def _why_not(row: SheetRow) -> str | None:
    category = line.cell(row, "ChargeCategory").lower()
    # A block's purchase gives its rate where it counts the block's hours, rather than one block.
    is_block = category == "purchase" and line.procurement_of(row) == "block" and abs(line.hours_of(row) or 0) > 1
    if category not in ("usage", "adjustment", "") and not (
        is_block or (category == "credit" and line.is_discount(row))
    ):
        return "a purchase, credit or tax"
    if line.is_fee(row):
        return "a fee or licence on top of the instance"
    if not line.is_plain(row):
        return "not the hours of a plain Linux instance"
    if "COMMITTED_USAGE_DISCOUNT" in row.text("x_Credits") and line.procurement_of(row) != "reserved":
        return "use that a commitment's credit offsets; the commitment's own line gives its rate"
    return None
