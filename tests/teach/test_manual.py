"""Carry out what the manual says, and expect what it shows."""

import re
from pathlib import Path

from support.running import ROOT

BLOCK = re.compile(r"```(?P<kind>\w+)\n(?P<text>.*?)```", re.DOTALL)


def blocks(page):
    return list(BLOCK.finditer((ROOT / "docs" / page).read_text("utf-8")))


def test_the_python_example_teaches_a_point():
    [example] = (block["text"] for block in blocks("pendant.md") if block["kind"] == "python")
    exec(example, {})
    assert "Z: 1050 " in Path("cell.lsv").read_text()
