"""Has Pydantic validate one mapping of a profile, and turns its errors into problems with their places.

The rules between keys must run even where some key is wrong, so that every problem is listed at once. A `Section`
therefore keeps the values that were read well, and the `Profile` is made only at the end.
"""

from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import cache
from pathlib import Path
from typing import Any

from pydantic import ConfigDict, TypeAdapter, ValidationError, with_config
from pydantic_core import ErrorDetails
from typing_extensions import TypedDict

from silicon_playbook.errors import Fault, Problem
from silicon_playbook.frozen import Frozen, field_docstring
from silicon_playbook.inputs.accelerator import find_accelerator
from silicon_playbook.inputs.catalogue import Catalogue
from silicon_playbook.inputs.files import Progress
from silicon_playbook.inputs.forms import NameList
from silicon_playbook.inputs.names import choose, nearest, unknown
from silicon_playbook.inputs.prices.providers import provider_id
from silicon_playbook.inputs.quantities import currency_code
from silicon_playbook.inputs.reading.keys import keys_of, needs_value, rules_for
from silicon_playbook.inputs.reading.nodes import Node
from silicon_playbook.inputs.resolved import Default

_PLATFORM_SPELLINGS = {
    "cuda": ("nvidia",),
    "rocm": ("amd", "hip"),
    "xla": ("tpu", "openxla"),
    "gaudi": ("habana", "synapse"),
    "neuron": ("trainium", "inferentia"),
    "apple": ("mlx", "metal"),
}


@dataclass
class ProfileContext:
    """What is known, and what has been found, while one profile is read. It is Pydantic's validation context."""

    catalogue: Catalogue
    folder: Path = Path()
    """Where the profile's paths start."""
    progress: Progress | None = None
    currency: str = "USD"
    usd_per_unit: float = 1.0
    currency_of_file: dict[str, str] = field(default_factory=dict)
    """For extended files whose amounts are in another currency than the profile's."""
    problems: list[Problem] = field(default_factory=list)
    warnings: list[Problem] = field(default_factory=list)
    defaults: list[Default] = field(default_factory=list)

    def refuse(self, node: Node, message: str) -> None:
        self.problems.append(node.problem(message))

    def warn(self, node: Node, message: str) -> None:
        self.warnings.append(node.problem(message))

    @contextmanager
    def at(self, node: Node) -> Iterator[None]:
        """Notes a `ValueError` as a problem of that node, and carries on."""
        try:
            yield
        except ValueError as error:
            self.refuse(node, str(error))

    def find_name(self, names: NameList, text: str, node: Node) -> str:
        """The id that the text spells. Raises `ValueError` with the nearest name."""
        if names == "accelerator":
            found = find_accelerator(text, self.catalogue.accelerators)
            if found.note:
                self.warn(node, found.note)
            return found.id
        if names == "platform":
            platforms = self.catalogue.platforms
            spellings = {name: (one.name, *_PLATFORM_SPELLINGS.get(name, ())) for name, one in platforms.items()}
            return choose("platform", text, platforms, spellings)
        return provider_id(text) if names == "provider" else currency_code(text)


class Section:
    """One mapping of the profile, with the keys of `models`. The caller itself reads the keys that are `apart`."""

    def __init__(self, node: Node, context: ProfileContext, *models: type[Frozen], apart: Iterable[str] = ()) -> None:
        self.node, self.context, self._models, self._apart = node, context, models, tuple(apart)
        self.values: dict[str, Any] = {}
        """The keys that were read well, and those that have been filled in."""
        self.misspelt: set[str] = set()
        """Keys that an unknown one was probably meant to be, so that they are not reported missing too."""
        self.keys = keys_of(*models)
        if isinstance(node.value, str | list):
            context.refuse(node, f"expected a mapping of keys such as {next(iter(self.keys))}, not {node.shape}")

    def read(self, only: Collection[str] | None = None, *, but: Collection[str] = ()) -> "Section":
        """Validates the keys that are written, into `values`. A known key with no value counts as left out."""
        names = (name for name in self.node.entries if (only is None or name in only) and name not in but)
        written = (name for name in names if name not in self._apart and (self.given(name) or name not in self.keys))
        # Pydantic cannot take a key that holds half a character, as JSON's may.
        nodes = {name.encode(errors="backslashreplace").decode(): self.child(name) for name in written}
        self._validate(nodes, self.context)
        return self

    def complete(self, facts: Collection[str] = (), *, but: Collection[str] = ()) -> "Section":
        """Fills in the defaults that apply under these facts, and reports what is still missing."""
        for name, key in self.keys.items():
            if needs_value(key) and name not in but:
                self.take_default(name, facts)
        return self

    def take_default(self, name: str, facts: Collection[str] = ()) -> None:
        """Fills in one key that is left out from the first rule that applies, or reports it missing."""
        if self.given(name) or name in self.values:
            return
        rule = next((rule for rule in rules_for(self.node.key, name) if rule.applies(facts)), None)
        if rule is None:
            meaning = self.keys[name].description or field_docstring(self._models[0], name)
            self.lacks(name, f"expected {meaning[:1].lower()}{meaning.partition('. ')[0].rstrip('.')[1:]}")
            return
        default = Node(rule.value, "defaults.csv", key=self.child(name).key)
        self._validate({name: default}, replace(self.context, warnings=[]))
        if rule.is_listed(facts):
            shown = rule.value.replace("US$", "$") if self.context.currency == "USD" else rule.value
            self.note_default(name, shown, rule.basis)

    def given(self, name: str) -> bool:
        return name in self.node.entries and self.node.entries[name].value is not None

    def child(self, name: str) -> Node:
        return self.node.child(name)

    def refuse(self, name: str, message: str) -> None:
        self.context.refuse(self.child(name), message)

    def refuse_all(self, faults: Iterable[Fault]) -> None:
        for fault in faults:
            self.refuse(*fault)

    def warn(self, name: str, message: str) -> None:
        self.context.warn(self.child(name), message)

    def lacks(self, name: str, why: str) -> None:
        """Reports the key if it is missing, unless another problem already accounts for that."""
        is_mapping = not isinstance(self.node.value, str | list)
        if is_mapping and not self.given(name) and name not in self.misspelt:
            self.refuse(name, f"is missing; {why}")

    def note_default(self, name: str, value: str, basis: str, *, measured: bool = False) -> None:
        self.context.defaults.append(Default(key=self.child(name).key, value=value, basis=basis, measured=measured))

    def _validate(self, nodes: Mapping[str, Node], context: ProfileContext) -> None:
        if not nodes:
            return
        validator = _validator(self._models, self._apart)
        try:
            self.values |= validator.validate_python(nodes, context=context)
        except ValidationError as error:
            errors = error.errors()
            context.problems += map(self._problem, errors)
            failed = {found["loc"][0] for found in errors}
            self._validate({name: node for name, node in nodes.items() if name not in failed}, context)

    def _problem(self, error: ErrorDetails) -> Problem:
        node: Node = error["input"]
        if error["type"] != "extra_forbidden":
            return node.problem(str(error["ctx"]["error"]))
        name, known = str(error["loc"][0]), dict.fromkeys((*self.keys, *self._apart))
        if name[0].isdigit() and node.value is None:
            return node.problem("a comma inside {...} ends the value; put a number with commas in quotes")
        self.misspelt.add(nearest(name, known) or "")
        return node.problem(unknown("key", name, known))


@cache
def _validator(models: tuple[type[Frozen], ...], apart: tuple[str, ...]) -> TypeAdapter[dict[str, Any]]:
    """Validates any of the models' keys, requires none, and refuses all others."""
    types = {name: key.rebuild_annotation() for name, key in keys_of(*models).items() if name not in apart}
    written = TypedDict("written", types, total=False)  # type: ignore[misc]
    strict: Any = with_config(ConfigDict(extra="forbid"))(written)
    return TypeAdapter(strict)
