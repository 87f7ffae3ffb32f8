"""docs/first-cell.md, followed from start to end; and the example that it leads to."""

import re

import pytest
from support.running import ROOT, command

import pdlang

PAGE = (ROOT / "docs/first-cell.md").read_text("utf-8")


def blocks(kind):
    return [text for found, text in re.findall(r"```(\w*)\n(.*?)```", PAGE, re.DOTALL) if found == kind]


def test_the_page(tmp_path, pdl):
    pdlang.copy_examples(tmp_path)
    (tmp_path / "unload.toml").write_text("\n".join(blocks("toml")))
    program, way_out = blocks("pdl")
    lines = program.splitlines(keepends=True)
    for text, status, shown in zip(
        (program, "".join([*lines[:11], way_out, *lines[11:]])), (1, 0), blocks(""), strict=True
    ):
        (tmp_path / "unload.pdl").write_text(text)
        done = command("run", "unload.pdl", cwd=tmp_path)
        assert (done.returncode, shown in done.stderr) == (status, True), done.stderr
    exec(blocks("python")[0], names := {})
    names["test_the_shaft_gets_to_the_table_with_room_to_spare"](lambda name: pdl(tmp_path / name))


def test_its_angles_stand_up_a_file_in_which_y_is_up():
    assert "[900, 0, 0, -90, 90, 90]" in PAGE
    assert pdlang.Pose.from_mm_deg(0, 0, 0, -90, 90, 90).transform((0, 1, 0)) == pytest.approx((0, 0, 1))
