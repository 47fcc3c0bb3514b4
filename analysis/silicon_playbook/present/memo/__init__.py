"""The decision on two to four pages, for the approval meeting."""

import json
from pathlib import Path

from silicon_playbook.present.memo.content import compose
from silicon_playbook.present.memo.parts import CUTS, FONT_FOLDER, missing_characters_warning
from silicon_playbook.report import Report

__all__ = ["write_memo"]

_TEMPLATE = Path(__file__).with_name("memo.typ")
_TOO_LONG = "the memo is too long"


def write_memo(report: Report, path: Path) -> list[str]:
    """Writes the PDF, the same bytes for the same report, and returns any warnings."""
    # Text reaches the template as data, so none of it can be taken for markup.
    content = json.dumps(compose(report), ensure_ascii=False)
    path.write_bytes(_typeset(content))
    warning = missing_characters_warning(content)
    return [warning] if warning else []


def _typeset(content: str, cut: int = 0) -> bytes:
    """Leaves out more of the spare parts each time that the template finds itself over four pages."""
    import typst

    inputs = {"memo": content, "cut": str(cut), "if_too_long": _TOO_LONG if cut < CUTS else ""}
    try:
        return typst.compile(_TEMPLATE, font_paths=[FONT_FOLDER], ignore_system_fonts=True, sys_inputs=inputs)
    except RuntimeError as error:
        if _TOO_LONG not in str(error):
            raise
        return _typeset(content, cut + 1)
