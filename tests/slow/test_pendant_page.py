"""The pendant's page, in Chromium."""

import math
from contextlib import ExitStack
from functools import partial
from pathlib import Path

import numpy as np
import pytest
from support.pendant_page import drag_arrow, handle_pixel, pixel_of, served, shows_position
from support.running import program
from support.toy_drive import ToyDrive

import pdlang

MARKUP = "<img src=x onerror=alert(1)>"
CELL = f"""
tool = [0, 0, 150, 0, 0, 0]
body = [
    {{name = "cup", on = "flange", cylinder = [20, 150], at = [0, 0, 75]}},
    {{name = "{MARKUP}", box = [400, 400, 500], at = [800, 0, 250]}},
    {{name = "dome", sphere = 200, at = [300, -800, 200]}},
    {{name = "drum", cylinder = [150, 300], at = [900, -650, 200, 0, 90, 0]}},
    {{name = "ramp", mesh = "ramp.obj", at = [700, 500, 600]}},
]
"""
RAMP = "v 0 0 100\nv 300 0 0\nv 300 300 0\nv 0 300 100\nf 1 2 3\nf 1 3 4\n"
BODY = f"WRITE ('{MARKUP}', NL)\nWAIT FOR $DIN[1]\n$DOUT[2] := $AIN[1] = 7\nMOVE TO pick  -- {MARKUP}"
HOME = 797.07, 0, 925


@pytest.fixture
def open_pendant(tmp_path, monkeypatch, show):
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "state"))
    monkeypatch.chdir(tmp_path)
    Path("demo.pdl").write_text(program(BODY, "VAR pick : POSITION"))
    Path("ramp.obj").write_text(RAMP)
    with ExitStack() as cleanup:

        def opener(cell=CELL, **options):
            Path("demo.toml").write_text(cell)
            pendant = cleanup.enter_context(served("demo.pdl", **options))
            page = show(pendant.url)
            page.set_viewport_size({"width": 1200, "height": 640})
            page.wait_for_function("live.stage.camera.aspect < 1.4")
            return pendant, page

        yield opener


def sign(page, text):
    page.locator("#sign", has_text=text).wait_for()


def position(pendant):
    return pendant.thread.snapshot.arm.position


def test_the_gizmo_drags_and_turns_the_tool_and_says_what_is_in_the_way(open_pendant):
    pendant, page = open_pendant()
    drag_arrow(page, "z", -600)
    sign(page, f"cup would hit {MARKUP}")
    assert position(pendant)[:3] == pytest.approx([*HOME[:2], 500.6], abs=0.1)
    page.wait_for_function("live.stage.picture.bodies.some(({ kind }) => kind === 'ghost')")
    page.keyboard.press("Escape")
    page.mouse.up()
    shows_position(page, *HOME)

    drag_arrow(page, "x", 900)
    sign(page, "out of reach")
    page.keyboard.press("Escape")
    page.mouse.up()
    shows_position(page, *HOME)

    page.mouse.move(*handle_pixel(page, "ring z"))  # where it is nearest to the camera
    x, y, _ = np.array(page.evaluate("live.stage.camera.eye")) * 1000 - HOME
    heading = math.atan2(y, x) + math.radians(30)
    goal = pixel_of(page, *(HOME + 200 * np.array([math.cos(heading), math.sin(heading), 0])))
    page.mouse.down()
    page.keyboard.down("Shift")
    page.mouse.move(*goal)
    page.mouse.up()
    page.keyboard.up("Shift")
    pendant.until(lambda now: now.arm.position[5] == pytest.approx(-30))
    assert position(pendant)[:5] == pytest.approx([*HOME, 0, 180])

    page.get_by_label("Axis 5", exact=True).fill("2")
    sign(page, "Near the wrist singularity")
    assert pendant.joints[4] == pytest.approx(2)


def test_a_click_puts_the_tool_on_a_surface_along_its_normal(open_pendant):
    pendant, page = open_pendant()
    page.click("#on-surface")
    page.fill("#stand-off input", "10")
    for point, normal_at, off_surface in [
        ((330, -830, 395), lambda tip: tip - (300, -800, 200), lambda tip: math.dist(tip, (300, -800, 200)) - 200),
        (
            (900, -690, 344),
            lambda tip: (tip - (0, -650, 200)) * (0, 1, 1),
            lambda tip: math.dist(tip[1:], (-650, 200)) - 150,
        ),
        ((850, 650, 650), lambda _: (1, 0, 3), lambda tip: (tip - (700, 0, 700)) @ (1, 0, 3) / 10**0.5),
    ]:
        page.mouse.click(*pixel_of(page, *point))
        pendant.until(lambda now, point=point: math.dist(now.arm.position[:3], point) < 40)
        tip, pose = np.array(position(pendant)[:3]), pdlang.Pose.from_mm_deg(*position(pendant)[:6])
        assert off_surface(tip) == pytest.approx(10, abs=0.02)
        assert -pose.to_matrix()[:3, 2] == pytest.approx(normal_at(tip) / np.linalg.norm(normal_at(tip)), abs=1e-4)


def test_a_second_tab_the_prompt_and_a_reload_all_keep_in_step(open_pendant, browser):
    pendant, page = open_pendant()
    with browser.new_page() as second:
        second.goto(pendant.url)
        pendant.type(":jog y 20\n:teach pick")
        second.locator(".taught", has_text="POS(797.07, 20, 925").wait_for()
        second.locator(".line i").get_by_text("7", exact=True).click()
        second.get_by_label("$AIN[1]").fill("7")
        second.keyboard.press("Enter")
        page.bring_to_front()
        page.locator(".line.breakpoint", has_text=MARKUP).wait_for()
        page.click("[data-press=run]")
        second.get_by_role("switch", name="$DIN[1]").click()
    page.locator("#status", has_text="stopped").wait_for()
    page.mouse.move(420, 200)
    page.mouse.wheel(0, 200)
    page.fill("#new-point input", "half typed")
    page.locator("#steps").get_by_text("100").click()
    page.wait_for_function("remembered('view').range === live.stage.camera.range")
    view = "[live.stage.camera.target, live.stage.camera.range]"
    before = page.evaluate(view), page.inner_text("#program"), page.inner_text("#messages")
    assert before[2].count(MARKUP) == 3  # written, and quoted at the breakpoint and at the stop

    page.reload()
    page.wait_for_selector("body[data-ready]")
    assert (page.evaluate(view), page.inner_text("#program"), page.inner_text("#messages")) == before
    assert page.input_value("#new-point input") == "half typed"
    assert page.locator(".line.current.breakpoint").count() == page.locator(".lamp.lit").count() == 1
    page.get_by_label("Jog z back").press("Enter")
    shows_position(page, 797.07, 20, 825)
    page.click("#save")
    pendant.until(lambda now: not now.unsaved_points)
    assert "Y: 20 " in Path("demo.lsv").read_text()


def test_a_slow_page_drops_stale_drags_and_teaches_after_the_last(open_pendant):
    pendant, page = open_pendant()
    held, sent = [], []
    page.on("request", lambda request: request.method == "POST" and sent.append(request.post_data_json))
    page.route("**/command", lambda route: route.continue_() if held else held.append(route))
    drag_arrow(page, "z", -100)
    page.mouse.up()
    for value in range(1, 9):
        page.get_by_label("Axis 1", exact=True).fill(str(value))
    page.get_by_label("Teach pick here").click()
    assert pendant.joints[0] == 0
    held[0].continue_()
    page.locator(".taught", has_text="unsaved").wait_for()
    assert [message["do"] for message in sent] == ["drag", "drag", "slide", "teach"]
    assert pendant.joints[0] == pytest.approx(8)
    assert f"{position(pendant)[1]:.2f}"[:-1] in page.inner_text(".taught")

    taught = page.inner_text(".taught")
    held.clear()
    page.get_by_label("X", exact=True).fill("5000")
    page.get_by_label("Teach pick here").click()
    held[0].continue_()
    sign(page, "so pick is not taught")
    assert ([message["do"] for message in sent[4:]], page.inner_text(".taught")) == (["position"], taught)


@pytest.mark.parametrize("ending", ["let go", "closed", "frozen"])
def test_a_held_jog_ends_with_the_press_or_the_page(open_pendant, ending):
    pendant, page = open_pendant(cell="")
    pendant.type(":override 20")
    page.evaluate("live.stage.draw = () => {}")  # drawing without a graphics card could itself end the jog
    page.get_by_label("Jog j1 forwards").hover()
    page.mouse.down()
    pendant.until(lambda now: now.arm.joints[0] > 10)  # which takes longer than a jog lasts by itself
    if ending == "let go":
        page.mouse.up()
    elif ending == "closed":
        page.close()
    else:
        page.evaluate("for (const end = Date.now() + 1500; Date.now() < end; );")
    pendant.until(lambda now: not now.is_busy)
    assert pendant.joints[0] < 60
    assert not any("stopped after" in str(reply) for reply in pendant.replies)


def test_a_click_on_a_jog_button_is_one_step(open_pendant):
    _, page = open_pendant(cell="")
    page.evaluate("live.stage.draw = () => {}")
    page.get_by_label("Jog x back").click()
    shows_position(page, 787.07, 0, 1075)


def test_the_second_arm_is_chosen_and_dragged(open_pendant):
    pendant, page = open_pendant(cell='[arm2]\nrobot = "iiwa7"\nbase = [0, -1500, 0, 0, 0, 0]')
    page.get_by_role("button", name="Arm 2").click()
    page.get_by_label("Axis 7", exact=True).wait_for()
    x, y, z = position(pendant)[:3]
    drag_arrow(page, "z", -150)
    page.mouse.up()
    pendant.until(lambda now: now.arm.position[2] < z - 100)
    assert position(pendant)[:2] == pytest.approx([x, y], abs=0.01)


def test_an_arm_with_mass_is_moved_and_not_through_a_body(open_pendant):
    pendant, page = open_pendant(backend="dynamic")
    for letter, value in (("Y", -330), ("Z", 400)):
        page.get_by_label(letter, exact=True).fill(str(value))
        page.keyboard.press("Enter")
    pendant.until(lambda now: math.dist(now.arm.position[:3], (797, -330, 400)) < 2)
    page.get_by_label("Y", exact=True).fill("330")
    page.keyboard.press("Enter")
    page.locator("#messages", has_text="on the way there").wait_for()
    assert position(pendant)[1] == pytest.approx(-330, abs=2)


def test_with_a_real_arm_the_page_only_shows(open_pendant, tmp_path):
    pendant, page = open_pendant(cell="", robot="comau-six", backend=partial(ToyDrive, folder=tmp_path), enable=True)
    assert "only shows" in page.inner_text("#only-shows")
    assert page.locator(".column :is(button, input):enabled").count() == 0
    assert not page.locator("#gizmo").is_visible()
    assert not page.locator("#transport").is_visible()
    assert page.input_value("[aria-label='Value of axis 1']") == f"{pendant.joints[0]:.2f}"
