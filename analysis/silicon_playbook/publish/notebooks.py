"""Runs a chapter with Papermill, on a kernel that is reused, and cleans it of this machine's paths and of timings."""

import json
import logging
import os
import re
import shutil
import subprocess
import tempfile
from pathlib import Path
from typing import Any

import nbformat
from jupyter_client.kernelspec import KernelSpec
from jupyter_client.manager import KernelManager
from jupyter_core.utils import run_sync
from nbclient.exceptions import DeadKernelError
from nbformat import NotebookNode
from papermill import execute_notebook
from papermill.clientwrap import PapermillNotebookClient
from papermill.engines import NBClientEngine, papermill_engines
from papermill.exceptions import PapermillExecutionError

from silicon_playbook.errors import InputError, PlaybookError, Problem
from silicon_playbook.inputs.files import read_text
from silicon_playbook.present.notebook import BUILD_VARIABLE
from silicon_playbook.publish.processes import child_command, child_environment
from silicon_playbook.publish.records import INPUTS_FILE, NOTEBOOKS
from silicon_playbook.publish.source import MAX_FILE_BYTES, assignments, is_parameters

START_SECONDS = 120
CELL_SECONDS = 600

_ENGINE = "silicon-playbook"
# A socket's whole path must fit in about a hundred bytes.
_MAX_SOCKET_FOLDER_BYTES = 60
# Each reset collects garbage, and need not search what the imports made.
_PRELOAD = "import gc, pandas, silicon_playbook.present.notebook, silicon_playbook.present.charts.plain; gc.freeze()"
# Every chapter starts with the same renderer, whichever ran before it and whether or not it calls `begin`.
_RESET = """\
get_ipython().reset(new_session=True)
__import__('os').chdir({!r})
__import__('importlib').import_module('silicon_playbook.present.charts.plain').enable()
"""
_KERNELSPEC = {"name": "python3", "display_name": "Python 3", "language": "python"}
_COLOUR_CODES = re.compile(r"\x1b\[[0-9;]*m")
# Papermill says these of a sound cell that holds `settings = ["a=b"]`.
_FALSE_ALARMS = ("Unable to parse line", "Passed unknown parameter: settings")


class _Manager(KernelManager):
    @property
    def kernel_spec(self) -> KernelSpec:
        """Never an installed kernel, which may belong to another environment."""
        return KernelSpec(argv=[*child_command("kernel"), "{connection_file}"], language="python")


class _ReusingEngine(NBClientEngine):  # type: ignore[misc]
    @classmethod
    def execute_managed_notebook(cls, nb_man: Any, kernel_name: str, kernel: "Kernel", **_: Any) -> Any:
        client = PapermillNotebookClient(
            nb_man,
            km=kernel.manager,
            kernel_name=kernel_name,
            timeout=CELL_SECONDS,
            # On a busy machine, a cell's output can trail its reply by more than the default of 4 seconds.
            iopub_timeout=CELL_SECONDS,
            record_timing=False,
        )
        client.kc = kernel.client
        client.wait_for_reply(kernel.client.execute(_RESET.format(str(kernel.folder)), silent=True))
        return client.execute()


papermill_engines.register(_ENGINE, _ReusingEngine)


class Kernel:
    """Its methods, but for `kill`, belong to the thread that made it."""

    def __init__(self, folder: Path | None) -> None:
        """`folder` is where cells run. None is an empty one."""
        short = len(os.fsencode(tempfile.gettempdir())) <= _MAX_SOCKET_FOLDER_BYTES or os.name != "posix"
        self._private = Path(tempfile.mkdtemp(prefix="playbook-", dir=None if short else "/tmp"))
        self.folder = folder or self._private
        self.manager = _Manager(
            connection_file=str(self._private / "kernel.json"),
            client_class="jupyter_client.asynchronous.AsyncKernelClient",
        )
        if os.name == "posix":
            self.manager.transport, self.manager.ip = "ipc", str(self._private / "socket")
        try:
            self.manager.start_kernel(
                env={**child_environment(), BUILD_VARIABLE: "1", "IPYTHONDIR": str(self._private / "ipython")},
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
            )
        except BaseException:
            shutil.rmtree(self._private, ignore_errors=True)
            raise
        self._process: subprocess.Popen[bytes] = self.manager.provisioner.process  # type: ignore[union-attr]
        self.client: Any = self.manager.client()
        self.client.allow_stdin = False
        self._ready = False

    @property
    def alive(self) -> bool:
        return self._process.poll() is None

    def preload(self) -> None:
        """Starts on the imports, while the caller is still analysing."""
        self._connect()
        self.client.execute(_PRELOAD, silent=True, stop_on_error=False)

    def run(self, notebook: NotebookNode, parameters: dict[str, Any]) -> NotebookNode:
        self._connect()
        try:
            executed: NotebookNode = execute_notebook(
                notebook,
                None,
                parameters,
                engine_name=_ENGINE,
                kernel_name="python3",
                language="python",
                progress_bar=False,
                request_save_on_cell_execute=False,
                kernel=self,
            )
        except DeadKernelError:
            raise PlaybookError("its kernel died") from None
        except TimeoutError:
            self.kill()
            raise PlaybookError(f"a cell ran for more than {CELL_SECONDS} seconds") from None
        return executed

    def kill(self) -> None:
        self._process.kill()
        self._process.wait()

    def release(self) -> None:
        if self._ready:
            self.client.stop_channels()
        self.manager.cleanup_resources()
        shutil.rmtree(self._private, ignore_errors=True)

    def _connect(self) -> None:
        if self._ready:
            return
        self.client.start_channels(hb=False)
        self._ready = True
        try:
            run_sync(self.client.wait_for_ready)(timeout=START_SECONDS)
        except RuntimeError as error:
            self.kill()
            raise PlaybookError(f"the kernel did not start: {error}") from None


for _logger in ("papermill", "papermill.translators"):
    logging.getLogger(_logger).addFilter(lambda record: not record.getMessage().startswith(_FALSE_ALARMS))


def read_chapter(path: Path) -> NotebookNode:
    text = read_text(path, MAX_FILE_BYTES)
    try:
        notebook: NotebookNode = nbformat.reads(text, as_version=4)  # type: ignore[no-untyped-call]
    except (ValueError, AttributeError, TypeError, nbformat.ValidationError):
        raise InputError(Problem("is not a Jupyter notebook", file=str(path))) from None
    notebook.metadata.kernelspec = _KERNELSPEC
    return notebook


def need_of(notebook: NotebookNode) -> str | None:
    """What a proposal must have for the chapter to apply."""
    need = notebook.metadata.get("playbook", {}).get("needs")
    return None if need is None else str(need)


def run_chapter(kernel: Kernel, name: str, notebook: NotebookNode, staged: Path, workspace: Path) -> list[str]:
    """Writes the executed notebook into the staged record. Returns what its cells warned of."""
    # A what-if that was left in the notebook is no part of the record.
    takes_settings = any("settings" in assignments(cell) for cell in notebook.cells if is_parameters(cell))
    no_settings: dict[str, list[str]] = {"settings": []} if takes_settings else {}
    try:
        executed = kernel.run(notebook, {"profile": str(staged / INPUTS_FILE), **no_settings})
        _check_every_cell_ran(executed)
    except PapermillExecutionError as error:
        cause = _COLOUR_CODES.sub("", f"{error.ename}: {error.evalue}")
        cell = "\n".join(f"    {line}" for line in error.source.splitlines()[:10])
        raise PlaybookError(f"chapter {name} failed: {cause}\n  in the cell\n{cell}") from None
    except PlaybookError as error:
        raise PlaybookError(f"chapter {name} failed: {error}") from None
    warnings = [f"chapter {name}: {text}" for text in _take_warnings(executed)]
    target = staged / NOTEBOOKS / f"{name}.ipynb"
    target.parent.mkdir(parents=True, exist_ok=True)
    to_record = "/".join([".."] * len(Path(name).parts))
    _drop_run_details(executed, {"profile": f"{to_record}/{INPUTS_FILE}", **no_settings})
    text = json.dumps(executed, indent=1, sort_keys=True, ensure_ascii=False)
    for folder, stand_in in ((staged, to_record), (workspace, ".")):
        if len(folder.parts) > 2:  # A shorter one, such as /data, could be part of a source's address.
            text = text.replace(json.dumps(str(folder), ensure_ascii=False)[1:-1], stand_in)
    target.write_text(text + "\n", encoding="utf-8", newline="\n")
    return warnings


def _check_every_cell_ran(notebook: NotebookNode) -> None:
    """Papermill reports success after `sys.exit(0)`."""
    if any(output.output_type == "error" and output.ename == "SystemExit" for output in _outputs(notebook)):
        raise PlaybookError("a cell called sys.exit(), so that the rest did not run")


def _outputs(notebook: NotebookNode) -> list[Any]:
    return [output for cell in notebook.cells for output in cell.get("outputs", ())]


def _take_warnings(notebook: NotebookNode) -> list[str]:
    """Standard error belongs in the terminal: it names files, and is no part of a page."""
    warnings = [output.text.strip() for output in _outputs(notebook) if output.get("name") == "stderr"]
    for cell in notebook.cells:
        if cell.cell_type == "code":
            cell.outputs = [output for output in cell.outputs if output.get("name") != "stderr"]
    return warnings


def _drop_run_details(notebook: NotebookNode, parameters: dict[str, Any]) -> None:
    notebook.metadata.papermill = {
        "parameters": parameters,
        "exception": None,
        "version": notebook.metadata.papermill.get("version"),
    }
    for cell in notebook.cells:
        cell.metadata.papermill = {"exception": False, "status": cell.metadata.papermill.get("status")}
        if "injected-parameters" in cell.metadata.tags:
            cell.id = "injected-parameters"
            lines = (f"{name} = {json.dumps(value)}\n" for name, value in parameters.items())
            cell.source = "# Parameters\n" + "".join(lines)
