"""Seeded random programs for any robot: moves, blends, holds, overrides and cancels.

Targets come from a walk in joint space, so each is in reach. The path to one may not be: the program traps
that error and goes on.
"""

import random
from typing import NamedTuple

import numpy as np

import pdlang
from pdlang.geometry.pose import IDENTITY, Pose
from support.checker import Limits, violations
from support.running import Recording, program

_TOOLS = ((0, 0, 0, 0, 0, 0), (0, 0, 150, 0, 0, 0), (40, -20, 100, 0, 30, 0))
_STEPS = (0, 1e-9, 1e-6, 1e-4, 0.003, 0.01, 0.03, 0.03, 0.1, 0.1, 0.1, 0.3)  # shares of each axis's travel
_PERCENTS = (20, 50, 100, 100)
_SETTINGS = {
    "$FLY_TYPE": ("FLY_NORM", "FLY_CART"),
    "$FLY_TRAJ": ("FLY_AUTO", "FLY_TOL", "FLY_PASS", "FLY_FROM"),
    "$FLY_DIST": (0.001, 0.5, 5, 50, 500),
    "$FLY_PER": (0, 10, 60, 100, 100),
    "$STRESS_PER": _PERCENTS,
    "$SPD_OPT": ("SPD_CONST", "SPD_LIN", "SPD_LIN", "SPD_ROT", "SPD_JNT"),
    "$LIN_SPD": (0.15, 0.5, 1),
    "$ORNT_TYPE": ("RS_WORLD", "RS_WORLD", "RS_TRAJ", "EUL_WORLD", "WRIST_JNT"),
    "$CNFG_CARE": ("TRUE", "FALSE", "FALSE"),
    "$TURN_CARE": ("TRUE", "FALSE", "FALSE"),
    "$PROG_SPD_OVR": _PERCENTS,
    "$PROG_ACC_OVR": _PERCENTS,
    "$ARM_DEC_OVR": _PERCENTS,
}
DISTURBER = """
VAR round_number, pause_ms : INTEGER
ROUTINE disturb
BEGIN
  round_number += 1
  SELECT round_number MOD {count} OF
{cases}
  ENDSELECT
  $TIMER[1] := 0
  ENABLE CONDITION[1]
END disturb
"""
ARMING = """round_number := 0; pause_ms := 300
CONDITION[1]:
  WHEN $TIMER[1] > pause_ms DO disturb
ENDCONDITION
ENABLE CONDITION[1]"""


class Outcome(NamedTuple):
    recording: Recording
    moves_made: int


class Writer:
    def __init__(self, robot, seed):
        self.robot, self.random = robot, random.Random(seed)
        self.joints, self.tool = np.array(robot.home), IDENTITY
        self.low, self.high = np.array([(axis.low, axis.high) for axis in robot.axes]).T
        self.travel = np.minimum(self.high - self.low, 2 * np.pi)

    def near(self, step):
        """Joints in range, of which the kinematics knows the pose."""
        for _ in range(20):
            shares = np.array([self.random.uniform(-1, 1) * (self.random.random() < 0.8) for _ in self.joints])
            joints = (self.joints + step * self.travel * shares).clip(self.low, self.high)
            try:
                self.robot.check_range(joints.tolist())
                if np.isfinite(self.robot.flange(joints.tolist()).position).all():
                    return joints
            except pdlang.PdlError:
                continue
        return self.joints

    def literal(self, joints):
        values = joints.tolist()
        if self.random.random() < 0.4:
            return "{" + ", ".join(f"{value:.12f}" for value in self.robot.to_display(values)) + "}"
        numbers = ", ".join(f"{value:.12f}" for value in (self.robot.flange(values) @ self.tool).to_mm_deg())
        return f"POS({numbers}, '{self.robot.configuration(values)}')"

    def move(self):
        step = self.random.choice(_STEPS)
        trajectory = self.random.choice(["JOINT", "LINEAR", "LINEAR", "CIRCULAR"])
        via = ""
        if trajectory == "CIRCULAR":
            self.joints = self.near(step / 2)
            via = f" VIA {self.literal(self.joints)}"
        self.joints = self.near(step / 2 if via else step)
        verb, advance = self.random.choice([("MOVEFLY", " ADVANCE")] * 6 + [("MOVE", ""), ("MOVE", " ADVANCE")])
        return f"{verb} {trajectory} TO {self.literal(self.joints)}{via}{advance}"

    def between_moves(self):
        chance = self.random.random()
        if chance < 0.03:
            tool = self.random.choice(_TOOLS)
            self.tool = Pose.from_mm_deg(*tool)
            return [f"$TOOL := POS({', '.join(map(str, tool))}, '')"]
        if chance < 0.35:
            names = self.random.sample(sorted(_SETTINGS), 3)
            return [f"{name} := {self.random.choice(_SETTINGS[name])}" for name in names]
        return [f"DELAY {self.random.randrange(800)}"] * (chance < 0.45)

    def disturbance(self, cancels):
        percent, delay = self.random.choice((15, 40, 75, 100, 100)), self.random.choice((0, 3, 40, 700))
        action = self.random.choice(
            [f"LOCK; DELAY {delay}; UNLOCK; RESUME", f"$GEN_OVR := {percent}", f"$ARM_OVR := {max(percent, 75)}"] * 2
            + ["CANCEL CURRENT", "LOCK; CANCEL ALL; UNLOCK; RESUME"] * cancels
        )
        return f"{action}; pause_ms := {self.random.randrange(1, 1500)}"


def random_program(robot, seed, moves=25, disturbed=True, cancels=True, rounds=1):
    """The text of a program. With the same seed, the moves are the same whatever the options."""
    writer = Writer(robot, seed)
    body = [f"ERR_TRAP_ON({pdlang.RunError.EXECUTION})", *[ARMING] * disturbed]
    walk = [line for _ in range(moves) for line in (*writer.between_moves(), writer.move())]
    body += walk if rounds == 1 else [f"FOR lap := 1 TO {rounds} DO", *walk, "MOVE JOINT TO $HOME", "ENDFOR"]
    # This one must succeed, whatever was refused before. It waits for any disturbance that is under way.
    body += ["DISABLE CONDITION[1]"] * disturbed + ["ERR_TRAP_OFF(36864)", "MOVE JOINT TO $HOME"]
    cases = [f"  CASE ({case}):\n    {writer.disturbance(cancels)}" for case in range(12)]
    disturber = DISTURBER.format(count=len(cases), cases="\n".join(cases)) * disturbed
    return program("\n".join(body), "VAR lap : INTEGER" + disturber)


def run_random(robot, seed, moves=25, time_law="trapezoid", **choices):
    """Run one through the checker. `robot` is a name, a file or a Robot. A failure prints the program."""
    controller = pdlang.Controller(robot, time_law=time_law)
    text, made = random_program(controller.robot, seed, moves, **choices), []
    try:
        controller.load_source(text, "demo.pdl")
        recording = Recording(controller)
        controller.moves.subscribe(made.append)
        recording.result = controller.run()
        found = violations(recording.t, recording.q, Limits.of(controller.robot), recording.start)
        assert not found, found
        assert np.allclose(recording.q[-1], recording.start, rtol=0, atol=1e-6), "it does not end at $HOME"
    except BaseException:
        print(f"-- seed {seed}: pdlang run demo.pdl --robot {controller.robot.name} --time-law {time_law}\n{text}")
        raise
    return Outcome(recording, len(made))
