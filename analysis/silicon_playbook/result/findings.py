"""What the analysis found, before the checklists and the adoption plan are drawn from it."""

from datetime import date

from pydantic import ConfigDict, Field

from silicon_playbook.frozen import Frozen
from silicon_playbook.result.confidence import Confidence, VariableRow
from silicon_playbook.result.contenders import Contender
from silicon_playbook.result.costs import OwnOrRent
from silicon_playbook.result.performance import ClaimCheck, WorkloadSummary
from silicon_playbook.result.plans import BestOffer, Exclusion, NearMiss, Plan, Recommendation, Verdict
from silicon_playbook.result.proposal import (
    Bid,
    BreakEven,
    Dependence,
    FromHere,
    Outcome,
    PlatformStanding,
    Proposed,
    Unpriced,
)

SCHEMA = 1


class ProposalName(Frozen):
    id: str
    title: str


class Outline(Frozen):
    """The decision without its explanation."""

    verdict: Verdict
    plans: tuple[Plan, ...]
    over_budget: tuple[Plan, ...]
    advised: Plan | None
    outcome: Outcome | None
    # For each quote, in the profile's order.
    usable_bids: tuple[bool, ...]
    confidential: bool
    approved_holds: bool | None = None


class Findings(Frozen):
    model_config = ConfigDict(populate_by_name=True, serialize_by_alias=True)

    schema_version: int = Field(default=SCHEMA, alias="schema")
    as_of: date
    currency: str
    proposal: ProposalName
    start: date
    horizon_months: int
    confidential: bool
    """Whether the proposal says `publish: false`, or any confidential price was among its inputs."""
    recommendation: Recommendation
    plans: tuple[Plan, ...]
    """The shortlist of feasible plans, best first."""
    over_budget: tuple[Plan, ...]
    """Plans that fail on the budget alone."""
    excluded: tuple[Exclusion, ...]
    """Accelerators with no way left to do a workload."""
    excluded_offers: tuple[Exclusion, ...]
    """Ways of getting an accelerator that were ruled out, where another way remains."""
    warnings: tuple[str, ...]
    workloads: tuple[WorkloadSummary, ...]
    options: tuple[BestOffer, ...]
    offers_considered: int
    claims: tuple[ClaimCheck, ...]
    own_or_rent: tuple[OwnOrRent, ...]
    confidence: Confidence
    variables: tuple[VariableRow, ...]
    near_misses: tuple[NearMiss, ...] = ()
    proposed: Proposed | None = None
    """None without `proposal.plan`."""
    bids: tuple[Bid, ...] = ()
    """One for each quote, in the profile's order."""
    platforms: tuple[PlatformStanding, ...] = ()
    contenders: tuple[Contender, ...] = ()
    """For each workload, the cheapest first, and then those that are ruled out."""
    break_evens: tuple[BreakEven, ...] = ()
    unpriced: tuple[Unpriced, ...] = ()
    dependences: tuple[Dependence, ...] = ()
    from_here: FromHere | None = None
    """None unless the version was made after an approval."""

    @property
    def approved_holds(self) -> bool | None:
        return self.from_here.holds if self.from_here else None

    @property
    def best(self) -> Plan | None:
        return self.plans[0] if self.plans else None

    @property
    def advised(self) -> Plan | None:
        """The plan to act on. That is the best, unless the proposal, as asked or amended, is tied with it.

        After an approval it is the approved plan, for as long as that holds.
        """
        if self.plans and self.from_here and self.from_here.holds and self.from_here.kept:
            return self.plan(self.from_here.kept)
        return self.plan(self.proposed.advised) if self.proposed and self.proposed.advised else self.best

    @property
    def ordered_plans(self) -> tuple[Plan, ...]:
        """The shortlist, with the advised plan first."""
        advised = self.advised
        return tuple(sorted(self.plans, key=lambda plan: plan is not advised))

    @property
    def proposed_plan(self) -> Plan | None:
        """The proposal as it was asked or, where that breaks a limit, the best plan on its hardware."""
        judged = self.proposed
        plan_id = judged and (judged.plan.id if judged.plan else judged.on_its_hardware)
        return self.plan(plan_id) if plan_id else None

    @property
    def kept_plan(self) -> Plan | None:
        """The approved plan, carried on from here."""
        return self.plan(self.from_here.kept) if self.from_here and self.from_here.kept else None

    @property
    def compared_plans(self) -> tuple[Plan, ...]:
        """The ordered shortlist, and the proposed or kept plan even over the budget. Empty if the shortlist is."""
        plans, proposed = self.ordered_plans, self.proposed_plan or self.kept_plan
        return (*plans, proposed) if plans and proposed and all(plan is not proposed for plan in plans) else plans

    @property
    def quotes_to_get(self) -> tuple[str, ...]:
        return (
            self.advised.quotes_to_get
            if self.advised and self.advised is not self.best
            else self.recommendation.get_a_quote
        )

    def plan(self, plan_id: str) -> Plan:
        return next(plan for plan in (*self.plans, *self.over_budget) if plan.id == plan_id)

    def variable(self, key: str) -> VariableRow:
        return next(variable for variable in self.variables if variable.key == key)
