"""From a profile, or a record's `inputs.json`, to everything that an analysis needs.

A confidential price enters a proposal's inputs only if the proposal has a use for it. The analysis, the record and
the chapters see nothing but those inputs, so they cannot show a price that was left out.
"""

import json
import re
from collections.abc import Callable, Hashable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cached_property, partial
from pathlib import Path
from typing import Any, NamedTuple

from pydantic import ValidationError

from silicon_playbook.errors import InputError, Problem
from silicon_playbook.inputs.catalogue import Catalogue, load_catalogue
from silicon_playbook.inputs.files import Progress, read_text
from silicon_playbook.inputs.model import Model
from silicon_playbook.inputs.models.lookup import load_models
from silicon_playbook.inputs.prices.book import PriceSources, price_sources
from silicon_playbook.inputs.prices.precedence import expiry_warning, has_expired, offer_key, offers_as_of
from silicon_playbook.inputs.prices.price import PriceBook, Row
from silicon_playbook.inputs.resolve import QUOTE_ORIGIN, resolve, with_quotes
from silicon_playbook.inputs.resolved import INPUTS_FORMAT, Inputs

MAX_RECORD_BYTES = 500_000_000

_RECORD_START = re.compile(rb'(\xef\xbb\xbf)?\s*\{\s*"(format|as_of)"')


class Loaded(NamedTuple):
    """A proposal's inputs, with what was said while they were read."""

    inputs: Inputs
    asides: Sequence[str] = ()
    """Warnings for whoever runs the command. They may tell of confidential prices, so no result holds them."""
    warnings: Sequence[Problem] = ()
    """Every warning, the asides too, with the file and line that `Inputs` does not keep."""


class Loader:
    """Reads the catalogue and the prices once, for any number of profiles or settings."""

    def __init__(
        self, workspace: Path | None = None, price_files: Sequence[Path] = (), progress: Progress | None = None
    ) -> None:
        self._workspace, self._price_files, self._progress = workspace, price_files, progress

    @cached_property
    def _catalogue(self) -> Catalogue:
        return load_catalogue(self._workspace)

    @cached_property
    def _models(self) -> Mapping[str, Model]:
        return load_models(self._workspace)

    @cached_property
    def _sources(self) -> PriceSources:
        accelerators = self._catalogue.accelerators
        return price_sources(accelerators, self._models, self._workspace, self._price_files, self._progress)

    def load(self, profile: Path | Mapping[str, Any], settings: Sequence[str] = ()) -> Loaded:
        """The inputs of a profile, or a record's unchanged. Raises `InputError` with every problem."""
        if isinstance(profile, Path) and _is_record(profile):
            if settings or self._price_files:
                message = "is a record, which is read as it stands; give its profile to use --set or --prices"
                raise InputError(Problem(f"{message} (in Python, settings or price_files)", str(profile)))
            return Loaded(read_inputs(profile))
        # A chapter that reads a record has no need of the YAML parser.
        from silicon_playbook.inputs.reading.reader import read_profile

        read = read_profile(profile, self._catalogue, self._models, settings, self._workspace, self._progress)
        sources = self._sources
        placeless = [str(replace(warning, file=None)) for warning in read.warnings]
        resolving = partial(resolve, read.profile, read.defaults, self._catalogue, warnings=placeless)
        try:
            inputs, asides, _ = admit(sources, resolving)
        except InputError as error:
            raise InputError(map(read.placed, error.problems)) from None
        asides = [*sources.folder_warnings, *asides]
        of_prices = (Problem(warning, read.file) for warning in (*asides, *inputs.prices.warnings))
        return Loaded(inputs, asides, [*read.warnings, *of_prices])


def load_inputs(
    profile: Path | Mapping[str, Any],
    workspace: Path | None = None,
    settings: Sequence[str] = (),
    price_files: Sequence[Path] = (),
    progress: Progress | None = None,
) -> Inputs:
    """The inputs of a profile or a record. Raises `InputError` with every problem."""
    return load_checked(profile, workspace, settings, price_files, progress).inputs


def load_checked(
    profile: Path | Mapping[str, Any],
    workspace: Path | None = None,
    settings: Sequence[str] = (),
    price_files: Sequence[Path] = (),
    progress: Progress | None = None,
) -> Loaded:
    """The same as `load_inputs`, with the warnings and their places."""
    return Loader(workspace, price_files, progress).load(profile, settings)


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
    """The inputs that a record's `inputs.json` holds. Raises `InputError`."""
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
