import pytest
from nbformat.v4 import new_code_cell, new_notebook

from silicon_playbook.errors import PlaybookError
from silicon_playbook.publish import notebooks

pytestmark = pytest.mark.slow

# A second longer than nbclient waits by default, once the reply has come.
LATE_OUTPUT = """
import time
kernel = get_ipython().kernel
publish = kernel._publish_status
def late(status, *arguments):
    del kernel._publish_status
    time.sleep(5)
    publish(status, *arguments)
kernel._publish_status = late
"""


@pytest.fixture
def kernel():
    started = notebooks.Kernel(None)
    yield started
    started.kill()
    started.release()


def run(kernel, *cells):
    return kernel.run(new_notebook(cells=list(map(new_code_cell, cells))), {})


def test_output_that_a_busy_machine_delays_is_waited_for(kernel):
    assert run(kernel, LATE_OUTPUT, "6 * 7").cells[-1].outputs[0].data["text/plain"] == "42"


def test_a_cell_that_never_ends_is_stopped_with_its_kernel(kernel, monkeypatch):
    run(kernel, "pass")
    monkeypatch.setattr(notebooks, "CELL_SECONDS", 2)
    with pytest.raises(PlaybookError, match="a cell ran for more than 2 seconds"):
        run(kernel, "import time; time.sleep(600)")
    assert not kernel.alive
