"""Weaving. Every run also goes through the checker of axis limits."""

import numpy as np
import pytest
from support.checker import distance_to_polyline
from support.motions import chain, close, seconds
from support.running import down, run
from support.welding import weave

SEAM = f"MOVE JOINT TO {down(800, -50)}\nMOVE LINEAR TO {down(800, 53)}"
PATH = "TYPE stop = NODEDEF\n$MAIN_POS\n$WEAVE_NUM\nENDNODEDEF\nVAR bead : PATH OF stop\ni : INTEGER"


def rises(offsets, level=1.5):
    return np.flatnonzero(np.diff((offsets > level).astype(int)) == 1)


@pytest.mark.parametrize(("law", "smooth"), [("trapezoid", "TRUE"), ("trapezoid", "FALSE"), ("s-curve", "TRUE")])
def test_a_line_swings_at_its_speed_and_ends_on_its_target(law, smooth):
    done = run(weave(RIGHT_AMP=1, SMOOTH=smooth) + SEAM, time_law=law)
    x, y, z = (done.xyz[done.during("LINEAR")] - (800, 0, 600)).T
    assert close([x.min(), x.max()], (-3, 1), 0.005)  # along +Y with the tool down, left is -X
    assert close(z, 0, 0.005)
    assert x[np.abs(x) > 0.5][0] < 0
    assert close(np.diff(y[rises(-x)]), 10, 0.05)
    assert close(np.diff(y[(y > -45) & (y < 45)]) / 0.002, 20, 0.4)
    assert close(done.xyz[-1], (800, 53, 600), 1e-5)


def test_dwells_and_the_speed_across_set_the_wave():
    done = run(weave(0, TRV_SPD=0.03, LEFT_DWL=200, CNTR_DWL=50, RIGHT_DWL=100) + SEAM)
    x = done.xyz[done.during("LINEAR"), 0] - 800
    first, second = rises(-x)[1:3]
    assert seconds(range(first, second)) == pytest.approx(12 / 30 + 0.4, abs=0.004)
    for level, dwell_s in ((-3, 0.2), (0, 0.1), (3, 0.1)):
        assert seconds(np.flatnonzero(np.abs(x[first:second] - level) < 2e-5)) == pytest.approx(dwell_s, abs=0.012)


def test_the_plane_turns_the_swing_about_the_path():
    done = run(weave(PLANE=90) + SEAM)
    x, _, z = (done.xyz[done.during("LINEAR")] - (800, 0, 600)).T
    assert close(x, 0, 0.005)
    assert close([z.min(), z.max()], (-3, 3), 0.005)


def test_the_wave_goes_on_across_blends_and_round_an_arc():
    line = f"MOVE JOINT TO {down(700, -37)}\nMOVEFLY LINEAR TO {down(700, 0)} ADVANCE"
    done = run(f"{weave()}{line}\nMOVE CIRCULAR TO {down(800, 0)} VIA {down(750, 50)}")
    x, y, _ = (done.xyz[done.after("JOINT")] - (750, 0, 0)).T
    offsets = np.where(y < 0, -x, np.hypot(x, y))[:-150] - 50
    assert close([offsets.min(), offsets.max()], (-3, 3), 0.2)  # the blend leaves the arc by that much
    assert close(np.diff(rises(offsets)) * 0.002, 0.5, 0.012)


def test_the_wave_goes_on_along_a_curve_and_through_a_hold():
    points = [(800 + round(0.02 * (k % 2), 2), k, 600) for k in range(120)]
    hold = "CONDITION[1]:\nWHEN $TIMER[1] > 3000 DO LOCK\nENDCONDITION\n"
    hold += "CONDITION[2]:\nWHEN $TIMER[1] > 3500 DO go_on"
    done = run(
        f"{hold}\nENDCONDITION\nENABLE CONDITION[1], CONDITION[2]\n{weave()}{chain(points, speed=0.02, distance=1)}",
        "ROUTINE go_on\nBEGIN\nUNLOCK; RESUME\nEND go_on",
    )
    x, y, _ = (done.xyz[done.after("JOINT")] - (800, 0, 0)).T
    assert done.speed[done.after("JOINT")[500:-500]].min() == 0
    assert close(np.diff(y[rises(x)]), 10, 0.1)
    assert close([x.min(), x.max()], (-3, 3), 0.05)
    assert close(done.xyz[-1], points[-1], 1e-5)


def test_a_node_switches_the_weave_on_and_off():
    nodes = f"""$WEAVE_NUM := 0; $MOVE_TYPE := LINEAR; NODE_APP(bead, 3); MOVE JOINT TO {down(800, 0)}
        FOR i := 1 TO 3 DO
          bead.NODE[i].$MAIN_POS := POS(800, 43 * i, 600, 0, 180, 0, ''); bead.NODE[i].$WEAVE_NUM := 2 * (1 - i MOD 2)
        ENDFOR
        MOVE ALONG bead WITH $FLY_TRAJ = FLY_FROM, $FLY_DIST = 5"""
    done = run(weave() + nodes, PATH)
    x, y, _ = (done.xyz[done.during("ALONG")] - (800, 0, 0)).T
    assert close(x[(y < 37.9) | (y > 91.1)], 0, 0.001)
    assert close([x.min(), x.max()], (-3, 3), 0.005)


def test_a_corner_that_turns_into_a_stop_goes_back_to_the_seam_first():
    corners = [(800, 0, 600), (800, 33, 600), (850, 33, 600)]
    moves = chain(corners, speed=0.02, distance=1).replace("ADVANCE\n", "ADVANCE\nDELAY 3000\n")
    done = run(weave() + moves)
    assert np.linalg.norm(done.xyz - corners[1], axis=1).min() < 1e-4
    assert distance_to_polyline(done.xyz[done.after("JOINT")], corners).max() < 3.01


def test_a_cycle_weaves_alike_whatever_the_phase_at_its_corners():
    loop = f"""FOR i := 1 TO 4 DO
          MOVEFLY LINEAR TO {down(800, 33)} ADVANCE
          MOVEFLY LINEAR TO {down(830, 33)} ADVANCE WITH $LIN_SPD = 0.02 + i * 0
          MOVEFLY LINEAR TO {down(800, 0)} ADVANCE WITH $LIN_SPD = 0.02 + i * 0
        ENDFOR"""
    done = run(f"{weave()}$FLY_DIST := 3; MOVE JOINT TO {down(800, 0)}\n{loop}", "VAR i : INTEGER")
    assert close(done.xyz[-1], (800, 0, 600))


@pytest.mark.parametrize(
    ("settings", "move", "words"),
    [
        (weave(0), "TO " + down(800, 50), "WV_TRV_SPD is 0"),
        (weave(LEFT_DWL=600), "TO " + down(800, 50), "the dwells take 12 mm"),
        (weave(LENGTH_WAVE=0.01), "TO " + down(800, 50), "the least is 0.1"),
        (weave(LENGTH_WAVE=0.1), "TO " + down(800, 500), "5,000 waves"),
        (weave(HEIGHT=2), "TO " + down(800, 50), "WV_HEIGHT is not supported"),
        (weave(), "AWAY 50", "no direction"),
    ],
)
def test_a_weave_that_cannot_be_made_is_refused_at_its_move(settings, move, words):
    error = run(f"{settings}MOVE JOINT TO {down(800, -50)}\nMOVE LINEAR {move}", fails=True).error
    assert words in error.message
    assert error.line == 5


def test_an_entry_can_be_copied_and_changed():
    copying = "$WEAVE_TBL[3] := $WEAVE_TBL[2]; $WEAVE_TBL[3].WV_LEFT_AMP := 1; $WEAVE_NUM := 3\n"
    done = run(weave() + copying + SEAM + "\nWRITE ($WEAVE_TBL[2].WV_LEFT_AMP)")
    x = done.xyz[done.during("LINEAR"), 0] - 800
    assert close([x.min(), x.max(), float(done.out)], (-1, 3, 3), 0.005)
