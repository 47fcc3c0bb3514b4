"""The named facts that rules may test. A fact yields nothing where it does not apply."""

from silicon_playbook.guidance.facts import money, platform, proposal, running, workload
from silicon_playbook.guidance.facts.reading import FactValue

PLAN_FACTS = {**money.facts, **platform.facts, **running.facts}
PROPOSAL_FACTS = proposal.facts
WORKLOAD_FACTS = workload.facts

__all__ = ["PLAN_FACTS", "PROPOSAL_FACTS", "WORKLOAD_FACTS", "FactValue"]
