import textwrap

import pytest

from silicon_playbook.errors import InputError
from silicon_playbook.inputs.catalogue import load_catalogue
from silicon_playbook.inputs.models.lookup import load_models
from silicon_playbook.inputs.reading.reader import read_profile

LEAST = """\
proposal:
  title: A plan
workloads:
  - name: chat
    kind: serving
    model: llama-3.1-8b
    average_requests_per_second: 5
  - {name: tune, kind: finetuning, model: llama-3.1-8b, tokens: 500M}
"""


@pytest.fixture(scope="session")
def catalogue():
    return load_catalogue()


@pytest.fixture
def read(tmp_path, catalogue):
    """Reads `text`, which follows a least profile of eight lines unless it is `whole`."""

    def read(text="", *settings, whole=False):
        path = tmp_path / "profile.yaml"
        path.write_text(("" if whole else LEAST) + textwrap.dedent(text), encoding="utf-8")
        return read_profile(path, catalogue, load_models(), settings)

    return read


@pytest.fixture
def problems(read):
    def problems(*arguments, **options):
        with pytest.raises(InputError) as caught:
            read(*arguments, **options)
        return caught.value.problems

    return problems


@pytest.fixture
def problem(problems):
    """The only problem: one mistake must not be reported twice."""

    def problem(*arguments, **options):
        (only,) = problems(*arguments, **options)
        return only

    return problem
