"""The difference between two versions as plain text, for the terminal and the Changes chapter."""

from collections.abc import Mapping

from silicon_playbook import formats
from silicon_playbook.result import Result
from silicon_playbook.result.capacity import HoldingKind
from silicon_playbook.result.changes import Cause, Changes, ChosenPlacement, Move, VersionDecision, WaterfallStep

CAUSES: dict[Cause, str] = {
    "prices": "Prices and quotes",
    "profile": "Profile",
    "catalogue": "Catalogue",
    "engine": "Software version",
    "approval": "Spent and signed",
}
_CAUSES_IN_A_SENTENCE: dict[Cause, str] = {
    "prices": "prices",
    "profile": "the profile",
    "catalogue": "the catalogue",
    "engine": "the version of Silicon Playbook",
    "approval": "the months and the work that are left",
}
_HELD: dict[HoldingKind, str] = {
    "owned": "already owned",
    "commitment": "already reserved",
    "bought": "bought",
    "contract": "reserved",
    "block": "booked in blocks",
    "on-demand": "on demand",
    "spot": "on spot",
    "flex-start": "on Flex-start",
}
KEEP_THE_PLAN = "to keep the approved plan."
"""In place of a `standing_line`, for what an announcement replaces."""
EDIT_COUNTED_WITH_APPROVAL = "The change in the profile is counted with what has been spent and signed."
_HALF_A_CENT = 0.005
_MOST_MOVES_PRINTED = 25


def standing_line(standing: VersionDecision) -> str:
    """A version's decision and its cost, in one line."""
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
    """Whether the decision changed, and from what to what."""
    old, new = changes.old, changes.new
    if new.from_here:
        return f"{'The advice changed. ' if changes.decision_changed else ''}{new.from_here}."
    if old.from_here:
        return f"The approval no longer counts, so the whole proposal is weighed again: {_decision(new)}."
    if old.outcome != new.outcome:
        return f"The decision changed, from {_decision(old)} to {_decision(new)}."
    if changes.swaps_a_tie and not is_announced(changes):
        ahead = next(formats.quoted(plan.label) for plan in changes.plans if plan.new_rank == 1)
        behind = next(formats.quoted(plan.label) for plan in changes.plans if plan.old_rank == 1)
        return f"The decision holds. Two tied plans have swapped places: {ahead} is now just ahead of {behind}."
    if is_announced(changes) and not changes.decision_changed:
        return f"The decision changed: {_decision(new)} was tied with the earlier choice, and is now clearly ahead."
    if changes.decision_changed:
        if old.verdict == new.verdict and (old.plan == new.plan or old.plan_label == new.plan_label):
            return f"The decision changed in what {_plan(new)} buys, sells or signs."
        if old.verdict == new.verdict:
            return f"The decision changed, from {_plan(old)} to {_plan(new)}."
        return f"The decision changed, from {_decision(old)} to {_decision(new)}."
    if new.plan is None:
        return "There is still no plan that fits."
    was, now = ({choice.workload: choice.label for choice in side.choices} for side in (old, new))
    moved = [f"“{workload}” is now on {label}" for workload, label in now.items() if was.get(workload) != label]
    return f"The decision holds: {_decision(new)}" + (f", though {formats.listing(moved)}." if moved else ".")


def cause(changes: Changes) -> str | None:
    """What changed the decision, and what else moved the cost without doing so. None if the decision holds."""
    if not changes.decided_by:
        return None
    causes = formats.listing(_CAUSES_IN_A_SENTENCE[cause] for cause in changes.decided_by)
    prices = "; ".join(f"{move.label}, {movement(move)}" for move in changes.deciding_prices)
    if not prices:
        said = f"The cause is the change in {causes}."
    elif changes.decided_by != ("prices",):
        said = f"The cause is the change in {causes}. Among the prices: {prices}."
    else:
        said = f"The cause is {'one price' if len(changes.deciding_prices) == 1 else 'these prices'}: {prices}."
    others = [cause for cause in _amounts(changes) if cause not in (*changes.decided_by, "approval")]
    if changes.engine_changed and "engine" not in (*others, *changes.decided_by):
        others.append("engine")
    also = formats.listing(_CAUSES_IN_A_SENTENCE[cause] for cause in others)
    return f"{said} {formats.capitalised(also)} changed too, but that did not change the decision." if also else said


def _amounts(changes: Changes) -> dict[Cause, float]:
    """The causes that moved the cost."""
    return {step.cause: step.amount for step in changes.waterfall if counts(step.amount)}


def step_finding(step: WaterfallStep, currency: str) -> str:
    """What one cause did to the total cost, without a full stop. What is already spent is no saving."""
    amount = formats.money(abs(step.amount), currency)
    if step.cause == "approval" and step.amount < 0:
        return f"{amount} is no longer counted, since it is spent or its months have passed"
    subject = "Prices" if step.cause == "prices" else f"The change in {_CAUSES_IN_A_SENTENCE[step.cause]}"
    return f"{subject} {'added' if step.amount > 0 else 'took off'} {amount}"


def _by_cause(changes: Changes) -> str:
    """Sentences to append on what each cause did to the cost, other than an approval."""
    steps = (step for step in changes.waterfall if counts(step.amount) and step.cause != "approval")
    return "".join(f" {step_finding(step, changes.currency)}." for step in steps)


def different_months(changes: Changes) -> str | None:
    """A warning that the two versions' costs cannot be compared. None unless an approval lies between them."""
    if "approval" not in _amounts(changes):
        return None
    return (
        "The two versions count different months, and a version made after an approval leaves out what was already "
        "spent. So compare the plans within a column, and not across a row."
    )


def cost(changes: Changes) -> str | None:
    """How the total cost moved, and by which causes where that is not plain. None if either version has no plan."""
    if changes.change is None or changes.old_tco is None or changes.new_tco is None:
        return None
    was, now = (formats.money(amount, changes.currency) for amount in (changes.old_tco, changes.new_tco))
    amounts = _amounts(changes)
    if changes.new.from_here and "approval" in amounts:
        return f"The cost from here is {now}, without what is now sunk.{_by_cause(changes)}"
    causes = _by_cause(changes) if len(amounts) > 1 or "engine" in amounts else ""
    if not counts(changes.change):
        return f"The total cost stays at {now}.{causes}"
    way = "rose" if changes.change > 0 else "fell"
    by = formats.money(abs(changes.change), changes.currency)
    total = f"The total cost {way} by {by}" + (f", from {was} to {now}." if was != now else f", to about {now}.")
    before, after = changes.old.expected_cost, changes.new.expected_cost
    if changes.edge is None or before is None or after is None:
        return total + causes
    fell = f"from {formats.money(before, changes.currency)} to {formats.money(after, changes.currency)}"
    return (
        f"{total}{causes} Yet the expected cost, which ranks the plans, fell {fell}. "
        f"The new plan wins because {changes.edge}."
    )


def fleet(choice: ChosenPlacement) -> str | None:
    """How many chips of each kind a workload has, as in "Up to 13 chips reserved and 54 on demand"."""
    if not choice.chips:
        return None
    shared = f", shared with {formats.listing(map(formats.quoted, choice.shared_with))}" if choice.shared_with else ""
    if not (kinds := [kind for kind in _HELD if kind in choice.most_chips]):
        return f"Up to {formats.count(choice.chips, 'chip')} in all, with any that are rented for peaks{shared}"
    first, *rest = kinds
    parts = [f"{formats.count(choice.most_chips[first], 'chip')} {_HELD[first]}"]
    parts += [f"{formats.whole(choice.most_chips[kind])} {_HELD[kind]}" for kind in rest]
    return f"Up to {formats.listing(parts)}{shared}"


def not_costed_alone(cause: Cause) -> str:
    """For a step of the waterfall at which no plan could be costed."""
    return (
        f"No plan can be costed after the change in {_CAUSES_IN_A_SENTENCE[cause]} alone, so its effect is counted "
        "with the next cause."
    )


def another_was_signed(version: int, plan_label: str, tco: float, currency: str) -> str:
    """For a version whose advised plan is not the one that was approved."""
    return (
        f"Version {version}’s figures here are for the plan that it advised. Another was signed: "
        f"{formats.quoted(plan_label)}, at {formats.money(tco, currency)}."
    )


def instructions(by_version: Mapping[int, str]) -> list[str]:
    """Both versions' instructions, where they differ: a plan's label tells neither its sizes nor its dates."""
    differ = len(set(by_version.values())) > 1
    return [f"Version {number}: {instruction}." for number, instruction in by_version.items()] if differ else []


def drift(recorded: Result, today: Result, is_same_decision: bool) -> str:
    """How today's result for a record's inputs differs from the recorded one, for `verify`."""

    def answer(result: Result) -> str:
        verdict, best = formats.VERDICTS[result.recommendation.verdict], result.best
        plan = f" for {formats.quoted(best.label)} at {formats.money(best.tco, result.currency)}" if best else ""
        return f'"{verdict}"{plan}'

    if not is_same_decision:
        return f"today's engine says {answer(today)}, where the record says {answer(recorded)}"
    was, now = (formats.money_in_full(r.best.tco if r.best else 0, r.currency) for r in (recorded, today))
    moved = f"its cost is {now}, against the recorded {was}" if was != now else "the shortlist's figures differ"
    return f"today's engine makes the same decision, but {moved}"


def counts(amount: float) -> bool:
    """Whether it is more than the last digits of a sum."""
    return abs(amount) >= _HALF_A_CENT


def movement(move: Move) -> str:
    """An input's change, as in "from $6.00 to $1.25"."""
    if move.old is None:
        return f"new at {move.new}" if move.cause == "prices" else f"now {move.new}"
    if move.new is None:
        return f"no longer there (it was {move.old})"
    has_range = " to " in move.old or " to " in move.new
    return f"now {move.new} (it was {move.old})" if has_range else f"from {move.old} to {move.new}"


def waterfall_rows(changes: Changes) -> list[tuple[str, str]]:
    """Each step's label and amount, in whole units. They are rounded as a running total, so that they add up."""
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
    """All that `diff` prints."""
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


def _plan(standing: VersionDecision) -> str:
    return formats.quoted(standing.plan_label or "no plan fits")


def _decision(standing: VersionDecision) -> str:
    if standing.outcome in ("amend", "reject") and standing.plan_label:
        return f"“{standing.outcome}”, in favour of {_plan(standing)}"
    if standing.outcome:
        return f"“{formats.OUTCOMES[standing.outcome].lower()}”" + (
            f" for {_plan(standing)}" if standing.plan_label else ""
        )
    if standing.plan_label is None:
        return "“no plan fits”"
    return _plan(standing) + (" (pilot first)" if standing.verdict == "pilot" else "")
