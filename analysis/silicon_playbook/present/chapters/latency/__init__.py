"""Latency: what memory bandwidth allows, what we will really get, and at what cost a token."""

from silicon_playbook.present.chapters.latency.layout import first_token, layouts
from silicon_playbook.present.chapters.latency.speed import answer, expected, largest_part, roofline, speed_and_cost
from silicon_playbook.present.chapters.latency.workings import arithmetic

__all__ = ["answer", "arithmetic", "expected", "first_token", "largest_part", "layouts", "roofline", "speed_and_cost"]
