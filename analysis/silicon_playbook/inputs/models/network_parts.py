"""What a preset of another network knows beyond its FLOPs and memory."""

from silicon_playbook.frozen import Frozen


class Preset(Frozen):
    id: str
    task: str
    params: int
    sample: str
    """What one sample is, in words."""
    working: str
    """How its FLOPs are worked out, in words."""
    source: str
    tokens: int | None = None
    """In one sample, where that is a text."""
    max_tokens: int | None = None
    audio_seconds: float | None = None
    reads_images: bool = False
    most_batch: int | None = None


class Decoding(Frozen):
    """The tokens of a transcript, which are made one after another."""

    steps: int
    weights_gb: float
    """Read in each step."""
    cache_gb: float
    """Kept for each sample, and read in each step."""
