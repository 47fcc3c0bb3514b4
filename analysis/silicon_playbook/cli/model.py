"""`playbook model`: a model's parameters, memory and KV cache."""

import json
from pathlib import Path
from typing import Annotated

import typer

from silicon_playbook.cli.options import JsonOption, WorkspaceOption, workspace_of
from silicon_playbook.errors import InputError, Problem


def model(
    context: typer.Context,
    name: Annotated[str | None, typer.Argument(metavar="[NAME_OR_CONFIG]", show_default=False)] = None,
    tokens: Annotated[
        int | None,
        typer.Option("--tokens", min=1, max=10**9, help="Size a request, or a text to embed, this long."),
    ] = None,
    tp: Annotated[int, typer.Option("--tp", min=1, max=10**6, help="Tensor-parallel chips that share the cache.")] = 1,
    as_json: JsonOption = False,
    workspace: WorkspaceOption = None,
) -> None:
    """Parameters, memory and KV cache of a catalogue model, a config.json or a size such as 70B.

    For a preset of another network, gives its FLOPs a sample. With no name, lists the catalogue.
    """
    from silicon_playbook.inputs.model import Model
    from silicon_playbook.inputs.models.lookup import load_models, resolve_model, spec_from_argument
    from silicon_playbook.inputs.models.networks import network_ids, network_of
    from silicon_playbook.narrative.model_text import print_catalogue, print_model, print_network, print_networks
    from silicon_playbook.performance.model_facts import facts_of

    models = load_models(workspace_of(context, workspace))
    if name is None:
        listed = [facts_of(one, tokens, tp) for one in models.values()]
        if as_json:
            typer.echo(json.dumps([facts.model_dump() for facts in listed], indent=2))
        else:
            print_catalogue(listed)
            print_networks(network_of(one, tokens) for one in network_ids())
        return
    found = resolve_model(spec_from_argument(name), models, Path())
    if not isinstance(found, Model):
        if found.preset is None:
            raise InputError(Problem("is not a language model, so has no parameters or KV cache to count", name))
        if tokens and not found.preset.tokens:
            raise InputError(Problem(f"takes no --tokens, since its sample is {found.preset.sample}", name))
        network = network_of(found.preset.id, tokens)
        assert network.preset
        if as_json:
            typer.echo(json.dumps(network.model_dump(exclude={"preset"}) | network.preset.model_dump(), indent=2))
        else:
            print_network(network, network.preset)
        return
    facts = facts_of(found, tokens, tp)
    if as_json:
        typer.echo(json.dumps(facts.model_dump(), indent=2))
    else:
        print_model(facts)
