import json

import pytest

from silicon_playbook.errors import InputError
from silicon_playbook.inputs.measured import read_measured


@pytest.fixture
def sample(shared):
    return lambda name: read_measured(shared / "user-data" / name)


@pytest.fixture
def runs(tmp_path):
    """What a synthetic file measured. It is given as bytes, as text, or as lines of text or of JSON."""

    def runs(content):
        if not isinstance(content, str | bytes):
            content = "".join(f"{line if isinstance(line, str) else json.dumps(line)}\n" for line in content)
        path = tmp_path / "measured"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return read_measured(path)

    return runs


@pytest.fixture
def one(runs):
    def one(content):
        (only,) = runs(content)
        return only

    return one


@pytest.fixture
def refusal(runs):
    def refusal(content):
        with pytest.raises(InputError) as caught:
            runs(content)
        return str(caught.value)

    return refusal
