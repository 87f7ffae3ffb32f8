"""Calibrating by touches, keeping the result, and points that were taught in other frames."""

import tomllib
from pathlib import Path

import pytest

import pdlang

TIP = "POS(12, -7, 150, 0, 0, 0)"
SPIKE = "800, 0, 700"
SIDES = ("0, 180, 0", "0, 145, 0", "90, 150, 90", "-90, 150, -90")
FRAME = "".join(
    f"MOVE TO POS({place}, 0, 180, 0)\n:touch\n" for place in ("800, 0, 700", "800, 200, 700", "700, 30, 700")
)


def touch(side, place=SPIKE, number=""):
    return f"MOVE TO POS({place}, {side}) WITH $TOOL = {TIP}\n:touch {number}\n"


TOOL = ":calibrate tool\n" + "".join(map(touch, SIDES))


def cell():
    return tomllib.loads(Path("demo.toml").read_text())


def test_a_calibrated_tool_and_frame_are_there_for_the_next_run(teach):
    script = f"{TOOL}:calibrate frame\n{FRAME}:teach p\n:save\n:run"
    done = teach(script, "MOVE TO p", "VAR p : POSITION", judged=False)
    assert "warning" not in done.remarks
    assert "Touch 2 of 4: turn the tool" in done.remarks
    assert cell() == {"format": 1, "tool": [12, -7, 150, 0, 0, 0], "uframe": [800, 0, 700, 0, 0, 90]}
    with pdlang.Controller() as controller:
        controller.load("demo.pdl")
        controller.run()
        assert controller.joints_deg == pytest.approx(done.joints, abs=1e-4)


def test_a_bad_touch_is_named_and_can_be_replaced(teach):
    touches = touch(SIDES[0]) + touch(SIDES[1]) + touch(SIDES[2], "800, 0, 715") + touch(SIDES[3])
    done = teach(f":calibrate tool\n{touches}$TOOL.z\n{touch(SIDES[2], number=3)}$TOOL.z", judged=False)
    assert "replace the worst by :touch" in done.remarks
    assert done.answers == ["0.0", "150.0"]
    assert "these frames are not saved: $TOOL" in done.remarks


def test_touches_that_turn_about_one_axis_fix_no_tool(teach):
    touches = "".join(touch(f"0, 180, {turn}") for turn in (0, 30, 60, 90))
    assert "too alike" in teach(f":calibrate tool\n{touches}", judged=False).remarks


def test_a_scara_finds_its_tip_but_not_its_length(teach):
    turns = "".join(f"MOVE ABOUT VEC(0, 0, 1) BY 40 IN TOOL WITH $TOOL = {TIP}\n:touch\n" for _ in range(4))
    done = teach(f"$TOOL.z := 80\n:calibrate tool\n{turns}$TOOL", robot="scara", judged=False)
    assert done.answers == ["POS(12, -7, 80, 0, 0, 0, '')"]


@pytest.mark.parametrize(
    ("script", "complaint"),
    [
        (":touch", "nothing is being calibrated"),
        (":calibrate tool\n:touch\n:jog z 5\n:touch", "points almost as in touch 1"),
        (":calibrate frame\n:touch\n:jog x 5\n:touch", "10 mm from the origin, not 5.0"),
        (":calibrate frame\n:touch\n:jog x 50\n:touch\n:jog x 50\n:touch", "10 mm from the X axis"),
        (":calibrate frame\n:jog j9 1\n:touch", "the touch does not count"),
        (":calibrate frame\n:touch\n:undo\n:touch 2", "there is no touch 2 yet"),
        ("$TOOL_RMT := TRUE\n:calibrate tool", "a remote tool"),
        (":keep tool", "there is no cell file yet"),
        ("VAR p : POSITION\np := POS(1, 2, 3, 0, 0, 0)\n:goto p taught", "are not known"),
    ],
)
def test_what_is_of_no_use_is_refused(teach, script, complaint):
    assert complaint in teach(script, ok=False, judged=False).remarks


def test_a_result_can_be_taken_back(teach):
    done = teach(f"$UFRAME.x := 5\n:calibrate frame\n{FRAME}:calibrate cancel\n:save\n$UFRAME.x", "", judged=False)
    assert (done.answers, Path("demo.toml").exists()) == (["5.0"], False)


@pytest.mark.parametrize("into", ["", "pallet"])
def test_undo_after_the_last_touch_takes_back_that_touch_and_no_point(teach, into):
    again = "MOVE TO POS(900, 30, 700, 0, 180, 0)\n:touch"
    script = f":teach p\n:calibrate frame {into}\n{FRAME}:undo\n$UFRAME.x\np.z\n:save\n:points\n{again}\n$UFRAME.e"
    done = teach(script, "", "VAR p, pallet : POSITION", judged=False)
    assert [done.answers[index] for index in (0, 1, -1)] == ["0.0", "1075.0", "180.0"]
    assert done.answers[-2].split() == ["pallet", "not", "taught"]
    assert not Path("demo.toml").exists()


def test_a_saved_result_that_is_undone_is_replaced_by_the_next_save(teach):
    teach(f":calibrate frame\n{FRAME}:save\n:undo\n:save", "", judged=False)
    assert cell()["uframe"] == [0] * 6


def test_undo_takes_back_touches_and_points_in_their_order(teach):
    script = ":teach p\n:calibrate frame\n:touch\n:jog x 50\n:touch\n:jog y 50\n:touch 1\n:teach q\n:undo\n:undo"
    done = teach(script, judged=False)
    assert [touch.tip[1] for touch in done.bench.frames.calibration.touches] == pytest.approx([0, 0], abs=1e-6)
    assert list(done.bench.points.unsaved) == ["P"]
    done = teach(":teach p\n:calibrate frame\n:undo")
    assert (done.bench.frames.calibration, list(done.bench.points.unsaved)) == (None, ["P"])


def test_saving_points_of_a_replaced_frame_advises_to_reframe_them(teach):
    done = teach(f":teach p\n:calibrate frame\n{FRAME}:save", "", "VAR p : POSITION", judged=False)
    assert "or :reframe the points" in done.remarks


def test_a_frame_can_be_kept_as_a_point(teach):
    teach(f":calibrate frame pallet\n{FRAME}:save", "$UFRAME := pallet", "VAR pallet : POSITION", judged=False)
    assert teach(":run\n$UFRAME").answers == ["POS(800, 0, 700, 0, 0, 90, '')"]
    assert not Path("demo.toml").exists()


def test_without_a_program_saving_names_the_cell(teach):
    teach(f":calibrate frame\n{FRAME}:save demo", judged=False)
    assert cell()["uframe"] == [800, 0, 700, 0, 0, 90]


@pytest.mark.parametrize(("encoding", "ending"), [("utf-8", "\n"), ("cp1252", "\r\n"), ("utf-16", "\r")])
def test_the_cell_file_keeps_all_but_the_frame(teach, encoding, ending):
    before = (
        "# Zelle für Paletten\ntool = [0, 0,  # centred\n  100, 0, 0, 0]  # gripper\n\n"
        "# second\n[arm2]\nbase = [0, 2000, 0, 0, 0, 0]\n\n# load\n[payload]\nmass_kg = 1\n"
    )
    Path("demo.toml").write_text(before, encoding, newline=ending)
    teach("$TOOL.z := 120.5\n:keep tool\n$UFRAME.x := 3\n:keep frame\n:arm 2\n$TOOL.x := 4\n:keep tool", "")
    after = before.replace("100", "120.5").replace("gripper\n", "gripper\nuframe = [3, 0, 0, 0, 0, 0]\n")
    after = after.replace("\n\n# load", "\ntool = [4, 0, 0, 0, 0, 0]\n\n# load")
    assert Path("demo.toml").read_bytes() == after.replace("\n", ending).encode(encoding)


def test_a_frame_that_something_else_would_replace_is_not_kept_in_silence(teach):
    assert "the program sets $TOOL itself" in teach(":keep tool", "$TOOL := POS(0, 0, 1, 0, 0, 0)").remarks
    Path("demo.toml").write_text('[set]\n"$TOOL" = [0, 0, 5, 0, 0, 0]\n')
    done = teach(":teach p\n:keep tool\n:save", ok=False)
    assert "this would replace the saved $TOOL" in done.remarks
    assert Path("demo.lsv").exists()


OTHER_FRAMES = "$TOOL := POS(0, 10, 80, 0, 20, 0)\n$UFRAME := POS(10, 20, 30, 45, 0, 0)\n"


@pytest.mark.parametrize(
    "script", [":goto p taught", ":goto p taught linear", ":use p\n:goto p", ":reframe stay\n:save\n:run"]
)
def test_a_point_is_reached_in_the_frames_in_which_it_was_taught(teach, script):
    first = teach(f"{OTHER_FRAMES}:jog y 50\n:teach p\n:save", "MOVE TO p", "VAR p : POSITION")
    done = teach(script)
    assert done.joints == pytest.approx(first.joints, abs=1e-3)
    assert "warning" not in done.remarks


def test_a_point_can_follow_a_new_frame(teach):
    script = ":teach p\n:save\n$UFRAME.y := 40\n:keep frame\n:goto p\n:reframe p follow\n:save"
    assert ":goto p taught uses" in teach(script, "MOVE TO p", "VAR p : POSITION").remarks
    done = teach(":run")
    assert done.xyz[-1, 1] == pytest.approx(40)
    assert "warning" not in done.remarks


def test_a_calibration_names_the_points_that_it_moves(teach):
    assert "goes to other places for p" in teach(f":teach p\n:calibrate frame\n{FRAME}", judged=False).remarks
