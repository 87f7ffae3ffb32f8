import pytest
from support.running import Recording, program

import pdlang

PLANT = program("DELAY 700\n$DIN[1] := ON\nCYCLE\nDELAY 1000", name="plant", attributes="NOHOLD")


def load(folder, cell, body="", **options):
    (folder / "demo.pdl").write_text(program(body, "VAR n : INTEGER"))
    (folder / "Plant.pdl").write_text(PLANT)
    (folder / "demo.toml").write_text(cell, encoding="utf-8-sig")
    controller = pdlang.Controller(**options)
    controller.load(folder / "demo.pdl")
    return Recording(controller)


def test_the_start_of_a_cell_that_names_no_robot_is_that_of_the_chosen_one(tmp_path):
    start = [0, 30, 0, -60, 0, 60, 0]
    controller = load(tmp_path, f"start = {start}", robot="iiwa7").controller
    assert controller.joints_deg == pytest.approx(start)
    assert "comau-six has 6 axes" in pdlang.check(tmp_path / "demo.pdl")[0].message


def test_the_cell_beside_a_program_applies(tmp_path):
    cell = """
        robot = "comau-ns12"
        base = [0, 0, 500, 0, 0, 0]
        tool = [0, 0, 100, 0, 0, 0]
        start = [0, 0, -90, 0, 90, 0]
        payload.mass_kg = 2
        set = { "DIN[2]" = true, n = 3 }"""
    controller = load(tmp_path, cell).controller
    assert controller.position[:3] == pytest.approx([300 + 830, 0, 500 + 600 + 700 + 185 - 120 - 100])
    assert (controller.variables["$TOOL_MASS"], controller.ports["DIN[2]"], controller.variables["n"]) == (2, True, 3)


def test_the_robot_named_by_the_user_wins(tmp_path):
    assert load(tmp_path, 'robot = "comau-ns12"', robot="comau-edo").controller.robot.name == "comau-edo"


def test_a_plant_drives_inputs_and_does_not_keep_the_run_alive(tmp_path):
    done = load(tmp_path, 'plants = ["plant"]', "WAIT FOR $DIN[1]").run()
    assert (done.result.status, done.result.time_s) == ("finished", pytest.approx(0.7))


def test_a_wait_that_the_plant_never_ends_is_reported(tmp_path):
    load(tmp_path, 'plants = ["plant"]')
    controller = pdlang.Controller(cell=tmp_path / "demo.toml")
    controller.load_source(program("WAIT FOR $DIN[9]"))
    with pytest.raises(pdlang.BlockedError, match=r"--set '\$DIN\[9\]=ON'"):
        controller.run()


def test_only_a_plant_may_assign_inputs():
    controller = pdlang.Controller()
    controller.load_source(PLANT)
    with pytest.raises(pdlang.RunError, match="only a plant program"):
        controller.run()


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ('robott = "comau-six"', "unknown key `robott`"),
        ("tool = [0, 0, 100]", "length 6"),
        ("tool = [0, 0, nan, 0, 0, 0]", "tool"),
        ("payload.mass_kg = -1", "mass_kg"),
        ("start = [0, 0, 90, 0, 0, 0]", "axis 3"),
        ("start = [0]", "6 axes"),
        ('robot = "comau-sx"', "did you mean comau-six?"),
        ('plants = ["absent"]', "cannot find the plant program absent"),
        ('set = { "DIN[1]" = 7 }', "not a BOOLEAN"),
        ("robot = comau-six", "not valid TOML"),
        ("format = 2", "format"),
    ],
)
def test_a_mistake_in_a_cell_names_its_line(tmp_path, text, words):
    with pytest.raises(pdlang.PdlError) as caught:
        load(tmp_path, f"# the cell\n{text}")
    assert (caught.value.file, caught.value.line) == (str(tmp_path / "demo.toml"), 2)
    assert words in str(caught.value)
