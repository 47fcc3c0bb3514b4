"""Small workspaces for the tests of records and the site: one chapter, two rival offers.

`python tests/workspaces.py DIR` writes two records into DIR, as the fixture of a new record format.
"""

import io
import json
import shutil
import subprocess
import sys
import tempfile
import zipfile
from pathlib import Path

import nbformat
from pypdf import PdfReader

FORMAT_1 = Path(__file__).parent / "fixtures" / "records" / "format-1"
COMMAND = [sys.executable, "-m", "silicon_playbook"]
ANSWER = """\
from silicon_playbook.present.report import open_report
print(f"costs {open_report(profile).result.plans[0].tco:.0f} exactly")"""


def playbook(folder, *arguments, status=0, **options):
    done = subprocess.run(
        [*COMMAND, *map(str, arguments)], cwd=folder, capture_output=True, encoding="utf-8", **options
    )
    assert done.returncode == status, done.stderr
    assert "Traceback" not in done.stderr
    return done


def write_chapter(folder, name, *cells, needs=None):
    """A cell that starts with `#` is Markdown."""
    new = nbformat.v4
    notebook = new.new_notebook(
        cells=[
            new.new_markdown_cell(f"# {name.title()}"),
            new.new_code_cell('profile = ""', metadata={"tags": ["parameters"]}),
            *(new.new_markdown_cell(cell) if cell[0] == "#" else new.new_code_cell(cell) for cell in cells),
        ],
        metadata={"playbook": {"needs": needs}},
    )
    (folder / "book").mkdir(parents=True, exist_ok=True)
    nbformat.write(notebook, folder / "book" / f"{name}.ipynb")


def write_toc(folder, *chapters):
    toc = {"format": "jb-book", "root": "decision", "chapters": [{"file": name} for name in chapters]}
    (folder / "book" / "_toc.yml").write_text(json.dumps(toc), encoding="utf-8")


def write_profile(path, providers=("acme", "rival"), workload="tune", tokens="20B", **proposal):
    profile = {
        "proposal": {"title": "Tuning", "start": "2027-01-01", **proposal},
        "consider": {"providers": list(providers), "procurement": ["on-demand"]},
        "workloads": [
            {
                "name": workload,
                "kind": "finetuning",
                "model": "llama-3.1-8b",
                "tokens": tokens,
                "deadline_days": 10,
                "runs_per_year": 12,
            }
        ],
    }
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(profile), encoding="utf-8")
    return path


def write_sheet(path, *rows, as_of="2026-12-01"):
    """Each row is (accelerator, provider, dollars a chip-hour on demand)."""
    lines = [f"{chip},{provider},on-demand,{price},chip-hour,gpu-cloud,{as_of}\n" for chip, provider, price in rows]
    path.parent.mkdir(parents=True, exist_ok=True)
    header = "accelerator,provider,procurement,price,per,offer_class,as_of\n"
    path.write_text(header + "".join(lines), encoding="utf-8")
    return path


def small_workspace(folder):
    """An H100 at Acme wins until Rival cuts the price of its H200."""
    write_chapter(folder, "decision", ANSWER)
    write_toc(folder, "changes")
    write_sheet(folder / "prices" / "list.csv", ("h100-sxm", "acme", 2), ("h200", "rival", 6))
    return folder


def contents(folder):
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def readable_text(folder):
    """All that a reader could find in each file, in lower case: in its name, a PDF's pages or a workbook's cells."""

    def text(name, data):
        if name.endswith(".pdf"):
            return " ".join(page.extract_text() for page in PdfReader(io.BytesIO(data)).pages)
        if name.endswith(".xlsx"):
            archive = zipfile.ZipFile(io.BytesIO(data))
            data = b" ".join(map(archive.read, archive.namelist()))
        return data.decode("utf-8", "replace")

    return {name: f"{name} {text(name, data)}".lower() for name, data in contents(folder).items()}


def read_json(path):
    return json.loads(path.read_bytes())


def versions(folder):
    return sorted(path.relative_to(folder / "reports").as_posix() for path in folder.glob("reports/*/*"))


def write_fixture(target):
    with tempfile.TemporaryDirectory() as scratch:
        folder = small_workspace(Path(scratch))
        playbook(folder, "build", write_profile(folder / "tuning.yaml"))
        playbook(folder, "reprice", "--prices", write_sheet(folder / "cut.csv", ("h200", "rival", 1.25)))
        shutil.copytree(folder / "reports", target)


if __name__ == "__main__":
    write_fixture(sys.argv[1])
