"""A trace's cache hits: those that it reports, or those that the ids of its prompts' blocks allow."""

import hashlib
from collections.abc import Mapping, Sequence
from itertools import chain
from typing import Any

import numpy as np
from numpy.typing import NDArray

from silicon_playbook.arrays import Ints
from silicon_playbook.formats import percent
from silicon_playbook.inputs.measured.figures import Note
from silicon_playbook.inputs.measured.trace_rows import CACHE, CACHE_READ, CACHED, INPUT

_WORD_BITS = 24
"""The filter has 2²⁴ words of 64 bits, which is 134 MB."""
_BITS_PER_ID = 4
_BLOCK_SIZES = 2 ** np.arange(15)
_FITTING_SHARE = 0.9
_STRAY_SHARE = 0.1
_CONVERTER_BLOCK = 128
_RATE = ("cache_hit_rate",)

_KEYS = ("cache_hit_rate", "input_tokens")
_MOST_OVERFULL = 0.01


class PrefixCache:
    """A cache that never evicts. The ids seen are kept in a Bloom filter, whose rare mistakes are all hits."""

    def __init__(self) -> None:
        self.block_tokens: int | None = None
        self._words = np.zeros(1 << _WORD_BITS, np.uint64)
        self._hit_tokens = self._tokens = self._leading = self._repeated = self._ids = 0

    def add(self, ids: Sequence[Sequence[Any]], input_tokens: Ints) -> None:
        """The next requests of the file."""
        sizes = np.fromiter(map(len, ids), np.int64, len(ids))
        self._tokens += int(input_tokens.sum())
        if not sizes.any():
            return
        if not self._ids:
            self.block_tokens = _block_tokens(input_tokens[sizes > 0], sizes[sizes > 0])
        owner = np.repeat(np.arange(len(ids)), sizes)
        seen = self._seen(_mixed(_numbers(ids)), owner)
        first_miss = np.append(np.flatnonzero(~seen), len(seen))
        starts = np.cumsum(sizes) - sizes
        leading = np.minimum(first_miss[np.searchsorted(first_miss, starts)] - starts, sizes)
        self._hit_tokens += int(np.minimum(leading * (self.block_tokens or 0), input_tokens).sum())
        self._leading += int(leading.sum())
        self._repeated += int(seen.sum())
        self._ids += len(seen)

    def hit_rate(self) -> tuple[float | None, list[Note]]:
        """The share of all prompt tokens that an earlier request began with, and what to know of it."""
        if not self.block_tokens or not self._tokens:
            return None, [Note("The prefix ids fit no one size of block, so they give no hit rate.", _RATE)]
        notes = [
            "The prefix hit rate is an upper bound for these requests: it takes one cache that never evicts. "
            "A short trace also starts cold, so a longer one may give more."
        ]
        mistaken = float(np.mean((np.bitwise_count(self._words[:65_536]) / 64) ** _BITS_PER_ID))
        if mistaken > 0.01:
            notes.append(f"With so many prefix ids, up to {percent(mistaken)} of requests gain a block by mistake.")
        if self._repeated - self._leading > _STRAY_SHARE * self._repeated + mistaken * self._ids:
            notes.append("Many ids recur after different prefixes, as random ones do. If so, the rate means nothing.")
        elif self.block_tokens == _CONVERTER_BLOCK:
            notes.append("If Dynamo's converter wrote these 128-token blocks, their ids are random, as is the rate.")
        return self._hit_tokens / self._tokens, [Note(text, _RATE) for text in notes]

    def _seen(self, hashes: NDArray[np.uint64], owner: Ints) -> NDArray[np.bool_]:
        """Whether an earlier request had each id. All are then remembered."""
        word = (hashes >> np.uint64(64 - _WORD_BITS)).astype(np.intp)
        mask = np.zeros_like(hashes)
        for place in range(_BITS_PER_ID):
            mask |= np.uint64(1) << ((hashes >> np.uint64(6 * place)) & np.uint64(63))
        seen: NDArray[np.bool_] = self._words[word] & mask == mask
        new = np.flatnonzero(~seen)
        if len(new):
            new = new[np.argsort(hashes[new])]
            starts = np.flatnonzero(np.append(True, hashes[new[1:]] != hashes[new[:-1]]))
            earliest = np.minimum.reduceat(owner[new], starts)
            seen[new] = owner[new] > np.repeat(earliest, np.diff(starts, append=len(new)))
            np.bitwise_or.at(self._words, word[new[starts]], mask[new[starts]])
        return seen


def _block_tokens(input_tokens: Ints, sizes: Ints) -> int | None:
    """The size that gives nearly every prompt its count of ids, with an id for its last part or without."""
    least = int(np.ceil(input_tokens / sizes).max())
    for rounded in (np.ceil, np.floor):
        for size in (*_BLOCK_SIZES, least):
            if size and np.mean(rounded(input_tokens / size) == sizes) >= _FITTING_SHARE:
                return int(size)
    return None


def _numbers(ids: Sequence[Sequence[Any]]) -> NDArray[np.uint64]:
    flat = list(chain.from_iterable(ids))
    if set(map(type, flat)) == {int} and min(flat) >= 0 and max(flat) < 2**64:
        return np.array(flat, np.uint64)
    return np.fromiter(map(_number, flat), np.uint64, len(flat))


def _number(block: object) -> int:
    if isinstance(block, int) and 0 <= block < 2**64:
        return block
    return int.from_bytes(hashlib.blake2b(ascii(block).encode(), digest_size=8).digest())


def _mixed(numbers: NDArray[np.uint64]) -> NDArray[np.uint64]:
    """SplitMix64's one-to-one mix, since ids are often consecutive."""
    numbers = numbers + np.uint64(0x9E3779B97F4A7C15)
    for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB)):
        numbers = (numbers ^ (numbers >> np.uint64(shift))) * np.uint64(factor)
    return numbers ^ (numbers >> np.uint64(31))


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
