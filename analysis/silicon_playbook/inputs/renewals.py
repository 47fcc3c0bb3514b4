"""A quote that was signed outlives its date, as the basis of the later orders that were approved with it."""

from datetime import date

from silicon_playbook.inputs.approved import Approved, LapsedQuote
from silicon_playbook.inputs.prices.precedence import has_expired, offer_key
from silicon_playbook.inputs.prices.price import Price, PriceBook
from silicon_playbook.inputs.profile import Profile, Quote, TokenQuote
from silicon_playbook.inputs.terms import CONTRACTS


def with_signed_quotes(
    profile: Profile, book: PriceBook, approved: Approved, as_of: date
) -> tuple[Profile, PriceBook, Approved]:
    """The same three, with no expiry on such quotes, which `Approved.lapsed` then names.

    The approved plan was costed on them to its end, so the passing of a date alone must not seem to change it.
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
