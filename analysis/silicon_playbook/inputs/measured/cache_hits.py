"""The cache hits that a trace reports. Some services count them within the prompt's tokens, and others apart."""

from collections.abc import Mapping

import numpy as np

from silicon_playbook.arrays import Ints
from silicon_playbook.inputs.measured.figures import Note
from silicon_playbook.inputs.measured.trace_rows import CACHE, CACHE_READ, CACHED, INPUT

_KEYS = ("cache_hit_rate", "input_tokens")
_MOST_OVERFULL = 0.01


class CacheHits:
    """OpenAI's and Gemini's cached tokens are part of the prompt. Anthropic's and Bedrock's reads and writes are not.

    A gateway such as LiteLLM passes the reads on, but beside a `prompt_tokens` or `cached_tokens` that holds them.
    """

    def __init__(self, prompt_column: str) -> None:
        self._has_whole_prompts = "prompt" in prompt_column.lower()
        self.is_reported = False
        self._hits = self._rows = self._overfull_rows = 0
        self._were_added = self._are_surely_apart = self._were_taken_as_within = False

    def whole_prompts(self, tokens: Mapping[str, Ints]) -> Ints:
        """Returns each row's prompt with all its cached tokens, and counts the hits."""
        prompts = tokens[INPUT]
        self._rows += len(prompts)
        if tokens.keys().isdisjoint(CACHE):
            return prompts
        self.is_reported |= CACHED in tokens or CACHE_READ in tokens
        cached, read, written = (tokens.get(column, np.zeros_like(prompts)) for column in CACHE)
        apart = np.where(cached > 0, 0, read + written)
        if self._has_whole_prompts:
            self._were_taken_as_within |= bool((read > cached).any())
        else:
            self._were_added |= bool(apart.any())
            self._are_surely_apart |= bool((apart > prompts).any())
            prompts = prompts + apart
        hits = np.maximum(cached, read)
        self._hits += int(hits.sum())
        self._overfull_rows += int((hits > prompts).sum())
        return prompts

    def hit_rate(self, prompt_tokens: int) -> tuple[float | None, list[Note]]:
        if self._hits > prompt_tokens or self._overfull_rows > _MOST_OVERFULL * self._rows:
            text = "Some rows have more cached tokens than prompt tokens, so the prompts' lengths must leave them out."
            return None, [Note(f"{text} Name the two columns {INPUT} and {CACHE_READ}, and they are added.", _KEYS)]
        return self._hits / prompt_tokens if self.is_reported and prompt_tokens else None, self._notes()

    def _notes(self) -> list[Note]:
        if self._were_taken_as_within:
            text = "Cache reads are taken as part of the prompt tokens."
            return [Note(f"{text} If the prompts leave them out, name that column {INPUT}.", _KEYS)]
        text = "Cache reads and writes are added to the input tokens, since Anthropic and Bedrock count them apart."
        if self._are_surely_apart:
            return [Note(text)]
        fix = "If the input tokens already hold them, name that column prompt_tokens."
        return [Note(f"{text} {fix}", _KEYS)] if self._were_added else []
