"""What a release offered and what it stored, kept in `fixtures/released/<commit>/`.

With that release installed, `python tests/releases.py DIR` writes its fixtures into DIR.
"""

import dataclasses
import inspect
import json
import shutil
import sys
import tarfile
import tempfile
from importlib import import_module
from pathlib import Path

import typer.main

import silicon_playbook
from silicon_playbook.cli.app import app
from workspaces import playbook, write_toc

FIXTURES = Path(__file__).parent / "fixtures"
RELEASES = sorted((FIXTURES / "released").glob("*/"))
CONFIDENTIAL = FIXTURES / "confidential"
CONFIDENTIAL_CASES = {
    "move": ("move.yaml", "nda.csv"),
    "owned-out": ("owned-out.yaml", "owned-out.csv"),
    "undercut": ("undercut.yaml", "undercut.csv"),
    "expired-quote": ("expired-quote.yaml", None),
    "bystander": ("bystander.yaml", "negotiated.csv"),
    "unaware": ("undercut.yaml", "owned-out.csv"),
}

# Training and serving on bought hardware, so that every chapter applies.
_LAB = """\
proposal: {id: lab, title: Lab cluster, start: 2027-03-01}
facility: {power_limit_kw: 400}
consider: {accelerators: [h100-sxm, h200, mi300x], data_must_stay_on_premises: true}
quotes: [{accelerator: h200, provider: Acme, procurement: purchase, price: 290k, per: node, chips: 8}]
workloads:
  - {name: tune, kind: finetuning, model: llama-3.1-8b, tokens: 20B, deadline_days: 10, runs_per_year: 12}
  - {name: chat, kind: serving, model: llama-3.1-70b, average_requests_per_second: 5, max_tpot_ms: 60}
"""
_SHEET = "accelerator,provider,procurement,price,per,chips,offer_class\nh100-sxm,Rival,purchase,{},node,8,quote\n"
_KEPT = ("book", "prices", "reports", "*.yaml")


def unpack(release, name, folder):
    with tarfile.open(release / f"{name}.tar.xz") as archive:
        archive.extraction_filter = getattr(tarfile, "data_filter", None)  # Debian 12 has 3.11.2, which lacks it.
        archive.extractall(folder)
    return folder


def interface(workspace):
    """One line for each thing that a program may rely on. The workspace is a release's, and is repriced."""
    lines = {*_commands(typer.main.get_command(app), "playbook"), *_python()}
    for document in ("profile", "result"):
        schema = json.loads(playbook(workspace, "schema", document).stdout)
        lines |= {f"{document} {key}" for key in _schema_keys(schema, schema, "")}
    for command in ("diff lab 1 2", "reprice", "prices show", "model", "model llama-3.1-8b --tokens 8", "validate"):
        printed = json.loads(playbook(workspace, *command.split(), "--json").stdout)
        lines |= {f"json of `{command}` {key}" for key in _keys(printed, "")}
    return lines


def _commands(command, name):
    yield name
    arguments = [parameter for parameter in command.params if parameter.param_type_name == "argument"]
    yield from (f"{name} takes argument {number}" for number in range(1, len(arguments) + 1))
    yield from (f"{name} {flag}" for option in command.params if option not in arguments for flag in option.opts)
    for word, subcommand in getattr(command, "commands", {}).items():
        yield from _commands(subcommand, f"{name} {word}")


def _python():
    named = {name: getattr(silicon_playbook, name) for name in silicon_playbook.__all__}
    for name in ("present.blocks", "present.report"):
        module = import_module(f"silicon_playbook.{name}")
        own = [member for member, value in vars(module).items() if getattr(value, "__module__", "") == module.__name__]
        public = (member for member in getattr(module, "__all__", own) if not member.startswith("_"))
        named |= {f"{name}.{member}": getattr(module, member) for member in public}
    for name in ("build", "diff", "verify", "publish_site"):
        returned = inspect.signature(named[name]).return_annotation
        named[f"{name}()"] = getattr(returned, "__args__", [returned])[0]
    named["InputError.problems[]"] = type(silicon_playbook.errors.Problem(""))
    for name, value in named.items():
        yield f"python {name}"
        if callable(value):
            yield from (f"python {name}{part}" for part in (_members if inspect.isclass(value) else _parameters)(value))


def _members(kind):
    fields = [field.name for field in dataclasses.fields(kind)] if dataclasses.is_dataclass(kind) else []
    own = [name for base in kind.__mro__ if base.__module__.startswith("silicon_playbook") for name in vars(base)]
    names = (*fields, *own, *getattr(kind, "model_fields", ()))
    return [f".{name}" for name in names if not name.startswith(("_", "model_"))]


def _parameters(function):
    for number, parameter in enumerate(inspect.signature(function).parameters.values(), 1):
        yield f"({parameter.name})"
        if parameter.kind is not parameter.KEYWORD_ONLY:
            yield f"({parameter.name}) is argument {number}"
        if parameter.default is not parameter.empty:
            yield f"({parameter.name}) is optional"


def _schema_keys(schema, root, key):
    if not isinstance(schema, dict):
        return
    if "$ref" in schema:
        _, section, name = schema["$ref"].split("/")
        # A type may hold itself, and is followed only once.
        yield from _schema_keys(root[section][name], {**root, section: {**root[section], name: None}}, key)
    yield from (f"{key} = {value}" for value in schema.get("enum", [schema["const"]] if "const" in schema else []))
    for name, child in schema.get("properties", {}).items():
        yield f"{key}.{name}"
        yield from _schema_keys(child, root, f"{key}.{name}")
    for word in ("items", "additionalProperties"):
        yield from _schema_keys(schema.get(word), root, f"{key}[]")
    for child in (*schema.get("anyOf", ()), *schema.get("oneOf", ()), *schema.get("allOf", ()), schema.get("then")):
        yield from _schema_keys(child, root, key)


def _keys(value, key):
    for item in value if isinstance(value, list) else ():
        yield from _keys(item, f"{key}[]")
    for name, item in value.items() if isinstance(value, dict) else ():
        yield f"{key}.{name}"
        yield from _keys(item, f"{key}.{name}")


def _whole_workspace(folder):
    playbook(folder, "init", "kiosks.yaml", "--from", "edge-kiosks", "--book")
    (folder / "lab.yaml").write_text(_LAB, encoding="utf-8")
    for name, price in (("first.csv", 400_000), ("cut.csv", 120_000)):
        (folder / name).write_text(_SHEET.format(price), encoding="utf-8")
    playbook(folder, "prices", "add", "first.csv")
    playbook(folder, "build", "lab.yaml", "kiosks.yaml")
    playbook(folder, "reprice", "--prices", "cut.csv")


def _confidential_workspace(folder):
    """Each case is built alone, and its sheet is not kept: the records must tell what they read."""
    for name, (profile, sheet) in CONFIDENTIAL_CASES.items():
        case = folder / name
        (case / "book").mkdir(parents=True)
        write_toc(case, "changes", "evidence")
        if name == "bystander":
            playbook(case, "build", CONFIDENTIAL / profile, "--set", f"proposal.id={name}")
        if sheet:
            playbook(case, "prices", "add", CONFIDENTIAL / sheet)
        playbook(case, "build", CONFIDENTIAL / profile, "--set", f"proposal.id={name}")
        for kept in ("book", "reports"):
            shutil.copytree(case / kept, folder / kept, dirs_exist_ok=True)


def _pack(folder, target):
    def anonymous(member):
        member.uname, member.gname, member.mtime = "", "", 0
        return None if member.name.endswith(("__pycache__", ".lock")) else member

    with tarfile.open(target, "w:xz") as archive:
        for path in sorted(path for pattern in _KEPT for path in folder.glob(pattern)):
            archive.add(path, path.name, filter=anonymous)


def write_fixtures(target):
    target.mkdir(parents=True)
    with tempfile.TemporaryDirectory() as whole, tempfile.TemporaryDirectory() as confidential:
        _whole_workspace(Path(whole))
        _pack(Path(whole), target / "workspace.tar.xz")
        (target / "interface.txt").write_text("".join(f"{line}\n" for line in sorted(interface(whole))), "utf-8")
        _confidential_workspace(Path(confidential))
        _pack(Path(confidential), target / "confidential.tar.xz")


if __name__ == "__main__":
    write_fixtures(Path(sys.argv[1]))
