"""The difference between two versions as plain text, for the terminal and the Changes chapter."""

from silicon_playbook import formats
from silicon_playbook.result.changes import Cause, Changes, Move, VersionDecision

CAUSES: dict[Cause, str] = {
    "prices": "Prices and quotes",
    "profile": "Profile",
    "catalogue": "Catalogue",
    "engine": "Engine version",
    "approval": "Spent and signed",
}
_CAUSES_IN_A_SENTENCE: dict[Cause, str] = {
    "prices": "prices",
    "profile": "the profile",
    "catalogue": "the catalogue",
    "engine": "the engine’s version",
    "approval": "the months and the work that are left",
}
_HALF_A_CENT = 0.005
_MOST_MOVES_PRINTED = 25


def standing_line(standing: VersionDecision) -> str:
    if standing.from_here:
        return f"“{standing.from_here[0].lower()}{standing.from_here[1:]}”."
    cost = "" if standing.tco is None else f", at {formats.money(standing.tco, standing.currency)}"
    return f"{_decision(standing)}{cost}."


def story(changes: Changes) -> list[str]:
    """Whether the decision changed, why, and what happened to the cost."""
    return [sentence for sentence in (headline(changes), cause(changes), cost(changes)) if sentence]


def is_announced(changes: Changes) -> bool:
    """Whether the site shows the new version as a changed decision."""
    return changes.latest_change is not None and changes.latest_change.version == changes.new.version


def headline(changes: Changes) -> str:
    old, new = changes.old, changes.new
    if new.from_here:
        return f"{'The advice changed. ' if changes.decision_changed else ''}{new.from_here}."
    if old.from_here:
        return f"The approval no longer counts, so the whole proposal is weighed again: {_decision(new)}."
    if old.outcome != new.outcome:
        return f"The decision changed, from {_decision(old)} to {_decision(new)}."
    if changes.swaps_a_tie and not is_announced(changes):
        ahead = next(plan.label for plan in changes.plans if plan.new_rank == 1)
        behind = next(plan.label for plan in changes.plans if plan.old_rank == 1)
        return f"The decision holds. Two tied plans have swapped places: {ahead} is now just ahead of {behind}."
    if is_announced(changes) and not changes.decision_changed:
        return f"The decision changed: {_decision(new)} was tied with the earlier choice, and is now clearly ahead."
    if changes.decision_changed:
        if (old.verdict, old.plan_label) == (new.verdict, new.plan_label):
            return f"The decision changed in what {new.plan_label} buys, sells or signs."
        if old.verdict == new.verdict:
            return f"The decision changed, from {old.plan_label} to {new.plan_label}."
        return f"The decision changed, from {_decision(old)} to {_decision(new)}."
    if new.plan is None:
        return "There is still no plan that fits."
    was, now = ({choice.workload: choice.label for choice in side.choices} for side in (old, new))
    moved = [f"“{workload}” is now on {label}" for workload, label in now.items() if was.get(workload) != label]
    return f"The decision holds: {_decision(new)}" + (f", though {formats.listing(moved)}." if moved else ".")


def cause(changes: Changes) -> str | None:
    if not changes.decided_by:
        return None
    causes = formats.listing(_CAUSES_IN_A_SENTENCE[cause] for cause in changes.decided_by)
    prices = "; ".join(f"{move.label}, {movement(move)}" for move in changes.deciding_prices)
    if not prices:
        return f"The cause is the change in {causes}."
    if changes.decided_by != ("prices",):
        return f"The cause is the change in {causes}. Among the prices: {prices}."
    return f"The cause is {'one price' if len(changes.deciding_prices) == 1 else 'these prices'}: {prices}."


def cost(changes: Changes) -> str | None:
    if changes.change is None or changes.old_tco is None or changes.new_tco is None:
        return None
    was, now = (formats.money(amount, changes.currency) for amount in (changes.old_tco, changes.new_tco))
    if changes.new.from_here and any(s.cause == "approval" and counts(s.amount) for s in changes.waterfall):
        prices = next((step.amount for step in changes.waterfall if step.cause == "prices"), 0.0)
        by = formats.money(abs(prices), changes.currency)
        moved = f" Prices {'added' if prices > 0 else 'took off'} {by}." if counts(prices) else ""
        return f"The cost from here is {now}, without what is now sunk.{moved}"
    if not counts(changes.change):
        return f"The total cost stays at {now}."
    way = "rose" if changes.change > 0 else "fell"
    by = formats.money(abs(changes.change), changes.currency)
    total = f"The total cost {way} by {by}" + (f", from {was} to {now}." if was != now else f", to about {now}.")
    before, after = changes.old.expected_cost, changes.new.expected_cost
    if changes.edge is None or before is None or after is None:
        return total
    fell = f"from {formats.money(before, changes.currency)} to {formats.money(after, changes.currency)}"
    return (
        f"{total} Yet the expected cost, which ranks the plans, fell {fell}. The new plan wins because {changes.edge}."
    )


def counts(amount: float) -> bool:
    """Whether it is more than the last digits of a sum."""
    return abs(amount) >= _HALF_A_CENT


def movement(move: Move) -> str:
    if move.old is None:
        return f"new at {move.new}" if move.cause == "prices" else f"now {move.new}"
    if move.new is None:
        return f"no longer there (it was {move.old})"
    has_range = " to " in move.old or " to " in move.new
    return f"now {move.new} (it was {move.old})" if has_range else f"from {move.old} to {move.new}"


def waterfall_rows(changes: Changes) -> list[tuple[str, str]]:
    """In whole units, rounded as a running total, so that the printed column adds up too."""
    if changes.old_tco is None or changes.new_tco is None:
        return []

    def written(amount: int) -> str:
        return (formats.MINUS if amount < 0 else "") + sign + formats.whole(abs(amount))

    sign, total = formats.currency_sign(changes.currency), changes.old_tco
    rows = [(f"Version {changes.old.version}", written(round(total)))]
    for step in changes.waterfall:
        amount = round(total + step.amount) - round(total)
        total += step.amount
        rows.append((CAUSES[step.cause], ("+" if amount > 0 else "") + written(amount)))
    return [*rows, (f"Version {changes.new.version}", written(round(total)))]


def as_text(changes: Changes) -> str:
    lines = [f"{changes.proposal}: v{changes.old.version} to v{changes.new.version}", *story(changes)]
    lines += changes.notes
    if rows := waterfall_rows(changes):
        lines += ["", "Total cost", *(f"  {label:<20}{amount:>18}" for label, amount in rows)]
    shown = [move for move in changes.moves if move.relevant][:_MOST_MOVES_PRINTED]
    lines += ["", "Inputs that moved" if changes.moves else "No input moved."]
    lines += [f"  {move.label if move.cause == 'prices' else move.key}: {movement(move)}" for move in shown]
    if rest := len(changes.moves) - len(shown):
        lines.append(f"  {formats.count(rest, 'other')}, which --json lists" if shown else f"  {_idle(rest)}")
    return "\n".join(lines)


def _idle(moves: int) -> str:
    return f"{formats.count(moves, 'figure')} that neither shortlist uses, which --json lists"


def _decision(standing: VersionDecision) -> str:
    if standing.outcome in ("amend", "reject") and standing.plan_label:
        return f"“{standing.outcome}”, in favour of {standing.plan_label}"
    if standing.outcome:
        return f"“{formats.OUTCOMES[standing.outcome].lower()}”" + (
            f" for {standing.plan_label}" if standing.plan_label else ""
        )
    if standing.plan_label is None:
        return "“no plan fits”"
    return standing.plan_label + (" (pilot first)" if standing.verdict == "pilot" else "")
