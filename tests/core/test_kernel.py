import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import tadoru
from tadoru.core.kernel import kernel
from tadoru.core.lexicon import padded
from tadoru.core.numerals import parse_number, write_decimal

CALLEE = "from tadoru.core.kernel import inline\n@inline\ndef value():\n    return {}\n"
CALLER = """from tadoru.callee import value
from tadoru.core.kernel import kernel
@kernel
def answer():
    return value()
"""


def test_the_cache_is_used_and_notices_a_change_in_a_callee(tmp_path):
    package = tmp_path / "tadoru"
    shutil.copytree(Path(tadoru.__file__).parent / "core", package / "core")
    (package / "__init__.py").touch()
    (package / "caller.py").write_text(CALLER)

    def run(value, cache=tmp_path / "cache"):
        (package / "callee.py").write_text(CALLEE.format(value))
        code = "from tadoru.caller import answer as f; print(f(), len(f.stats.cache_hits))"
        env = os.environ | {"TADORU_CACHE": str(cache)}
        command = [sys.executable, "-B", "-c", code]
        return subprocess.check_output(command, cwd=tmp_path, env=env, text=True).split()

    assert [run(1), run(1), run(2)] == [["1", "0"], ["1", "1"], ["2", "0"]]
    for file in (tmp_path / "cache/kernels").iterdir():
        file.write_bytes(file.read_bytes()[:-9])
    assert run(2) == ["2", "0"]
    assert run(3, cache=package / "caller.py/not a folder") == ["3", "0"]


@kernel
def parse(text, size):
    return parse_number(text, 0, size)


@kernel
def write(out, value):
    return write_decimal(out, 0, value, 7)


@given(st.floats(-1e9, 1e9), st.sampled_from(["{!r}", "{:.7f}", "{:E}", "{:+.25f}"]))
def test_numbers_are_read_and_written_as_python_does(value, form):
    text = form.format(value).encode()
    assert parse(padded(text), len(text)) == pytest.approx(float(text), rel=1e-12, abs=1e-40)
    out = np.empty(32, np.uint8)
    assert float(out[: write(out, value)].tobytes()) == pytest.approx(value, rel=1e-12, abs=6e-8)


@pytest.mark.parametrize("text", [b"-", b".", b"1e", b"1e-", b"1.2.3", b"nan", b"1x", b"inferior"])
def test_other_text_is_not_a_number(text):
    assert np.isnan(parse(padded(text), len(text)))
