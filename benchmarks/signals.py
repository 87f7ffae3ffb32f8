"""What an at-home signal and a flow add to a run, beside the same program without them."""

import time

import pdlang
from pdlang.robots.ik.model import KERNELS

CYCLES = 40
PROGRAM = """PROGRAM glue
BEGIN
  {setup}
  $SPD_OPT := SPD_LIN; $LIN_SPD := 0.25
  CYCLE
  MOVE JOINT TO POS(800, -200, 700, 0, 180, 0)
  MOVE JOINT TO POS(800, -200, 600, 0, 180, 0)
  {on}
  MOVE LINEAR TO POS(800, 200, 600, 0, 180, 0)
  {off}
END glue
"""
AT_HOME = "$ON_POS_TBL[1].OP_POS := POS(800, -200, 700, 0, 180, 0); ON_POS_SET_DIG($DOUT[1], 1); ON_POS(ON, 1)"
CASES = {
    "neither": {},
    "an at-home signal": {"setup": AT_HOME},
    "a flow": {"setup": "$FLOW_TBL[1].FW_CNVRSN := 8000", "on": "FLOW_MOD_ON($AOUT[1], 1)", "off": "FLOW_MOD_OFF(1)"},
}


def times_real_time(setup="", on="", off=""):
    with pdlang.Controller() as controller:
        controller.load_source(PROGRAM.format(setup=setup, on=on, off=off), "glue.pdl")
        start_s = time.process_time()
        result = controller.run(cycles=CYCLES)
        return result.time_s / (time.process_time() - start_s)


if __name__ == "__main__":
    KERNELS.compile()  # as in any long run
    for name, parts in CASES.items():
        print(f"{name}: {max(times_real_time(**parts) for _ in range(3)):,.0f}x real time")
