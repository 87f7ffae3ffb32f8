"""Set PDL2_CORPUS to a folder of public programs to include those."""

import os
from pathlib import Path

import pytest
from support.layouts import assert_one_layout, assert_only_the_layout_changes
from support.running import ROOT

import pdlang
from pdlang.text import decode_text

FOLDERS = [ROOT / "programs", ROOT / "tests/spec", *filter(None, [os.environ.get("PDL2_CORPUS")])]


def test_generated_programs():
    for seed in range(1000):
        assert_one_layout(seed)


@pytest.mark.parametrize("folder", FOLDERS, ids=lambda folder: Path(folder).name)
def test_every_program_that_parses(folder):
    paths = [path for path in Path(folder).rglob("*.[pP][dD][lL]") if not pdlang.check(path, syntax_only=True)]
    assert paths
    for path in paths:
        assert_only_the_layout_changes(decode_text(path.read_bytes()).text)
