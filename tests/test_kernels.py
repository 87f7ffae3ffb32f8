"""The switch between plain and compiled kernels. Each case runs in a process of its own, with its own cache."""

import os
import shutil
import subprocess
import sys

import pytest

ENTRY = """
import sys
import numpy as np
from inner import scaled
from pdlang.kernels import Floats, Kernels, announcing_compilation

KERNELS = Kernels("the sum")

@KERNELS.entry
def total(values: Floats, start: float) -> tuple[float, bool]:
    for value in values:
        start += scaled(value)
    return start, start > 0

with announcing_compilation(print):
    KERNELS.expect(float(sys.argv[1]))
    print(total.run(np.arange(4.0), 1), "numba" in sys.modules)
"""
INNER = "FACTOR = {}\ndef scaled(value):\n    return FACTOR * value\n"


@pytest.fixture
def run(tmp_path):
    (tmp_path / "entry.py").write_text(ENTRY)
    environment = {**os.environ, "XDG_CACHE_HOME": str(tmp_path / "cache"), "PYTHONDONTWRITEBYTECODE": "1"}

    def run(plain_s, factor=2.0):
        (tmp_path / "inner.py").write_text(INNER.format(factor))
        command = [sys.executable, "entry.py", str(plain_s)]
        return subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True, check=True).stdout

    return run


def test_it_says_so_when_stored_kernels_have_gone(run, tmp_path):
    first = run(plain_s=100)
    shutil.rmtree(tmp_path / "__pycache__")
    assert run(plain_s=1) == first


def test_a_job_is_compiled_once_it_is_worth_it_and_again_when_a_callee_changes(run):
    assert run(plain_s=1) == "(13.0, True) False\n"
    assert run(plain_s=100).splitlines() == [
        "compiling the sum, which can take a minute; later runs use the stored result",
        "(13.0, True) True",
    ]
    assert run(plain_s=1) == "(13.0, True) True\n"
    assert run(plain_s=0) == "(13.0, True) False\n"
    assert run(plain_s=100, factor=3.0).endswith("(19.0, True) True\n")
