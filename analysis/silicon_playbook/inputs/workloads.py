"""The work that a proposal must get done."""

from operator import attrgetter
from typing import Annotated, ClassVar, Literal, TypeAlias

from pydantic import Field, WithJsonSchema

from silicon_playbook import formats
from silicon_playbook.frozen import Frozen
from silicon_playbook.inputs.forms import (
    ANSWER_TOKENS,
    DAYS,
    FIRST_TOKEN_LATENCY,
    HOURS,
    LATENCY,
    PROMPT_TOKENS,
    REQUESTS_PER_MONTH,
    REQUESTS_PER_SECOND,
    SEQUENCE_TOKENS,
    SHARE,
    TAKES,
    TOKENS,
    WATTS,
    Day,
    Derived,
    Flag,
    ListOf,
    Number,
    OneOf,
    Text,
)
from silicon_playbook.inputs.model import Model, OtherNetwork
from silicon_playbook.inputs.ranges import Range
from silicon_playbook.inputs.terms import Precision, TuningMethod

Need: TypeAlias = Literal[
    "flash-attention",
    "custom-attention",
    "custom-router",
    "custom-kernels",
    "dynamic-shapes",
    "megatron",
    "deepspeed",
]
WrittenPrecision: TypeAlias = Annotated[Precision, OneOf()]
PromptTokens: TypeAlias = Annotated[Range, PROMPT_TOKENS]
AnswerTokens: TypeAlias = Annotated[Range, ANSWER_TOKENS]

_RelativeLoad: TypeAlias = Annotated[float, Number(0, 1e12, style="ratio")]

MODEL_TAKES = "see [Models](#models)"
_NAME_PATH_OR_SIZES = WithJsonSchema({"type": ["string", "object"], TAKES: MODEL_TAKES}, mode="validation")


class BaseWorkload(Frozen):
    name: Annotated[Text, Derived()]
    """A name of your choice, different for each workload. If left out, its kind."""
    model: Annotated[Model | OtherNetwork, _NAME_PATH_OR_SIZES]
    """A catalogue name, the path of a Hugging Face `config.json`, or a mapping of sizes."""
    precisions: Annotated[tuple[WrittenPrecision, ...], ListOf()]
    """The number formats whose quality you accept. If left out, a quantized model is served as it ships."""
    needs: Annotated[tuple[Annotated[Need, OneOf()], ...], ListOf(may_be_empty=True)] = ()
    """Operators and libraries that the work cannot do without."""
    fallback_share: Annotated[Range, SHARE] | None = None
    """The share of time in operators that a platform may lack. It is then slowed, not ruled out."""
    architecture_changes: Annotated[Literal["rarely", "sometimes", "often"], OneOf()]
    """How often the model's design changes, which sets the upkeep of a port."""
    starts: Day | None = None
    """When this work begins, if after the proposal's start."""
    ends: Day | None = None
    """When this work stops, if before the end of the horizon."""
    dedicated: Flag = False
    """True keeps other workloads off its chips."""

    # By name, and without a Python call: the analysis keys its memory by workload millions of times.
    __hash__ = property(attrgetter("name.__hash__"))


class TrainingWorkload(BaseWorkload):
    kind: Literal["pretraining", "finetuning", "sweep"]
    """The kind of work."""
    method: Annotated[TuningMethod, OneOf()]
    """Which weights are trained."""
    tokens: Annotated[Range, Number(1, 1e17, usual=(10_000, 1e14), units=TOKENS)]
    """Tokens in one epoch of one run or trial. For other networks, write `samples`."""
    epochs: Annotated[float, Number(0.001, 100_000, usual=(0.1, 1000))]
    """Passes over those tokens."""
    trials: Annotated[int, Number(1, 1_000_000, usual=(1, 10_000))]
    """Trials in one sweep, run side by side or in turn. Required for a sweep."""
    sequence_length: Annotated[int, SEQUENCE_TOKENS]
    """Tokens in a training sequence."""
    global_batch_tokens: Annotated[int, Number(1, 1e11, usual=(256, 3e8), units=TOKENS)]
    """Tokens in one optimizer step, which caps the useful size of the fleet."""
    deadline_days: Annotated[float, Number(0.0001, 3650, usual=(0.04, 400), units=DAYS)]
    """The longest that one run, or one whole sweep, may take."""
    runs_per_year: Annotated[Range, Number(0.01, 1_000_000, usual=(0.1, 10_000))]
    """Runs or sweeps a year, evenly spaced from the start."""
    run_dates: Annotated[tuple[Day, ...], ListOf(keeps_repeats=True)] = ()
    """In place of `runs_per_year`: the day on which each run begins."""
    interruptible: Flag
    """Whether a single-node run may use spot capacity."""


class RlWorkload(BaseWorkload):
    kind: Literal["rl"]
    """The kind of work."""
    method: Annotated[TuningMethod, OneOf()]
    """Which weights are trained."""
    rollouts: Annotated[Range, Number(1, 1e13, usual=(1000, 1e10))]
    """Answers that one run generates, and then trains on."""
    input_tokens: PromptTokens
    """Tokens in an average prompt."""
    output_tokens: AnswerTokens
    """Tokens in an average answer."""
    global_batch_tokens: Annotated[int, Number(1, 1e11, usual=(256, 3e8), units=TOKENS)]
    """Tokens in one optimizer step, which caps the useful size of the fleet."""
    deadline_days: Annotated[float, Number(0.0001, 3650, usual=(0.04, 400), units=DAYS)]
    """The longest that one run may take, generating and updating together."""
    runs_per_year: Annotated[Range, Number(0.01, 1_000_000, usual=(0.1, 10_000))]
    """Runs a year, evenly spaced from the start."""
    run_dates: Annotated[tuple[Day, ...], ListOf(keeps_repeats=True)] = ()
    """In place of `runs_per_year`: the day on which each run begins."""
    wide_expert_parallelism: Flag = True
    """False keeps a model's experts on at most eight chips while it generates."""

    epochs: ClassVar[float] = 1.0
    trials: ClassVar[int] = 1
    interruptible: ClassVar[bool] = False

    @property
    def sequence_length(self) -> int:
        return round(self.input_tokens.median + self.output_tokens.median)

    @property
    def tokens(self) -> Range:
        """Those that one run trains on. The bound on `rollouts` is no bound on them."""
        return self.rollouts.scaled(self.sequence_length).model_copy(update={"maximum": None})


class ServingWorkload(BaseWorkload):
    kind: Literal["serving"]
    """The kind of work."""
    own_weights: Flag
    """False if a per-token service that hosts this model will do."""
    acceptable_models: Annotated[tuple[Text, ...], ListOf(may_be_empty=True)] = ()
    """Other models, closed ones too, whose per-token services may stand in. Their quality is your judgement."""
    input_tokens: PromptTokens
    """Tokens in an average prompt."""
    output_tokens: AnswerTokens
    """Tokens in an average answer."""
    average_requests_per_second: Annotated[Range, REQUESTS_PER_SECOND]
    """The average load at the start, over the whole day. `traffic` may give it."""
    peak_to_average: Annotated[Range, Number(1, 1000, usual=(1, 24))]
    """The busiest hour's load over the average."""
    load_by_hour: Annotated[tuple[_RelativeLoad, ...], ListOf(keeps_repeats=True)] = ()
    """In place of `peak_to_average`: 24 numbers, from midnight. Only their proportions matter."""
    growth_per_year: Annotated[Range, Number(-0.99, 20, usual=(-0.5, 3), style="rate")]
    """How fast the load grows."""
    max_ttft_ms: Annotated[float, FIRST_TOKEN_LATENCY] | None = None
    """The limit on the time to the first token."""
    max_tpot_ms: Annotated[float, LATENCY] | None = None
    """The limit on the time for each later token, or for each sample of another network."""
    latency_percentile: Annotated[float, Number(0.5, 0.9999, style="percentile")]
    """The share of the busiest hour in which the limits must hold."""
    spare_replicas: Annotated[int, Number(0, 10_000, usual=(0, 100))]
    """Replicas kept beyond the load, against failures."""
    cache_hit_rate: Annotated[float, SHARE]
    """The share of prompt tokens found in a prefix cache."""
    speculative_decoding: Flag
    """Whether a draft model, or the model's own multi-token prediction layers, may speed up decoding."""
    steady_latency: Flag
    """Whether latency must also vary little."""
    multi_turn: Flag
    """Whether requests are turns of a conversation."""
    disaggregation: Flag = True
    """False keeps prefill and decoding on the same chips, even where separate pools would need fewer."""
    wide_expert_parallelism: Flag = True
    """False keeps a model's experts on at most eight chips."""


class BatchWorkload(BaseWorkload):
    kind: Literal["batch"]
    """The kind of work."""
    own_weights: Flag
    """False if a per-token service that hosts this model will do."""
    acceptable_models: Annotated[tuple[Text, ...], ListOf(may_be_empty=True)] = ()
    """Other models, closed ones too, whose per-token services may stand in. Their quality is your judgement."""
    input_tokens: PromptTokens
    """Tokens in an average prompt."""
    output_tokens: AnswerTokens
    """Tokens in an average answer."""
    requests_per_month: Annotated[Range, REQUESTS_PER_MONTH]
    """The load at the start. It arrives evenly."""
    growth_per_year: Annotated[Range, Number(-0.99, 20, usual=(-0.5, 3), style="rate")]
    """How fast the load grows."""
    deadline_hours: Annotated[float, Number(1, 8760, usual=(1, 744), units=HOURS)]
    """How long a request may wait for idle chips."""
    cache_hit_rate: Annotated[float, SHARE]
    """The share of prompt tokens found in a prefix cache."""
    wide_expert_parallelism: Flag = True
    """False keeps a model's experts on at most eight chips."""

    max_ttft_ms: ClassVar[None] = None
    max_tpot_ms: ClassVar[None] = None


class EdgeWorkload(BaseWorkload):
    kind: Literal["edge"]
    """The kind of work."""
    devices: Annotated[int, Number(1, 1e9, usual=(1, 1e7))]
    """Devices, each with its own copy of the model."""
    max_watts: Annotated[float, Number(0.001, 1e6, usual=(1, 3000), units=WATTS)] | None = None
    """The most that one device may draw."""
    input_tokens: PromptTokens
    """Tokens in an average prompt."""
    output_tokens: AnswerTokens
    """Tokens in an average answer."""
    max_ttft_ms: Annotated[float, FIRST_TOKEN_LATENCY] | None = None
    """The limit on the time to the first token."""
    max_tpot_ms: Annotated[float, LATENCY] | None = None
    """The limit on the time for each later token."""
    frames_per_second: Annotated[float, Number(0.0001, 1e6, usual=(0.01, 2000), units={"fps": 1})] | None = None
    """The rate that a vision model must keep up."""
    duty_cycle: Annotated[Range, SHARE]
    """The share of the day in which a device is busy."""


Workload: TypeAlias = Annotated[
    TrainingWorkload | RlWorkload | ServingWorkload | BatchWorkload | EdgeWorkload, Field(discriminator="kind")
]
RunWorkload: TypeAlias = TrainingWorkload | RlWorkload
"""Work that comes in runs, each with a deadline."""
RequestWorkload: TypeAlias = ServingWorkload | BatchWorkload
"""Work that comes as a load of requests."""


def unit_of_work(workload: Workload) -> str:
    """What the workload counts: `token`, `sample` or `frame`."""
    if isinstance(workload.model, Model):
        return "token"
    return "frame" if workload.kind == "edge" else "sample"


def beyond_context(workload: Workload) -> str | None:
    """A warning that names both lengths, where the work is longer than its model's context or may be."""
    model = workload.model
    limit = model.max_context if isinstance(model, Model) else model.preset and model.preset.max_tokens
    if not (isinstance(limit, int) and (found := _too_long(workload, limit))):
        return None
    fix = "extend its context" if workload.kind == "pretraining" else "choose a model with a longer context"
    return (
        f"{formats.quoted(workload.name)} {found}, but the context of {model.name} is {formats.whole(limit)} tokens. "
        f"It is sized as if they fitted. Shorten them, or {fix}."
    )


def _too_long(workload: Workload, limit: int) -> str | None:
    whole, model = formats.whole, workload.model
    if not isinstance(model, Model):
        tokens = (model.preset.tokens if model.preset else None) or 0
        return f"has texts of {whole(tokens)} tokens" if tokens > limit else None
    if isinstance(workload, TrainingWorkload):
        length = workload.sequence_length
        return f"trains on sequences of {whole(length)} tokens" if length > limit else None
    prompts, answers = workload.input_tokens, workload.output_tokens
    for verb, prompt, answer in (("has", prompts.median, answers.median), ("may have", prompts.high, answers.high)):
        if round(prompt) > limit:
            return f"{verb} prompts of {whole(prompt)} tokens"
        if (both := round(prompt + answer)) > limit:
            return f"{verb} prompts of {whole(prompt)} tokens and answers of {whole(answer)}, {whole(both)} in all"
    return None


def reading_order(workload: Workload) -> tuple[bool, str]:
    """A sort key that puts training first and then goes by name, whatever the order in the profile."""
    return not isinstance(workload, RunWorkload), workload.name
