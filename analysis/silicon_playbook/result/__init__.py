"""The one typed result that every renderer draws: a record's `results.json`."""

from html import escape
from typing import TYPE_CHECKING

from silicon_playbook.result.adoption import Adoption
from silicon_playbook.result.checklists import Checklists
from silicon_playbook.result.findings import Findings

if TYPE_CHECKING:
    from silicon_playbook.result.tables import Tables


class Result(Findings):
    """The findings, with the checklists and the adoption plan that follow from them."""

    checklists: Checklists
    adoption: Adoption

    def __repr__(self) -> str:
        lines = (f"  {name + ':':<11}{text}" for name, text in self._at_a_glance().items())
        return "\n".join([self.proposal.title, *lines])

    __str__ = __repr__

    def _repr_html_(self) -> str:
        left = 'style="text-align:left"'
        rows = "".join(
            f'<tr><th scope="row" {left}>{name}</th><td {left}>{escape(text)}</td></tr>'
            for name, text in self._at_a_glance().items()
        )
        # Without the classes, Jupyter takes whatever lies between two dollar signs for a formula.
        return (
            '<div class="pb tex2jax_ignore mathjax_ignore">'
            f"<table><caption {left}>{escape(self.proposal.title)}</caption>{rows}</table></div>"
        )

    def _at_a_glance(self) -> dict[str, str]:
        from silicon_playbook.narrative.summary.verdict import at_a_glance

        return at_a_glance(self)

    @property
    def tables(self) -> "Tables":
        """Tidy DataFrames. Only this imports pandas."""
        from silicon_playbook.result.tables import Tables

        return Tables(self)
