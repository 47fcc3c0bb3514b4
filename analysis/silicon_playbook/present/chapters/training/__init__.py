"""Training: how long, on how many chips, at what MFU, and where the time goes."""

from silicon_playbook.present.chapters.training.real_runs import both_mfus, slowdown_sources
from silicon_playbook.present.chapters.training.runs import answer, scaling, step, time_to_train
from silicon_playbook.present.chapters.training.workings import arithmetic

__all__ = ["answer", "arithmetic", "both_mfus", "scaling", "slowdown_sources", "step", "time_to_train"]
