"""The predefined constants. Only the trajectory numbers are known to be a real controller's."""

from pdlang.language.arithmetic import MAXINT, MININT

_FAMILIES = [
    "JOINT LINEAR CIRCULAR SEG_VIA",
    "BASE TOOL UFRAME",
    "SPD_CONST SPD_LIN SPD_ROT SPD_JNT SPD_AUX1 SPD_AUX2 SPD_AZI SPD_ELV SPD_ROLL SPD_SPN",
    "FLY_NORM FLY_CART",
    "FLY_AUTO FLY_TOL FLY_PASS FLY_FROM",
    "NOSETTLE COARSE FINE JNT_COARSE JNT_FINE",
    "RS_WORLD RS_TRAJ EUL_WORLD WRIST_JNT RPY_WORLD",
    "EC_BYPASS EC_COND EC_DISP EC_ELOG EC_FILE EC_MATH EC_PIO EC_PLC EC_PROG EC_RLL",
    "EC_SYS EC_SYS_C EC_TRAP EC_USR1 EC_USR2",
    "COLL_DSBL COLL_LOW COLL_MEDIUM COLL_HIGH COLL_MANUAL",
]

CONSTANTS: dict[str, bool | int | str] = {
    "TRUE": True,
    "FALSE": False,
    "ON": True,
    "OFF": False,
    "MAXINT": MAXINT,
    "MININT": MININT,
    "NL": "\n",
    "LUN_NULL": 0,
    "LUN_CRT": 1,
    "LUN_TP": 2,
    **{name: 1 << bit for bit, name in enumerate(["STR_UPR", "STR_LWR", "STR_TRIM", "STR_COMP", "STR_COLL"])},
    # No two families share a number, so a constant of the wrong family is caught.
    **{
        name: 10 * tens + units for tens, family in enumerate(_FAMILIES, 1) for units, name in enumerate(family.split())
    },
}

# Families of real constants for devices and screens that are not simulated.
UNSIMULATED_PREFIXES = ("COM_", "WIN_", "SCRN_", "PDV_", "DT_", "LANG_", "IR_", "CONV_", "COLL_USER")
