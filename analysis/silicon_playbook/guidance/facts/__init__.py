"""The named facts that rules may test. A fact yields nothing where it does not apply.

Shares run from 0 to 1. Each fact's sentence is in `narrative/checklists/`, under the same name.
"""

from silicon_playbook.guidance.facts import plan, platform, proposal
from silicon_playbook.guidance.facts.table import FactValue, named

PLAN_FACTS = {**plan.facts, **platform.facts}
PROPOSAL_FACTS = proposal.facts
WORKLOAD_FACTS = proposal.workload_facts

__all__ = ["PLAN_FACTS", "PROPOSAL_FACTS", "WORKLOAD_FACTS", "FactValue", "named"]
