"""Joins a profile to a catalogue and prices. It reads no file, so a stored profile can be run again."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from datetime import date

from silicon_playbook.errors import InputError, Problem
from silicon_playbook.inputs.accelerator import Accelerator, unknown_accelerator
from silicon_playbook.inputs.approved import Approved, LapsedQuote
from silicon_playbook.inputs.catalogue import Catalogue
from silicon_playbook.inputs.horizon import Horizon, commitment_warnings, owned_faults, workload_faults
from silicon_playbook.inputs.models.spellings import service_model_key
from silicon_playbook.inputs.names import find, unknown
from silicon_playbook.inputs.prices.plausibility import unlikely_price_warnings
from silicon_playbook.inputs.prices.precedence import has_expired, newest_date, offer_key, offers_as_of, overlay
from silicon_playbook.inputs.prices.price import Price, PriceBook, TokenPrice, per_chip
from silicon_playbook.inputs.profile import BaseQuote, Consider, Profile, Quote, TokenQuote
from silicon_playbook.inputs.resolved import Default, Inputs
from silicon_playbook.inputs.terms import CONTRACTS

QUOTE_ORIGIN = "profile"


def resolve(
    profile: Profile,
    defaults: Sequence[Default],
    catalogue: Catalogue,
    price_book: PriceBook,
    warnings: Sequence[str] = (),
    approved: Approved | None = None,
) -> Inputs:
    """The frozen inputs of one analysis. Raises `InputError`.

    `warnings` are the profile's own. Those about quotes and prices go into `Inputs.prices.warnings`.
    """
    _check_accelerators(profile, catalogue.accelerators)
    book = with_quotes(price_book, profile, catalogue.accelerators)
    dates = [day for day in (profile.proposal.start, newest_date(price_book), newest_date(book)) if day]
    if not dates:
        raise InputError(Problem("is needed, since no price has a date", key="proposal.start"))
    if approved:
        profile, book, approved = with_signed_quotes(profile, book, approved, max(dates))
    book = offers_as_of(book, max(dates), profile.proposal.start)
    if profile.proposal.start is None:
        horizon = Horizon(max(dates), profile.finance.horizon_years, start_is_given=False)
        _check_dates(profile, horizon)
        book = _warned(book, _ended_commitments(profile, horizon))
    return Inputs(
        as_of=max(dates),
        profile=profile,
        catalogue=catalogue,
        prices=_warned(
            book,
            (
                *_idle_filters(profile.consider, book),
                *_unpriced_stand_ins(profile, book),
                *_unknown_sellers(profile, book),
            ),
        ),
        defaults=tuple(defaults),
        warnings=tuple(warnings),
        approved=approved,
    )


def with_quotes(book: PriceBook, profile: Profile, accelerators: Mapping[str, Accelerator]) -> PriceBook:
    """The book with the profile's quotes laid over it, in place of any that it held."""
    prices = [price_of(quote, accelerators) for quote in profile.quotes if isinstance(quote, Quote)]
    token_prices = [token_price_of(quote) for quote in profile.quotes if isinstance(quote, TokenQuote)]
    return _warned(
        overlay(_without_quotes(book), prices, token_prices),
        unlikely_price_warnings(prices, accelerators, token_prices),
    )


def _check_accelerators(profile: Profile, accelerators: Mapping[str, Accelerator]) -> None:
    """A stored profile may name one that has since left the workspace's catalogue."""
    items: tuple[object, ...] = (
        *profile.quotes,
        *profile.owned,
        *profile.commitments,
        *profile.pilots,
        *profile.claims,
    )
    items += profile.proposal.plan
    named = {profile.team.incumbent, *(getattr(item, "accelerator", None) for item in items)}
    named |= set(profile.consider.accelerators or ())
    if gone := sorted(name for name in named if name and name not in accelerators):
        raise InputError(Problem(unknown_accelerator(name, accelerators)) for name in gone)


def _check_dates(profile: Profile, horizon: Horizon) -> None:
    """What the reader could not check without a start."""
    faults = {f"workloads.{w.name}": workload_faults(dict(w), horizon, horizon.years) for w in profile.workloads}
    faults |= {f"owned.{index}": list(owned_faults(dict(held), horizon)) for index, held in enumerate(profile.owned)}
    if problems := [Problem(message, key=f"{item}.{key}") for item in faults for key, message in faults[item]]:
        raise InputError(problems)


def _ended_commitments(profile: Profile, horizon: Horizon) -> Iterator[str]:
    for index, commitment in enumerate(profile.commitments):
        for key, message in commitment_warnings(dict(commitment), horizon):
            yield f"commitments.{index}.{key}: {message}"


def price_of(quote: Quote, accelerators: Mapping[str, Accelerator]) -> Price:
    """The quote as a price for one chip, in US dollars."""
    each = per_chip(quote.price, quote.per, quote.chips, quote.procurement, accelerators[quote.accelerator])
    shared = {name: value for name, value in quote if name in Price.model_fields and value is not None}
    # A term of zero is no term, so that it neither keeps two like offers apart nor counts as a change.
    shared |= {"discount": quote.discount or None, "prepayment": quote.prepayment or None}
    return Price(
        **shared,
        usd=each.scaled(quote.usd_per_unit),
        credits_usd=quote.credits * quote.usd_per_unit if quote.credits else None,
        offer_class="quote",
        origin=QUOTE_ORIGIN,
    )


def token_price_of(quote: TokenQuote) -> TokenPrice:
    """The quote as a price in US dollars for a million tokens."""
    cached, rate = quote.cached_input_price, quote.usd_per_unit
    return TokenPrice(
        **quote.model_dump(include=BaseQuote.model_fields.keys() & TokenPrice.model_fields.keys()),
        model=quote.model,
        input_usd_per_mtok=quote.input_price * rate,
        output_usd_per_mtok=quote.output_price * rate,
        cached_input_usd_per_mtok=None if cached is None else cached * rate,
        origin=QUOTE_ORIGIN,
    )


def _without_quotes(book: PriceBook) -> PriceBook:
    """A record's prices still hold the quotes of the profile that it was made from."""
    return book.model_copy(
        update={
            "prices": tuple(price for price in book.prices if price.origin != QUOTE_ORIGIN),
            "token_prices": tuple(price for price in book.token_prices if price.origin != QUOTE_ORIGIN),
            "warnings": tuple(text for text in book.warnings if not text.startswith(f"{QUOTE_ORIGIN}: ")),
        }
    )


def _warned(book: PriceBook, warnings: Iterable[str]) -> PriceBook:
    added = (f"{QUOTE_ORIGIN}: {warning}" for warning in warnings)
    return book.model_copy(update={"warnings": (*book.warnings, *added)})


def _idle_filters(consider: Consider, book: PriceBook) -> Iterator[str]:
    """Not errors, since the prices may come later."""
    providers = {row.provider for row in book.rows}
    regions = {price.region for price in book.prices if price.region}
    for what, wanted, listed in (
        ("provider", consider.providers, providers),
        ("region", consider.regions, regions),
    ):
        for name in wanted or ():
            if not find(name, listed):
                yield f"consider.{what}s: no price is listed for the {unknown(what, name, sorted(listed))}"


def _unpriced_stand_ins(profile: Profile, book: PriceBook) -> Iterator[str]:
    listed = {service_model_key(price.model): price.model for price in book.token_prices}
    for workload in profile.workloads:
        for name in getattr(workload, "acceptable_models", ()):
            if service_model_key(name) not in listed:
                missing = unknown("model", name, sorted(listed.values()))
                yield f"workloads.{workload.name}.acceptable_models: add a per-token quote for the {missing}"


def _unknown_sellers(profile: Profile, book: PriceBook) -> Iterator[str]:
    """A misspelt provider would otherwise make a pilot count for nothing, or a proposal seem to have no price."""
    sellers = sorted({row.provider for row in book.rows} | {deal.provider for deal in profile.deals} | {"owned"})
    named = {f"pilots.{at}": pilot.provider for at, pilot in enumerate(profile.pilots)}
    named |= {f"proposal.plan.{at}": entry.provider for at, entry in enumerate(profile.proposal.plan)}
    for key, name in named.items():
        if name and name not in sellers:
            yield f"{key}.provider: no price is listed for the {unknown('provider', name, sellers)}"


def with_signed_quotes(
    profile: Profile, book: PriceBook, approved: Approved, as_of: date
) -> tuple[Profile, PriceBook, Approved]:
    """The profile, book and approval, with no expiry on a signed quote that later orders rest on.

    The approved plan was costed on such a quote to its end, so the passing of a date alone must not seem to change it.
    `Approved.lapsed` names those that have expired.
    """
    kept = [price for price in book.prices if has_expired(price, as_of) and _is_still_the_basis(price, book, approved)]
    lapsed = [LapsedQuote(price.accelerator, price.provider, price.valid_until) for price in kept if price.valid_until]

    def extended(quote: Quote | TokenQuote) -> Quote | TokenQuote:
        is_kept = isinstance(quote, Quote) and any(
            (price.accelerator, price.provider, price.procurement, price.term_months, price.valid_until)
            == (quote.accelerator, quote.provider, quote.procurement, quote.term_months, quote.valid_until)
            for price in kept
        )
        return quote.model_copy(update={"valid_until": None}) if is_kept else quote

    prices = tuple(price.model_copy(update={"valid_until": None}) if price in kept else price for price in book.prices)
    standby = tuple(price for price in book.standby if offer_key(price) not in map(offer_key, kept))
    return (
        profile.model_copy(update={"quotes": tuple(map(extended, profile.quotes))}),
        book.model_copy(update={"prices": prices, "standby": standby}),
        approved.model_copy(update={"lapsed": tuple(dict.fromkeys((*approved.lapsed, *lapsed)))}),
    )


def _is_still_the_basis(price: Price, book: PriceBook, approved: Approved) -> bool:
    """Not once the seller has given another price for the same terms."""
    is_ordered = any(
        (order.accelerator, order.provider) == (price.accelerator, price.provider)
        and price.procurement in (("purchase",) if order.kind == "purchase" else CONTRACTS)
        and price.term_months in (None, order.term_months)
        for order in approved.planned
        if order.follows_another
    )
    others = (other for other in book.standby if offer_key(other) == offer_key(price))
    is_replaced = any(other.offer_class == "quote" or (other.as_of or date.min) > approved.on for other in others)
    return price.offer_class == "quote" and is_ordered and not is_replaced
