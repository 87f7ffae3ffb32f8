"""The report in Chromium."""

import pytest
from support.pictures import drawn
from support.running import down, program

import pdlang
from pdlang.report import ReportFile

MARKUP = "</script><img src=x onerror=alert(1)> {{ data }}"
BODY = f"""
WRITE ('{MARKUP}', NL)
MOVE TO {{30, 0, -90, 0, 3, 0}}
$DOUT[4] := ON
DELAY 1000
MOVE LINEAR RELATIVE VEC(0, 600, 0) IN BASE
MOVE TO {down(5000, 0)}
"""
CELL = """
robot = "scara"
[[auxiliary]]
kind = "rail"
direction = [0, 1, 0]
range = [-500, 500]
speed = 1000
[arm2]
robot = "delta"
base = [1500, 0, 0, 0, 10, 0]
"""


def seek(page, time_s):
    page.locator("#scrub").fill(str(time_s))
    page.locator("#clock", has_text=f"{time_s:.2f} /").wait_for()


def test_a_faulted_run_can_be_replayed(tmp_path, show):
    controller = pdlang.Controller()
    controller.load_source(program(BODY), "<b>demo.pdl")
    with pytest.raises(pdlang.RunError) as fault:
        controller.run(recorders=[ReportFile(tmp_path / "run.html")])
    page = show((tmp_path / "run.html").as_uri())

    assert page.inner_text("#status") == "faulted"
    assert fault.value.message in page.inner_text("#errors")
    assert page.inner_text("#file") == "<b>demo.pdl, line 8"
    assert MARKUP in page.inner_text("#screen")
    assert page.locator("img").count() == 0
    assert controller.result.notes[0].message in page.inner_text("#slowdowns")
    assert "Collisions were not checked" in page.inner_text("#shape-notes")
    flange = controller.robot.flange(pdlang.Onlooker(controller).joints(0))
    assert drawn(page)["link6"] == pytest.approx(flange.position, abs=1e-4)

    seek(page, 1.5)
    assert page.inner_text(".line.current code") == "DELAY 1000"
    assert page.inner_text("#io .labels").split() == ["$DOUT[4]", "ON"]
    assert page.locator("#axes output").first.inner_text() == "30.0°"
    assert drawn(page)["link2"] == pytest.approx([0.15 * 3**0.5 / 2, -0.075, 0.45])

    page.locator("#lines .entry", has_text="MOVE TO {30").click()
    page.locator("#file", has_text="line 4").wait_for()
    assert page.inner_text("#io output") == "OFF"
    page.click("#play")
    page.locator("#clock", has_text=f"{controller.time_s:.2f} /").wait_for()  # a slow machine skips frames on the way

    plot = page.locator("#tool .nsewdrag")
    plot.scroll_into_view_if_needed()
    box = plot.bounding_box()
    page.mouse.click(box["x"] + box["width"] * 1.5 / controller.time_s, box["y"] + 40)
    page.locator("#file", has_text="line 6").wait_for()
    assert page.inner_text("#play") == "Play"
    page.mouse.down()
    page.mouse.move(box["x"] + box["width"] * 0.7, box["y"] + 40, steps=2)
    page.mouse.up()
    page.locator("#unzoom").wait_for()
    start, end = page.evaluate("document.querySelector('#axes .plot').layout.xaxis.range")
    assert end - start < controller.time_s / 2


def test_two_arms_of_other_structures(tmp_path, show):
    (tmp_path / "cell.toml").write_text(CELL)
    controller = pdlang.Controller(cell=tmp_path / "cell.toml")
    controller.load_source(program("MOVE TO {-30, 80, 50, 0, 400}\nMOVE ARM[2] RELATIVE VEC(0, 0, 30) IN BASE"))
    controller.run(recorders=[ReportFile(tmp_path / "run.html")])
    page = show((tmp_path / "run.html").as_uri())

    seek(page, 0.01)
    assert [text[-2:] for text in page.locator("#axes output").all_inner_texts()] == ["0°", "0°", "mm", "0°", "mm"]
    places = drawn(page)
    assert places["link0"] == pytest.approx([0, 0, 0], abs=1e-3)
    assert places["arm2.link0"] == pytest.approx([1.5, 0, 0])
    page.get_by_role("button", name="Arm 2: delta").click()
    assert page.locator("#axes output").count() == 3
    assert "ARM[2]" in page.locator("#lines").inner_text()


def test_dynamics(tmp_path, show):
    controller = pdlang.Controller(backend="dynamic", control="pid")
    controller.load_source(program("CYCLE\nMOVE TO {20, 10, -90, 0, 90, 0}\nMOVE TO {0, 0, -90, 0, 90, 0}"))
    (figures,) = controller.run(2, recorders=[ReportFile(tmp_path / "run.html")]).figures["axis_control"]
    page = show((tmp_path / "run.html").as_uri())

    shoulder = figures["axes"][1]
    share = f"{100 * shoulder['peak_torque'] / shoulder['torque_limit']:.0f} %"
    assert f"{figures['path_error_mm']:.3f} mm" in page.inner_text("#strays")
    assert share in page.locator("#drives tr").nth(1).inner_text()
    assert page.evaluate("[...byId('energy').data[0].y]") == pytest.approx(figures["cycle_energy_j"])
    plotted_error = float(page.locator("#tool small").nth(1).inner_text().split()[1])
    assert plotted_error == pytest.approx(figures["tracking_error_mm"], rel=1e-3)
    page.get_by_role("button", name="Torque").click()
    assert page.locator("#axes small").nth(1).inner_text() == f"peak {share} of limit"
