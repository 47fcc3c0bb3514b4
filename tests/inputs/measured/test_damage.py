"""A damaged file gives figures or a message, and never a traceback."""

from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from silicon_playbook.errors import InputError
from silicon_playbook.inputs.measured import read_measured
from silicon_playbook.narrative.measured_text import measured_text

pytestmark = pytest.mark.slow

SYNTHETIC = (
    '{"duration": 50, "completed": 200, "total_input_tokens": 2000, "total_output_tokens": 900, "request_rate": 9}',
    '{"request_throughput": {"avg": 2}, "request_count": {"avg": 9}, "request_latency": {"unit": "ms", "avg": 3}}',
    "time,input_tokens,output_tokens\n2027-02-01T00:00:00Z,10,5\n2027-02-02T00:10:00Z,20,0\n",
    '{"timestamp": 0, "input_length": 600, "hash_ids": [1, 2]}\n{"timestamp": 9, "input_length": 9, "hash_ids": [1]}',
    "JobID|JobName|Start|Elapsed|AllocTRES\n1|a|2027-02-01T00:00:00|1-02:00:00|gres/gpu=4\n",
    "using world size: 8\n iteration 5/ 9 | elapsed time per iteration (ms): 87.0 | global batch size: 2 |",
    "step: 10 loss: 3.4 tps: 6,785 tflops: 60",
    "completed step: 3, seconds: 11.7, Tokens/s/device: 4195.5, total_weights: 1572864",
)
PIECES = ("", "0", "-", "9" * 30, "1e99", "NaN", "null", "[", '"', "|", ",", "\n", "\0", "é")


@settings(max_examples=300)
@given(st.sampled_from(SYNTHETIC), st.integers(0, 110), st.integers(0, 4), st.sampled_from(PIECES))
def test_damage(tmp_path_factory, text, at, length, piece):
    path = tmp_path_factory.getbasetemp() / "damaged"
    path.write_text(text[:at] + piece + text[at + length :], encoding="utf-8")
    with suppress(InputError):
        assert measured_text(path, read_measured(path)).startswith("damaged")
