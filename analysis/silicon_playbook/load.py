"""From the path of a profile, or of a record's `inputs.json`, to everything that an analysis needs.

A confidential price enters a proposal's inputs only if the proposal has a use for it. The analysis, the record and
the chapters see nothing but those inputs, so they cannot show a price that was left out.
"""

import json
import re
from collections.abc import Callable, Hashable, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

from pydantic import ValidationError

from silicon_playbook.errors import InputError, Problem
from silicon_playbook.inputs.catalogue import load_catalogue
from silicon_playbook.inputs.files import read_text
from silicon_playbook.inputs.model import load_models
from silicon_playbook.inputs.prices.book import PriceSources, price_sources
from silicon_playbook.inputs.prices.precedence import expiry_warning, has_expired, offer_key, offers_as_of
from silicon_playbook.inputs.prices.price import PriceBook, Row
from silicon_playbook.inputs.resolve import QUOTE_ORIGIN, resolve, with_quotes
from silicon_playbook.inputs.resolved import INPUTS_FORMAT, Inputs
from silicon_playbook.inputs.streams import Progress

MAX_RECORD_BYTES = 500_000_000

_RECORD_START = re.compile(rb'(\xef\xbb\xbf)?\s*\{\s*"(format|as_of)"')


class Loaded(NamedTuple):
    inputs: Inputs
    asides: Sequence[str] = ()
    """Warnings for whoever runs the command. They may tell of confidential prices, so no result holds them."""
    warnings: Sequence[Problem] = ()
    """Every warning, the asides too, with the file and line that `Inputs` does not keep."""


def load_inputs(
    path: Path,
    workspace: Path | None = None,
    settings: Sequence[str] = (),
    price_files: Sequence[Path] = (),
    progress: Progress | None = None,
) -> Inputs:
    """A record's inputs are read back unchanged. Raises `InputError` with every problem."""
    return load_checked(path, workspace, settings, price_files, progress).inputs


def load_checked(
    path: Path,
    workspace: Path | None = None,
    settings: Sequence[str] = (),
    price_files: Sequence[Path] = (),
    progress: Progress | None = None,
) -> Loaded:
    if _is_record(path):
        if settings or price_files:
            message = "is a record, which is read as it stands; give its profile to use --set or --prices"
            raise InputError(Problem(message, str(path)))
        return Loaded(read_inputs(path))
    # A chapter that reads a record has no need of the YAML parser.
    from silicon_playbook.inputs.reading.reader import read_profile

    catalogue, models = load_catalogue(workspace), load_models(workspace)
    read = read_profile(path, catalogue, models, settings)
    sources = price_sources(catalogue.accelerators, models, workspace, price_files, progress)
    placeless = [str(replace(warning, file=None)) for warning in read.warnings]
    try:
        inputs, asides, _ = admit(sources, partial(resolve, read.profile, read.defaults, catalogue, warnings=placeless))
    except InputError as error:
        raise InputError(map(read.placed, error.problems)) from None
    asides = [*sources.folder_warnings, *asides]
    of_prices = (Problem(warning, str(path)) for warning in (*asides, *inputs.prices.warnings))
    return Loaded(inputs, asides, [*read.warnings, *of_prices])


def admit(sources: PriceSources, resolved_with: Callable[[PriceBook], Inputs]) -> Loaded:
    """A proposal's inputs, with the public prices and those confidential ones that it would weigh."""
    public = resolved_with(sources.public)
    if not sources.confidential_offers:
        return Loaded(public)
    from silicon_playbook.decision.relevance import weighed

    whole = with_quotes(sources.whole, public.profile, public.catalogue.accelerators)

    def wanted(book: PriceBook) -> list[Row]:
        return weighed([row for row in book.rows if row.confidential and row.origin != QUOTE_ORIGIN], public)

    in_force = offers_as_of(whole, public.as_of, public.profile.proposal.start)
    offers: set[Hashable] = set(map(offer_key, wanted(in_force)))
    inputs = resolved_with(sources.admitting(offers)) if offers else public
    expired = (expiry_warning(row, public.as_of) for row in wanted(whole) if has_expired(row, public.as_of))
    asides = [text for text in (*sources.unshown_warnings(offers), *expired) if text not in inputs.prices.warnings]
    # Their own dates may have let the admitted prices expire, and nothing of them may then be left.
    return Loaded(inputs if inputs.confidential else public, asides)


def read_inputs(path: Path) -> Inputs:
    text = read_text(path, MAX_RECORD_BYTES)
    try:
        inputs = Inputs.model_validate_json(text)
    except ValidationError as error:
        with suppress(ValueError, AttributeError, RecursionError):
            _check_format(json.loads(text).get("format", INPUTS_FORMAT), path)
        fault = error.errors()[0]
        place = ".".join(map(str, fault["loc"]))
        raise InputError(Problem(f"is not a record's inputs: {fault['msg']}", str(path), key=place)) from None
    _check_format(inputs.format, path)
    return inputs


def _check_format(found: object, path: Path) -> None:
    if found != INPUTS_FORMAT:
        message = f"is in format {found!r}, and this release reads format {INPUTS_FORMAT}; upgrade it"
        raise InputError(Problem(message, str(path)))


def _is_record(path: Path) -> bool:
    """No profile has these keys. A file that cannot be opened is left to the profile's reader to report."""
    with suppress(OSError, ValueError):
        if path.is_file():
            with path.open("rb") as file:
                return bool(_RECORD_START.match(file.read(100)))
    return False
