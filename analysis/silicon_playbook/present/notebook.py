"""The first thing that a chapter does, so that it looks the same in a build, in JupyterLab and under Papermill."""

import os

from silicon_playbook.inputs.reading.arguments import workspace_from
from silicon_playbook.present import blocks
from silicon_playbook.present.blocks import Html
from silicon_playbook.report import Report
from silicon_playbook.resources import BOOK_DIR

BUILD_VARIABLE = "SILICON_PLAYBOOK_BUILD"
"""Set in the kernels of a build, whose site links the stylesheet itself."""

_STYLESHEET = "_static/playbook.css"
_DARK_SITE = '[data-theme="dark"]'
_DARK_ANYWHERE = f':is({_DARK_SITE}, :has(> body[data-jp-theme-light="false"]))'
# JupyterLab sets each term in a narrow column beside its meaning.
_FOR_JUPYTER = ".jp-RenderedHTMLCommon .pb :is(dt, dd) { float: none; padding: 0; width: auto; }"


def begin(report: Report) -> None:
    """Styles the outputs, draws plain Altair charts with no network, and says so if the run is a what-if."""
    from IPython.display import display

    from silicon_playbook.present.charts import plain

    plain.enable()
    if shown := blocks.join(None if os.environ.get(BUILD_VARIABLE) else _style(), _what_if(report)):
        display(shown)  # type: ignore[no-untyped-call]


def _style() -> Html:
    own = workspace_from(None) / "book" / _STYLESHEET
    css = (own if own.is_file() else BOOK_DIR / _STYLESHEET).read_text(encoding="utf-8", errors="replace")
    return blocks.tag("style", Html(css.replace(_DARK_SITE, _DARK_ANYWHERE).replace("</", "<\\/") + _FOR_JUPYTER))


def _what_if(report: Report) -> Html:
    if not report.settings:
        return blocks.NOTHING
    return blocks.callout(
        "This is a what-if",
        blocks.paragraph("Every figure below comes from the profile with these settings. No record holds them."),
        blocks.bullets(blocks.tag("code", setting) for setting in report.settings),
        tone="caution",
    )
