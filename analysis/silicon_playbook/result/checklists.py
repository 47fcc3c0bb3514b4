"""The rules of thumb, held against this proposal. They explain the ranking and never change it."""

from typing import Literal, TypeAlias

from silicon_playbook.frozen import Frozen

Outcome: TypeAlias = Literal["pass", "caution", "fail", "unknown"]
Level: TypeAlias = Literal["low", "medium", "high"]
SupplyState: TypeAlias = Literal[
    "per token",
    "in hand",
    "no listed seller",
    "on order",
    "spot",
    "queued",
    "booked blocks",
    "reserved",
    "small on demand",
    "large on demand",
]
SiteState: TypeAlias = Literal["retrofit", "own room", "colocation", "none needed"]
Experience: TypeAlias = Literal["a service", "runs it", "piloted it", "new to it"]
"""These three are the values of the facts `supply`, `site` and `experience`."""


class Check(Frozen):
    title: str
    outcome: Outcome
    value: bool | float | str | None
    """The fact that the rule tested. None where it is unknown."""
    figure: str
    """That fact as a sentence."""
    standard: str
    """What the rule asks, as in "Pass: 60% or more"."""


class DimensionScore(Frozen):
    id: str
    name: str
    weight: float
    """The weights add up to 1."""
    score: float
    """From 0 to 100: the mean of its checks' points."""
    checks: tuple[Check, ...]


class Risk(Frozen):
    id: str
    name: str
    likelihood: Level
    impact: Level
    severity: int
    """Likelihood times impact, each counted from 1 to 3."""
    why: str
    """One sentence, with the figure that set the likelihood."""
    unknown: bool
    """Whether that figure is missing, so that the risk cannot be called low."""
    at_stake: float
    """The money that sets the impact, by its share of the plan's spend."""
    at_stake_is: str
    """What that money is, as in "paid or promised in advance"."""
    mitigation: str
    checks: tuple[Check, ...] = ()
    """Those whose worst outcome sets the likelihood. Empty in records made before they were kept."""


class PlanReview(Frozen):
    plan: str
    score: float
    """From 0 to 100: the weighted mean of the dimensions."""
    dimensions: tuple[DimensionScore, ...]
    risks: tuple[Risk, ...]
    """Largest first."""


class RuleOfThumb(Frozen):
    """A list of signals. A pass speaks for the course that the list is named after."""

    id: str
    name: str
    checks: tuple[Check, ...]
    leans: Literal["for", "against", "neither"]
    advice: str
    agrees: bool | None
    """With the best plan. None if there is none, or if the signals lean neither way."""
    comparison: str | None
    """What the ranking found for this course, in figures: the reason, where the two disagree."""


class TreeNode(Frozen):
    """A question, or with no branches a usual answer."""

    label: str
    """The answer to the question above that leads here. Empty at the root."""
    text: str
    workloads: tuple[str, ...]
    """Those whose path runs through it."""
    branches: tuple["TreeNode", ...]


class UsualAnswer(Frozen):
    workload: str
    answer: str
    because: tuple[str, ...]
    """The figure that decided each question on the way."""
    agrees: bool | None
    comparison: str | None


class Checklists(Frozen):
    plans: tuple[PlanReview, ...]
    """In the order of the shortlist, but with the advised plan first, and a proposal over its budget last."""
    score_disagreement: str | None
    """Why the plan with the highest score is not the best plan, if it is not."""
    rules_of_thumb: tuple[RuleOfThumb, ...]
    tree: TreeNode
    usual_answers: tuple[UsualAnswer, ...]

    @property
    def largest_risks(self) -> tuple[Risk, ...]:
        """The best plan's three largest. Empty if there is no plan."""
        return self.plans[0].risks[:3] if self.plans else ()
