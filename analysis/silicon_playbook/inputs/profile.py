"""A proposal as the analysis reads it: names resolved, defaults filled in, money in its own currency."""

from typing import Annotated, Literal, TypeAlias, get_args

from silicon_playbook.frozen import Frozen
from silicon_playbook.inputs.contracts import RampStep
from silicon_playbook.inputs.forms import (
    ANSWER_TOKENS,
    CONCURRENCY,
    DISCOUNT,
    DURATION_MONTHS,
    FIRST_TOKEN_LATENCY,
    KILOWATTS,
    LATENCY,
    MOST_MONEY,
    PROMPT_TOKENS,
    SEQUENCE_TOKENS,
    SHARE,
    TERM_MONTHS,
    TOKEN_RATE,
    YEARS,
    Chips,
    Day,
    Derived,
    Flag,
    ListOf,
    MappingOf,
    Named,
    Number,
    OneOf,
    ParsedBy,
    Text,
    TextOrEmpty,
)
from silicon_playbook.inputs.names import choose, months_in, parse_procurement
from silicon_playbook.inputs.prices.price import Per, parse_per
from silicon_playbook.inputs.ranges import Range
from silicon_playbook.inputs.terms import OfferClass, Procurement
from silicon_playbook.inputs.workloads import Workload, WrittenPrecision


def _procurement_without_term(text: str) -> Procurement:
    procurement = parse_procurement(text)
    if procurement == "reserved" and months_in(text) is not None:
        raise ValueError("only reserved-1y and reserved-3y name a term here; for any other, write reserved")
    return procurement


Framework: TypeAlias = Annotated[
    Literal["pytorch", "jax", "tensorflow"], OneOf({"pytorch": ("torch",), "tensorflow": ("tf",)})
]
PortingCheck: TypeAlias = Literal["operators", "throughput", "numerics", "scale", "failures", "monitoring"]
AcceleratorId: TypeAlias = Annotated[str, Named("accelerator")]
PlatformId: TypeAlias = Annotated[str, Named("platform")]
ProviderId: TypeAlias = Annotated[str, Named("provider")]
WrittenProcurement: TypeAlias = Annotated[Procurement, ParsedBy(parse_procurement)]
WrittenPer: TypeAlias = Annotated[Per, ParsedBy(parse_per)]
_ProcurementFilter: TypeAlias = Annotated[Procurement, ParsedBy(_procurement_without_term)]
_OfferClassName: TypeAlias = Annotated[
    str, ParsedBy(lambda text: choose("offer class", text, get_args(OfferClass)), "offer class name")
]
_CheckName: TypeAlias = Annotated[PortingCheck, OneOf()]
_CheckOutcome: TypeAlias = Annotated[Literal["pass", "fail", "unknown"], OneOf()]

MAX_HORIZON_YEARS = 30
_SITE = OneOf({"own": ("on-premises", "on-prem"), "colocation": ("colo",)})

_WEIGHT = Number(0, 1000, style="ratio")
_TOKEN_PRICE = Number(0, 1e9, usual=(0.005, 500), style="money")


class PlanEntry(Frozen):
    accelerator: AcceleratorId | None = None
    """The hardware that is proposed. Leave out for a per-token service."""
    provider: ProviderId | None = None
    """The seller, or the per-token service."""
    procurement: WrittenProcurement | None = None
    """How it is to be paid for."""
    term_months: Annotated[int, TERM_MONTHS] | None = None
    """The length of the contract."""
    chips: Chips | None = None
    """How many to buy or sign for, beyond any in hand. Of chips rented by the hour, the most at once."""
    model: Text | None = None
    """For a per-token service with several acceptable models, the one that is proposed."""
    workloads: Annotated[tuple[Text, ...], ListOf(may_be_empty=True)] = ()
    """The names of the workloads that it takes. If left out, all that it can run and no other entry names."""


class Proposal(Frozen):
    id: Annotated[Text, Derived()]
    """Names the proposal's history and its folder. Made from the title if left out."""
    title: Text
    """What the proposal is called."""
    start: Day | None = None
    """When the work should begin. If left out, the date of the newest price."""
    publish: Flag = True
    """False keeps the proposal off the published site."""
    plan: Annotated[tuple[PlanEntry, ...], ListOf(may_be_empty=True)] = ()
    """What is proposed, to be approved or rejected. Without it, the report only recommends."""


class Finance(Frozen):
    horizon_years: Annotated[float, Number(1 / 12, MAX_HORIZON_YEARS, usual=(0.25, 10), units=YEARS)]
    """The period that is costed."""
    currency: Annotated[str, Named("currency")]
    """The currency of the profile's amounts and of the report."""
    usd_per_unit: Annotated[float, Number(1e-7, 1000, usual=(1e-5, 4)), Derived()]
    """US dollars to one unit of that currency. Required for any currency but USD."""
    budget: Annotated[float, Number(0.01, MOST_MONEY, usual=(1000, 1e11), style="money")] | None = None
    """The most that may be paid out over the horizon, before resale and tax relief."""
    discount_rate: Annotated[Range, Number(0, 1, usual=(0, 0.4), style="rate")]
    """The yearly rate at which later cash is discounted."""
    tax_rate: Annotated[float, Number(0, 0.99, usual=(0, 0.6), style="rate")]
    """The rate at which costs and depreciation reduce tax."""
    depreciation_years: Annotated[float, Number(1 / 12, 50, usual=(1, 15), units=YEARS)]
    """The years over which hardware is written off, in a straight line."""
    price_change_per_year: Annotated[Range, Number(-0.95, 5, usual=(-0.6, 0.6), style="rate")]
    """The path of rental and per-token prices."""
    value_of_a_day: Annotated[Range, Number(0, MOST_MONEY, usual=(50, 1e7), style="money")]
    """What it is worth to end a training run one day sooner."""
    confidence: Annotated[float, Number(0.5, 0.999, style="rate")]
    """The chance with which a fleet is sized to meet its limits."""

    def rate_from(self, other: "Finance") -> float:
        """What turns an amount of the other's currency into this one's."""
        return 1.0 if other.currency == self.currency else other.usd_per_unit / self.usd_per_unit


class Team(Frozen):
    engineers: Annotated[float, Number(0.1, 100_000, usual=(0.25, 200))]
    """Engineers who can work on a port."""
    monthly_cost: Annotated[Range, Number(0, MOST_MONEY, usual=(500, 100_000), style="money", units={"/month": 1})]
    """The full cost of one engineer for a month."""
    frameworks: Annotated[tuple[Framework, ...], ListOf()]
    """The frameworks that the work is written in."""
    platforms: Annotated[tuple[PlatformId, ...], ListOf()]
    """The platforms that the team already runs."""
    incumbent: AcceleratorId | None = None
    """The accelerator that does this work today."""
    porting_months: Annotated[dict[PlatformId, Annotated[Range, DURATION_MONTHS]], MappingOf()] = {}
    """Months to port to each platform, where you know better than the catalogue."""
    hiring_months: Annotated[float, DURATION_MONTHS]
    """Months to hire before a port can begin."""


class Facility(Frozen):
    site: Annotated[Literal["own", "colocation", "either"], _SITE]
    """Where bought hardware may stand."""
    power_price_per_kwh: Annotated[Range, Number(0, 1e9, usual=(0.01, 1), style="money", units={"/kwh": 1})]
    """The price of electricity."""
    pue: Annotated[Range, Number(1, 10, usual=(1, 2.5))]
    """The site's total power over its IT power."""
    power_limit_kw: Annotated[float, Number(0, 1e8, usual=(3, 1e6), units=KILOWATTS)] | None = None
    """The IT load that your own room can take, before PUE."""
    rack_limit_kw: Annotated[float, Number(0.01, 1e6, usual=(2, 1000), units=KILOWATTS)] | None = None
    """The most that one rack of your own room can draw."""
    liquid_cooling: Flag
    """Whether your own room has liquid cooling."""
    liquid_retrofit: Flag
    """Whether liquid cooling may be fitted, at a cost."""


class Consider(Frozen):
    accelerators: Annotated[tuple[AcceleratorId, ...], ListOf()] | None = None
    """Only these accelerators. Naming a consumer card lets it in."""
    providers: Annotated[tuple[ProviderId, ...], ListOf()] | None = None
    """Only these providers. Quotes and hardware in hand always count."""
    regions: Annotated[tuple[Text, ...], ListOf()] | None = None
    """Only rentals listed in these regions, or in none in particular."""
    procurement: Annotated[tuple[_ProcurementFilter, ...], ListOf()] | None = None
    """Only these ways of getting capacity."""
    quotes_only: Flag = False
    """Ignore every price but the profile's quotes."""
    data_must_stay_on_premises: Flag = False
    """Only hardware in your own room."""
    max_chips: Annotated[dict[_OfferClassName, Chips], MappingOf()] = {}
    """The largest fleet that you can count on from an offer class, where you know it."""


class Owned(Frozen):
    accelerator: AcceleratorId
    """An accelerator that you already own."""
    chips: Chips
    """How many are free for this work."""
    bought: Day | None = None
    """When they were delivered. It sets the day on which they wear out, and their used value if none is reported."""
    resale_value: Annotated[Range, Number(0, MOST_MONEY, usual=(50, 5e6), style="money")] | None = None
    """What one chip would sell for at the start, with its share of the server. Without it, none is sold."""
    support_per_year: Annotated[Range, Number(0, 1, usual=(0, 0.35), style="rate")] | None = None
    """The yearly support contract, as a share of their used value."""
    site: Annotated[Literal["own", "colocation"], _SITE] | None = None
    """Where they stand. If left out, in your own room, unless `facility.site` is `colocation`."""


class Commitment(Frozen):
    accelerator: AcceleratorId
    """What you have already signed for."""
    provider: ProviderId
    """Whom it is signed with."""
    chips: Chips
    """How many chips it holds for this work."""
    price: Annotated[Range, Number(0, MOST_MONEY, style="money")]
    """The price of one `per` that is still to be paid, in the profile's currency."""
    per: WrittenPer
    """What the price pays for. An instance is one node of the accelerator."""
    starts: Day | None = None
    """Its first day, if that is after the proposal's start."""
    ends: Day
    """Its last day. Every plan pays for it until then."""
    confidential: Flag = False
    """True keeps the proposal off the published site."""


class BaseQuote(Frozen):
    provider: ProviderId
    """Who offers it."""
    currency: Annotated[str, Named("currency"), Derived()]
    """The currency of the quote. If left out, that of its price's sign, or else the profile's."""
    usd_per_unit: Annotated[float, Number(1e-7, 1000), Derived()]
    """US dollars to one unit of it. Required for any currency but USD and the profile's."""
    as_of: Day | None = None
    """When the quote was given."""
    valid_until: Day | None = None
    """The last day on which it holds. An expired quote is dropped, with a warning."""
    confidential: Flag = False
    """True keeps the proposal off the published site, even once the quote has expired."""
    source: TextOrEmpty = ""
    """Where the quote can be found, such as its reference number."""


class Quote(BaseQuote):
    accelerator: AcceleratorId
    """What is offered."""
    procurement: WrittenProcurement
    """How it is offered."""
    price: Annotated[Range, Number(1e-6, MOST_MONEY, style="money")]
    """The price of one `per`."""
    per: WrittenPer
    """What the price pays for: a chip or a node for a purchase, and a length of time for the rest."""
    chips: Chips | None = None
    """Chips in the unit priced. Required for the price of a node or an instance."""
    region: TextOrEmpty = ""
    """Narrows the listed prices that the quote replaces."""
    instance: TextOrEmpty = ""
    """The instance type or server offered. It too narrows what is replaced."""
    includes_host: Annotated[Flag, Derived()]
    """False for a bare chip or baseboard, which needs a server. A GPU bought per chip is taken as bare."""
    support_per_year: Annotated[Range, Number(0, 1, usual=(0, 0.35), style="rate")] | None = None
    """The yearly support contract, as a share of the price."""
    lead_time_months: Annotated[Range, DURATION_MONTHS] | None = None
    """The wait for delivery."""
    max_chips: Chips | None = None
    """The largest fleet on offer."""
    term_months: Annotated[int, TERM_MONTHS] | None = None
    """The length of the contract. Required for `reserved`."""
    discount: Annotated[float, DISCOUNT] | None = None
    """The share off the price."""
    prepayment: Annotated[float, SHARE] | None = None
    """The share of the contract's value that is paid in its first month, and taken evenly off its bills."""
    credits: Annotated[float, Number(0, MOST_MONEY, style="money")] | None = None
    """An amount in the quote's currency that is set against the first bills, and never paid out."""
    min_chips: Chips | None = None
    """The smallest fleet that the seller will contract for or sell."""
    ramp: tuple[RampStep, ...] = ()
    """Fixes the chips held from each date. The term runs from the first, and all end with it."""
    available_from: Day | None = None
    """The first day on which the chips can be had."""
    note: TextOrEmpty = ""
    """Anything else about the offer."""


class TokenQuote(BaseQuote):
    procurement: Annotated[Literal["per-token"], ParsedBy(parse_procurement)]
    """Marks a quote for a per-token service."""
    model: Text
    """The model that the service hosts."""
    input_price: Annotated[float, _TOKEN_PRICE]
    """The price of a million input tokens."""
    output_price: Annotated[float, _TOKEN_PRICE]
    """The price of a million output tokens."""
    cached_input_price: Annotated[float, _TOKEN_PRICE] | None = None
    """The price of a million input tokens that are found in the provider's cache."""


class Pilot(Frozen):
    accelerator: AcceleratorId | None = None
    """What the pilot ran on. Required unless it tried a per-token service."""
    workload: Text
    """The name of the workload that it ran."""
    date: Day | None = None
    """The day that it ran. The latest result counts; without dates, that is the one listed last."""
    chips: Chips | None = None
    """Chips in the training fleet or in the serving replica. Leave out for a per-token service."""
    provider: ProviderId | None = None
    """The per-token service that was measured."""
    model: Text | None = None
    """The model that was measured at that service. If left out, the pilot counts for any that the workload accepts."""
    precision: WrittenPrecision | None = None
    """The precision that it ran at."""
    input_tokens: Annotated[float, PROMPT_TOKENS] | None = None
    """Tokens in its average prompt. If left out, the workload's."""
    output_tokens: Annotated[float, ANSWER_TOKENS] | None = None
    """Tokens in its average answer. If left out, the workload's."""
    sequence_length: Annotated[int, SEQUENCE_TOKENS] | None = None
    """Tokens in its training sequences. If left out, the workload's."""
    concurrency: Annotated[float, Number(0.001, CONCURRENCY.maximum)] | None = None
    """Requests served at once, on average."""
    disaggregated: Flag = False
    """Whether the serving replica had separate pools for prefill and decoding. `chips` counts both."""
    tokens_per_second: Annotated[float, TOKEN_RATE] | None = None
    """Tokens trained, or output tokens served, by all those chips."""
    whole_run: Flag = True
    """False if a training rate is of steady steps, as a log's is. A real run's slowdown then still applies."""
    ttft_ms: Annotated[float, FIRST_TOKEN_LATENCY] | None = None
    """The measured time to the first token."""
    tpot_ms: Annotated[float, LATENCY] | None = None
    """The measured time for each later token."""
    fallback_share: Annotated[float, SHARE] | None = None
    """The share of the work's usual time that is in operators which fell back."""
    checks: Annotated[dict[_CheckName, _CheckOutcome], MappingOf()] = {}
    """The outcome of each of the six porting checks."""


class Claim(Frozen):
    accelerator: AcceleratorId
    """What the claim is about."""
    workload: Text
    """The name of the workload that it is made for."""
    chips: Chips
    """Chips in the training fleet or in the serving replica."""
    tokens_per_second: Annotated[float, TOKEN_RATE] | None = None
    """Tokens trained, or output tokens served, by all those chips."""
    tpot_ms: Annotated[float, LATENCY] | None = None
    """The claimed time for each token of one user."""
    concurrency: Annotated[int, CONCURRENCY] = 1
    """Requests served at once."""
    precision: WrittenPrecision | None = None
    """The precision claimed. If left out, the workload's fastest."""
    source: TextOrEmpty = ""
    """Who makes the claim."""


class Weights(Frozen):
    workload_fit: Annotated[float, _WEIGHT]
    """The weight of workload fit in the scorecard."""
    performance: Annotated[float, _WEIGHT]
    """The weight of performance."""
    cost: Annotated[float, _WEIGHT]
    """The weight of cost."""
    ecosystem: Annotated[float, _WEIGHT]
    """The weight of ecosystem maturity."""
    team: Annotated[float, _WEIGHT]
    """The weight of team capability."""


class Profile(Frozen):
    proposal: Proposal
    """What is proposed, and when."""
    finance: Annotated[Finance, Derived()]
    """How money is counted."""
    team: Annotated[Team, Derived()]
    """Who would do the work, and what they know."""
    facility: Annotated[Facility, Derived()]
    """Where bought hardware would stand."""
    consider: Consider = Consider()
    """Narrows the hardware, sellers and terms that are compared."""
    workloads: tuple[Workload, ...]
    """The work that must get done."""
    quotes: tuple[Quote | TokenQuote, ...] = ()
    """Prices offered to you. They win over every other source."""
    owned: tuple[Owned, ...] = ()
    """Hardware already in hand."""
    commitments: tuple[Commitment, ...] = ()
    """Reservations that are already signed."""
    pilots: tuple[Pilot, ...] = ()
    """Your own measurements, which calibrate the model."""
    claims: tuple[Claim, ...] = ()
    """Vendors' figures, to be checked against physics and published runs."""
    weights: Annotated[Weights, Derived()]
    """The weights of the scorecard's five dimensions. Only their proportions matter."""
    assumptions: dict[str, Range] = {}
    """Your own value for a catalogue assumption, or for a `price:`, `speed:` or `porting:` input."""

    @property
    def deals(self) -> tuple[Quote | TokenQuote | Commitment, ...]:
        """All that is offered or signed. Each names a seller, and may be confidential."""
        return (*self.quotes, *self.commitments)
