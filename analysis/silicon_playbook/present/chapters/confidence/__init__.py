"""Confidence: how sure the answer is, and what would change it."""

from silicon_playbook.present.chapters.confidence.changes import flip_points, pilot, target_prices
from silicon_playbook.present.chapters.confidence.panel import what_if
from silicon_playbook.present.chapters.confidence.spread import answer, drivers, past_prices, ranges, rent_history

__all__ = [
    "answer",
    "drivers",
    "flip_points",
    "past_prices",
    "pilot",
    "ranges",
    "rent_history",
    "target_prices",
    "what_if",
]
