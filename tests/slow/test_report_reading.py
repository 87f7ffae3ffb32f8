"""What helps a programmer to read the report, in Chromium: callers, names, marks, zooms and whose figure is whose."""

import numpy as np
import pytest
from support.running import down, program

import pdlang
from pdlang.report import ReportFile

TOOLS = program("", "ROUTINE rest EXPORTED FROM tools GLOBAL\nROUTINE rest\nBEGIN\nDELAY 1000\nEND rest", "tools")
DEMO = f"""PROGRAM demo
IMPORT 'tools'
CONST glue = 3
ROUTINE bead
BEGIN
  $DOUT[glue] := ON
  MOVE LINEAR TO {down(900, 200, 600)}
  $DOUT[glue] := OFF
  rest
END bead
BEGIN
  rest
  MOVE TO {down(900, -200, 600)}
  bead
  MOVE LINEAR TO {down(900, 0, 800)}
  $UFRAME := POS(0, 100, 0, 0, 0, 0)
  MOVE TO {down(2000, 0, 600)}
END demo
"""


def faulted(folder, show, text, **options):
    (folder / "demo.pdl").write_text(text)
    controller = pdlang.Controller(**options)
    controller.load(folder / "demo.pdl")
    with pytest.raises(pdlang.RunError):
        controller.run(recorders=[ReportFile(folder / "run.html")])
    return show((folder / "run.html").as_uri())


def test_a_programmer_finds_their_own_lines_ports_and_target(tmp_path, show):
    (tmp_path / "tools.pdl").write_text(TOOLS)
    page = faulted(tmp_path, show, DEMO)

    assert page.inner_text("#io .labels").split() == ["glue", "OFF", "$DOUT[3]"]
    assert page.inner_text("#labels .unreached") == "Out of reach\nX 2000.0  Y 100.0  Z 600.0"
    assert page.locator("#output option:checked").inner_text() == "glue $DOUT[3] on"
    wide = "player.stage.picture.strokes.filter((stroke) => stroke.at(-1) === 7).map((stroke) => stroke.slice(0, 6))"
    ends = np.reshape(page.evaluate(wide), (-1, 3))
    assert np.array([ends.min(axis=0), ends.max(axis=0)]) == pytest.approx(
        np.array([[0.9, -0.2, 0.6], [0.9, 0.2, 0.6]]), abs=0.002
    )

    rest = page.locator("#routines .entry", has_text="rest")
    assert rest.locator("output").inner_text() == "2.000 s"
    assert page.locator("#lines .entry", has_text="demo.pdl:9").locator("output").inner_text() == "1.000 s"
    rest.click()
    rest.click()
    page.locator("#callers", has_text="bead").wait_for()
    assert page.locator("#callers button").all_inner_texts() == [
        "demo demo.pdl:14",
        "bead demo.pdl:9",
        "rest tools.pdl:5",
    ]
    assert page.inner_text(".line.current code") == "DELAY 1000"
    page.select_option("#files", label="demo.pdl")
    assert page.inner_text(".line.current i") == "9"
    page.locator("#callers button").first.click()
    assert page.inner_text(".line.current i") == "14"

    # Space plays after a click on a button, and does not press that button again.
    page.select_option("#rate", "0.1")
    page.click("#fit")
    page.keyboard.press("Space")
    assert (page.inner_text("#play"), page.is_checked("#fit")) == ("Pause", True)
    page.keyboard.press("Space")
    page.keyboard.press("Tab")
    page.keyboard.press("Space")  # but a control that was reached by Tab gets it
    assert (page.inner_text("#play"), page.locator(".enlarged #axes").count()) == ("Play", 1)
    page.keyboard.press("Escape")

    page.locator("#axes .labels > div").first.click()
    assert page.locator("#axes .labels > div").count() == 1
    assert page.locator("#axes .plot").bounding_box()["height"] > 450
    page.keyboard.press("Escape")
    page.evaluate(
        "Plotly.relayout(document.querySelector('#axes .plot'), {'xaxis.range[0]': 1, 'xaxis.range[1]': 1.1})"
    )
    least, most = map(float, page.locator("#axes small").first.inner_text().removesuffix("°").split(" to "))
    low, high = page.evaluate("document.querySelector('#axes .plot').layout.yaxis.range")
    assert -0.2 < least < 0.1 < most < 5
    assert (low, high) == pytest.approx((least, most), abs=0.11 * (most - least))


def test_a_fault_opens_on_the_arm_that_had_it(tmp_path, show):
    body = f"MOVE ARM[2] TO {{40}}\nMOVE ARM[2] TO {down(1e7, 0)}"
    cell = {"arm2": {"base": [0, 1500, 0, 0, 0, 0]}}
    page = faulted(tmp_path, show, program(body), cell=cell)

    assert page.inner_text("#errors-title").startswith("Fault of arm 2")
    assert set(page.locator(".whose").all_text_contents()) == {"Arm 2"}
    assert page.inner_text("#pose").startswith("Arm 2: X")
    assert page.locator("#labels .arm").all_inner_texts() == ["Arm 1", "Arm 2"]
    assert "m this way" in page.inner_text("#labels .unreached")
    tiles = dict(text.split("\n") for text in page.locator("#tiles .tile").all_inner_texts())
    assert (tiles["Arm 1: moving"], tiles["Arm 1: top tool speed"]) == ("0 %", "0.00 m/s")
    assert int(tiles["Arm 2: moving"].removesuffix(" %")) > 95
