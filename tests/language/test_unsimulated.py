"""What a real controller has and pdlang does not: every name is known, and nothing is left out in silence."""

import pytest
from support.running import load, program, run

import pdlang
from pdlang.language.builtins import builtins
from pdlang.language.constants import CONSTANTS
from pdlang.language.system_variables import known_names, system_variables
from pdlang.language.unsimulated import unsimulated_builtins
from pdlang.runtime.builtins import implementations

LINE = "MOVE LINEAR AWAY 20"
JOINT = "MOVE JOINT BY {5}"
NODES = "TYPE stop = NODEDEF\n$MAIN_POS\n$MOVE_TYPE\n{}\nENDNODEDEF\nVAR seam : PATH OF stop"
ONE_NODE = "NODE_APP(seam)\nseam.NODE[1].$MAIN_POS := ARM_POS\nseam.NODE[1].$MOVE_TYPE := LINEAR\n"


@pytest.fixture
def check(tmp_path):
    def checked(body, declarations="VAR n : INTEGER"):
        (tmp_path / "demo.pdl").write_text(program(body, declarations))
        return pdlang.check(tmp_path / "demo.pdl")

    return checked


def warnings_of(done):
    return [found.message for found in done.diagnostics if found.severity == "warning"]


@pytest.mark.parametrize(
    "setting",
    [
        "$WEAVE_TYPE := 1",
        "$CONV_DIST[1] := 0.2",
        "$SEAMTRACK := TRUE",
        "$SFRAME := POS(0, 0, 10, 0, 0, 0)",
        "$JERK[1] := 50",
        "$LIN_DEC_LIM := 0.5",
        "$LIN_SPD_RT_OVR := 0",
        "$STRK_END_P[1] := 10",
        "$STRK_END_SYS_N[1] := 0",
        "$LASER1D_PWR := 1",
        "$A_ALONG_1D[12] := 1024",
    ],
)
def test_a_setting_stops_the_first_move_that_it_would_change(setting):
    done = run(f"{setting}\nWRITE ('set')\n{LINE}", fails=True)
    name = setting.split()[0].split("[")[0]
    assert (done.out, done.error.line) == ("set", 5)
    assert done.error.message.startswith(f"{name}, set at demo.pdl:3, is not supported")
    assert done.controller.joints_deg == pytest.approx(done.start)


@pytest.mark.parametrize(
    ("body", "words"),
    [
        (f"{LINE} WITH $WEAVE_TYPE = 1", "$WEAVE_TYPE, set in the WITH"),
        (f"BIT_SET($GLOOP_ALONG_1D[20], 7)\n{JOINT}", "$GLOOP_ALONG_1D"),
        (f"$JERK[1] := 5\n$JERK[2] := 5\n$JERK[1] := 0\n{JOINT}", "demo.pdl:4"),
        (f"$SPD_OPT := SPD_FIRST\n{LINE}", "$SPD_OPT = SPD_FIRST"),
        (f"{LINE} WITH $ORNT_TYPE = RPY_WORLD", "$ORNT_TYPE = RPY_WORLD"),
        (f"$HAND_TYPE[1, 1] := 3\n{JOINT}\nOPEN HAND 1", "$HAND_TYPE"),
        ("$SLO[1] := ON", "$SLO"),
        ("$CNTRL_INIT := 1", "$CNTRL_INIT"),
        ("OPEN FILE $WORD[1] ('NULL:', 'rw') WITH $FL_PASSALL = TRUE", "$FL_PASSALL"),
        ("CONDITION[1] SCAN(5):\nWHEN $DIN[1] DO $DOUT[1] := ON\nENDCONDITION", "SCAN(5)"),
    ],
)
def test_a_run_refuses_what_a_dry_run_lists_and_check_foresees(body, words, check):
    assert words in run(body, fails=True).error.message
    [stub] = run(body, stub_missing=True).result.figures["stubs"]
    assert {found.severity for found in check(body) if stub["name"] in found.message} == {"warning"}


def test_a_field_of_a_node_is_refused_too():
    body = ONE_NODE + "seam.NODE[1].$WEAVE_TYPE := {}\nMOVE ALONG seam"
    assert "node 1: $WEAVE_TYPE" in run(body.format(1), NODES.format("$WEAVE_TYPE"), fails=True).error.message
    run("$WEAVE_TYPE := 1\n" + body.format(0), NODES.format("$WEAVE_TYPE"))


@pytest.mark.parametrize(
    "body",
    [
        "$WEAVE_TYPE := 0; $SEAMTRACK := FALSE; $CONV_DIST[1] := 0; $SLO[1] := OFF; $LIN_SPD_RT_OVR := 100",
        "$SFRAME := POS(0, 0, 0, 0, 0, 0); $SING_CARE := FALSE; $STRK_END_P[1] := $STRK_END_P[1]",
        "BIT_CLEAR($GLOOP_ALONG_1D[20], 7); BIT_SET($A_ALONG_1D[1], 4); $CNTRL_INIT := 0x400000",
        f"$WEAVE_TYPE := 1\n{JOINT}\n{LINE} WITH $WEAVE_TYPE = 0\n$WEAVE_TYPE := 0",
        "$JERK[1] := 5\nPOS_IN_RANGE(ARM_POS, $BIT[1])\n$JERK[1] := 0",
        "$IREG[1] := 7",
        "$SING_CARE := TRUE",
    ],
)
def test_what_changes_no_move_is_harmless(body):
    assert not run(f"{body}\n{LINE}").diagnostics


def test_the_tuning_of_a_feature_that_is_off_only_warns():
    done = run(f"$WEAVE_TYPE_NOMOT := 1\n$WEAVE_TYPE_NOMOT := 2\n{LINE}")
    assert warnings_of(done) == ["$WEAVE_TYPE_NOMOT has no effect here"]


def test_each_arm_has_its_own_settings(tmp_path):
    (tmp_path / "cell.toml").write_text('[arm2]\nrobot = "comau-six"\nbase = [0, 3000, 0, 0, 0, 0]\n')
    body = f"$ARM_DATA[2].JERK[1] := 5\n{JOINT}\nMOVE ARM[2] BY {{5}}"
    assert run(body, fails=True, cell=tmp_path / "cell.toml").error.line == 5


def test_a_setting_from_the_host_stops_a_run_of_flying_moves():
    recording = load("MOVEFLY LINEAR AWAY 10 ADVANCE\n" * 30)
    recording.controller.set("$WEAVE_TYPE", 1, at_s=0.05)
    assert "$WEAVE_TYPE" in recording.run(fails=True).error.message


@pytest.mark.parametrize("name", ["$ODO_METER", "$FOLL_ERR[1]", "$PROG_TIMER_X[1]", "$IR_TBL[1].IR_REACHED"])
def test_what_changes_by_itself_is_never_read_as_a_constant(name):
    assert "only a real controller knows" in run(f"{name} := 0\nDELAY 10\nWRITE ({name})", fails=True).error.message


def test_the_timers_in_seconds():
    done = run("DELAY 500\n$TIMER_S[1] := 10\nDELAY 3000\nWRITE ($TIMER_S[1])\nWAIT FOR $TIMER_S[1] >= 15")
    assert (done.out.strip(), done.result.time_s) == ("13", pytest.approx(5.5, abs=0.003))


def test_the_tables_hold_each_name_once():
    fields = [field.name for table in system_variables().values() for field in table.fields]
    assert len(known_names() + fields) == len({*known_names(), *fields}) > 721
    assert not unsimulated_builtins() & {*builtins(), *CONSTANTS}
    assert {name for name in builtins() if " " not in name} <= implementations().keys()


def test_real_names_pass_the_check(check):
    body = "n := ERR_SKIP\nn := $MAN_SCALE\nn := $PROG_CONDS[1]\nSELECT n OF\nCASE (DT_REAL):\nENDSELECT"
    assert {found.severity for found in check(body)} == {"warning"}


@pytest.mark.parametrize(
    ("line", "hint"),
    [
        ("$WEAVE_TYPO := 1", "$WEAVE_TYPE"),
        ("$WEAVE_TBL[1].WV_LEFT_AMPL := 1", "WV_LEFT_AMP"),
        ("n := WIN_YELOW", "WIN_YELLOW"),
        ("WIN_POPPUP('a')", "WIN_POPUP"),
    ],
)
def test_a_misspelt_name_is_an_error_with_a_hint(check, line, hint):
    [found] = check(line)
    assert (found.severity, found.hint) == ("error", f"did you mean {hint}?")


@pytest.mark.parametrize(
    "line",
    [
        "TREE_DEL('a')",
        "n := $ARM_SPACE",
        "n := $VERSION",
        "WRITE ($C_AREAL_1D[1])",
        "DV_CNTRL(5, 'COM1:')",
        "SYS_CALL('FD', 'a')",
        "SYS_CALL('ML/AS', 'a')",
        "OPEN FILE n ('NETU:', 'rw')",
        "DECODE('1', $MAN_SCALE)",
    ],
)
def test_check_warns_of_what_a_run_refuses(check, line):
    assert any("not supported" in found.message and found.place.line == 4 for found in check(line))
    assert "not supported" in run(line, "VAR n : INTEGER", fails=True).error.message


def test_check_is_silent_about_what_runs(check):
    body = "$WEAVE_TYPE := 0\nn := $WEAVE_TYPE\nSYS_CALL('ML/FULL', 'a')\nOPEN FILE n ('UD:a', 'w')\nDV_CNTRL(31, (n))"
    assert check(body + "\nSENSOR_TRK(TRUE, 1)\n$IREG[1] := $IREG[2]") == []


def test_the_other_spelling_of_the_speed_option():
    move = "MOVE LINEAR AWAY 100 WITH $LIN_SPD = 0.05"
    for body in (f"{move}, $SPD_EMT = SPD_LIN", f"$SPD_EMT := SPD_LIN\n{move}"):
        done = run(body)
        assert done.result.time_s == pytest.approx(2.02, abs=0.03)
        assert not done.diagnostics


@pytest.mark.parametrize(
    ("body", "name"),
    [
        (f"$LIN_SPD := 0.1\n{LINE}\n{LINE}", "$LIN_SPD"),
        (f"$SPD_OPT := SPD_ROT\n{LINE} WITH $LIN_SPD = 0.1", "$LIN_SPD"),
        (f"$SPD_OPT := SPD_LIN\n{JOINT} WITH $LIN_SPD = 0.1", "$LIN_SPD"),
        (f"$ROT_SPD := 0.1\n{LINE}", "$ROT_SPD"),
        (f"$FLY_TYPE := FLY_CART\n$FLY_DIST := 2\n{LINE}", "$FLY_DIST"),
        (f"$TOL_FINE := 0.1\n{LINE}", "$TOL_FINE"),
    ],
)
def test_an_ignored_setting_gets_one_warning(check, body, name):
    [foreseen] = check(body)
    assert foreseen.message.startswith(f"{name} is ignored")
    assert warnings_of(run(body)) == [foreseen.message]


def test_a_run_sees_an_ignored_speed_that_check_cannot(check):
    body = f"$LIN_SPD := 0.1\nIF $DIN[1] THEN\n$SPD_OPT := SPD_LIN\nENDIF\n{LINE}"
    assert check(body) == []
    assert "$SPD_OPT is SPD_LIN" in warnings_of(run(body))[0]


@pytest.mark.parametrize(
    ("body", "declarations"),
    [
        (f"$LIN_SPD := 0.1\n{JOINT}\n$SPD_OPT := SPD_LIN\n{LINE}\n$SPD_OPT := SPD_CONST\n{LINE}", ""),
        (f"$FLY_DIST := -1\n{LINE}", ""),
        (f"$LIN_SPD := 0.1\n{ONE_NODE}seam.NODE[1].$SPD_EMT := SPD_LIN\nMOVE ALONG seam", NODES.format("$SPD_EMT")),
    ],
)
def test_a_setting_that_counts_gets_no_warning(check, body, declarations):
    assert check(body, declarations) == [] == run(body, declarations).diagnostics


def test_a_speed_counts_under_an_option_that_the_host_sets():
    recording = load(f"$LIN_SPD := 0.1\n{LINE}")
    recording.controller.set("$SPD_OPT", CONSTANTS["SPD_LIN"])
    assert not recording.run().diagnostics


def test_a_slip_of_the_host_is_not_taken_for_a_variable_that_is_not_simulated():
    with pytest.raises(pdlang.PdlError, match="not declared"):
        load(LINE).controller.variables["j"] = 0


CURRENT = "VAR x : REAL\nn : INTEGER\ns : STRING[20]\np : POSITION\nall : ARRAY[6] OF REAL"


@pytest.mark.parametrize(
    "use",
    [
        "IF x > 2 THEN\nENDIF",
        "WAIT FOR ABS($MTR_CURR[2]) > 2",
        "$DOUT[1] := x = 0",
        "$AOUT[1] := ROUND(x)",
        "n := TRUNC(x)",
        "x := SIN(x)",
        "x := x ** 2",
        "x += 1",
        "all := $MTR_CURR; $DOUT[1] := all[1] < 1",
        "ENCODE (s, x)",
        "MOVE LINEAR AWAY x",
        "MOVE BY {x}",
        "p := ARM_POS; p.x := x; MOVE TO p",
        "$LIN_SPD := x",
    ],
)
def test_nothing_depends_on_a_motor_current(use):
    assert "$MTR_CURR" in run(f"x := $MTR_CURR[1]\n{use}", CURRENT, fails=True).error.message


def test_a_motor_current_may_be_passed_on(check):
    body = "x := $CRNT_DATA[1].MTR_CURR[1]\nWRITE (x)"
    done = run(body, CURRENT)
    assert (float(done.out), done.controller.variables["x"]) == (0, 0)
    assert "$MTR_CURR is not simulated" in check(body, CURRENT)[0].message


WRIST_CROSSING = "MOVE TO {0, 0, -90, 0, -20, 0}\np := ARM_POS\nMOVE TO {0, 0, -90, 0, 20, 0}\n$CNFG_CARE := FALSE\n"


@pytest.mark.parametrize(
    "move",
    [
        "MOVE LINEAR TO p",
        ONE_NODE + "NODE_APP(seam)\nseam.NODE[2].$MAIN_POS := p\nMOVE LINEAR ALONG seam",
    ],
)
def test_care_of_singularities_refuses_a_move_near_one(move):
    declarations = NODES.format("") + "\np : POSITION"
    run(WRIST_CROSSING + move, declarations)
    done = run(f"$SING_CARE := TRUE\n{WRIST_CROSSING}{move}", declarations, fails=True)
    assert "near the wrist singularity" in done.error.message
    assert done.controller.joints_deg[4] == pytest.approx(20)


def test_the_output_of_a_command_that_prints_nothing_may_be_sent_anywhere():
    assert warnings_of(run("$SYS_CALL_OUT := LUN_CRT")) == ["$SYS_CALL_OUT has no effect here"]


@pytest.mark.parametrize(("call", "warnings"), [("CALL demo", 0), ("CALLS('demo')", 0), ("-- CALL demo", 1)])
def test_a_caller_may_make_a_speed_count(check, tmp_path, call, warnings):
    (tmp_path / "main.pdl").write_text(program(f"$SPD_OPT := SPD_LIN\n{call}", name="main"))
    assert len(check(f"$LIN_SPD := 0.1\n{LINE}")) == warnings


@pytest.mark.parametrize("evasion", ["TRY\n{}\nCATCH\nENDTRY", "ERR_TRAP_ON(36864)\n{}"])
@pytest.mark.parametrize(
    "statement",
    [
        f"{LINE} WITH $WEAVE_TYPE = 1",
        "$SLO[1] := ON",
        "$WEAVE_MODALITY_NOMOT[2] += 1",
        "WAIT FOR $BDI[1]",
        "$DOUT[1] := $MTR_CURR[1] > 1",
        "ARM_SOFT(ON)",
        "SYS_CALL('FD', 'a')",
    ],
)
def test_no_program_catches_what_is_not_supported(statement, evasion):
    assert "not supported" in run(evasion.format(statement), fails=True).error.message


@pytest.mark.parametrize("setting", ["$SEAMTRACK := TRUE", "$LIN_SPD_RT_OVR := 10", "$CONV_DIST[1] := 0.2"])
def test_a_setting_that_acts_on_the_move_under_way_stops_it(setting):
    assert "while the arm moves" in run(f"{LINE} ADVANCE\nDELAY 10\n{setting}", fails=True).error.message


def test_a_setting_for_later_moves_leaves_the_one_under_way_alone():
    assert not run(f"{LINE} ADVANCE\nDELAY 10\n$WEAVE_TYPE := 1").diagnostics


def test_reach_is_not_judged_by_ranges_that_the_program_has_changed():
    assert "$STRK_END_P" in run("$STRK_END_P[1] := -10\nPOS_IN_RANGE(ARM_POS, $BIT[1])", fails=True).error.message
