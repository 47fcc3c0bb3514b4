"""Silicon Playbook: which AI hardware should run this work, and how sure can we be?

The names here are the public interface. Each is imported on first use, so that the command starts quickly.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from silicon_playbook.errors import InputError as InputError
    from silicon_playbook.errors import PlaybookError as PlaybookError
    from silicon_playbook.present.report import open_report as open_report
    from silicon_playbook.publish.approving import approve as approve
    from silicon_playbook.publish.building import build as build
    from silicon_playbook.publish.building import reprice as reprice
    from silicon_playbook.publish.comparison import diff as diff
    from silicon_playbook.publish.listener import Listener as Listener
    from silicon_playbook.publish.publishing import publish_site as publish_site
    from silicon_playbook.publish.publishing import serve as serve
    from silicon_playbook.publish.tracking import track as track
    from silicon_playbook.publish.verification import verify as verify
    from silicon_playbook.result import Result as Result
    from silicon_playbook.study import analyze as analyze
    from silicon_playbook.study import check as check
    from silicon_playbook.sweeping import sweep as sweep

_MODULES = {
    "InputError": "errors",
    "Listener": "publish.listener",
    "PlaybookError": "errors",
    "Result": "result",
    "analyze": "study",
    "approve": "publish.approving",
    "build": "publish.building",
    "check": "study",
    "diff": "publish.comparison",
    "open_report": "present.report",
    "publish_site": "publish.publishing",
    "reprice": "publish.building",
    "serve": "publish.publishing",
    "sweep": "sweeping",
    "track": "publish.tracking",
    "verify": "publish.verification",
}
__all__ = [*_MODULES]


def __getattr__(name: str) -> object:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)
