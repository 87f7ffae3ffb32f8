"""Seeded random programs in which a belt and a sensor move the arm, among moves, holds, overrides and cancels.

Nothing keeps them from asking too much. Such a run must end with one of the errors of tracking, inside all limits.
"""

import re
from typing import NamedTuple

import numpy as np

import pdlang
from support.checker import TICK_S, Limits, violations
from support.random_programs import ARMING, DISTURBER, Writer
from support.running import Recording, program

_GIVES_UP = re.compile(r"out of reach|out of its range|mm off its place|would pass its \w+ limit")
_DECLARATIONS = "VAR data : ARRAY[6] OF REAL\n  here : POSITION\n  lap : INTEGER"
_TAILS = 4  # in each run


class Outcome(NamedTuple):
    moves_made: int
    gave_up: str  # the gist of its error, if it had one
    worst_miss_mm: float  # of a target on the belt


class _TrackingWriter(Writer):
    def __init__(self, robot, seed):
        super().__init__(robot, seed)
        self.joints = self.near(0.15)  # many arms are at home in a singularity
        self.targets = []

    def near(self, step):
        """Mostly clear of the ends of the ranges, where any offset is too much."""
        joints, margin = super().near(step), 0.1 * self.travel * (self.random.random() < 0.97)
        inside = joints.clip(self.low + margin, self.high - margin)
        try:
            self.robot.check_range(inside.tolist())
        except pdlang.PdlError:
            return joints
        return inside

    def joint_move(self):
        return (
            "MOVE JOINT TO {" + ", ".join(f"{each:.9f}" for each in self.robot.to_display(self.joints.tolist())) + "}"
        )

    def correction(self):
        size, turns = self.random.choice((0.01, 1, 1, 5, 20)), self.robot.kinematics.freedom >= 6
        values = [self.random.uniform(-size, size) * (0.2 * turns if index > 2 else 1) for index in range(6)]
        lines = [f"data[{number}] := {value:.6f}" for number, value in enumerate(values, 1)]
        if self.random.random() < 0.3:
            lines += [f"$SENSOR_TYPE := {self.random.choice((0, *range(5, 13)))}"]
            lines += [f"$SENSOR_TIME := {self.random.choice((0, 0, 7, 300))}"]
        return "; ".join([*lines, "SENSOR_SET_DATA(data)"])

    def probe(self):
        """Say how far the tool is from its target, and how far the belt has run."""
        pose = self.robot.flange(self.joints.tolist()) @ self.tool
        self.targets.append(pose.to_mm_deg()[:3])
        numbers = ", ".join(f"{value:.6f}" for value in pose.to_mm_deg())
        return [
            "DISABLE CONDITION[1]; $ERROR := 0",
            f"MOVE LINEAR TO POS({numbers}, '') WITH $CNFG_CARE = FALSE, $TURN_CARE = FALSE",
            f"here := ARM_POS; IF $ERROR = 0 THEN WRITE ({len(self.targets) - 1}, here.X::12::4, here.Y::12::4, "
            "here.Z::12::4, $CONV_SHIFT[1]::12::4, NL); ENDIF",
            "ENABLE CONDITION[1]",
        ]

    def episode(self):
        has_belt, has_sensor = self.random.choice([(True, False), (False, True), (True, True)])
        lines = [self.joint_move() + self.random.choice(("", "", " ADVANCE"))]
        if has_sensor:
            lines += ["SENSOR_TRK(TRUE); $SENSOR_TYPE := 7; $SENSOR_ENBL := TRUE"]
        if has_belt:
            lines += ["$DOUT[1] := ON; CONV_TRACK(CONV_INIT_ON, 1)"]
        for _ in range(self.random.randint(1, 6)):
            lines += [*self.between_moves(), self.move()]
            if has_sensor and self.random.random() < 0.7:
                lines += [self.correction(), f"DELAY {self.random.choice((0, 1, 20, 200))}", self.correction()]
            if has_belt and self.random.random() < 0.15:
                lines += ["$DOUT[1] := NOT $DOUT[1]"]
        if has_belt and not has_sensor:
            lines += self.probe()
        endings = ["CONV_TRACK(CONV_OFF, 1)", "$SENSOR_ENBL := FALSE", "SENSOR_TRK(FALSE)"]
        return lines + self.random.sample(endings, len(endings))


def run_random_tracking(name, seed, episodes=3, laps=1, time_law="trapezoid"):
    """Run one through the checker. A failure prints the program and its cell."""
    robot = pdlang.load_robot(name)
    writer = _TrackingWriter(robot, seed)
    choice, heading = writer.random.choice, writer.random.uniform(-180, 180)
    belt = {"at": [0, 0, -3000, 0, 0, heading], "size": [1000, 100], "speed": choice((3, 10, 10, 30, 100))}
    cell = {"robot": name, "conveyor": [belt | {"runs": "DOUT[1]", "ramp_s": choice((0, 0.5, 0.5, 2))}]}
    body = ["ERR_TRAP_ON(36864); $SENSOR_OFST_LIM[1] := 500; $SENSOR_OFST_LIM[2] := 90", ARMING]
    body += [f"FOR lap := 1 TO {laps} DO", *(line for _ in range(episodes) for line in writer.episode()), "ENDFOR"]
    body += ["DISABLE CONDITION[1]", "ERR_TRAP_OFF(36864)", "MOVE JOINT TO $HOME"]
    cases = [f"  CASE ({case}):\n    {writer.disturbance(cancels=True)}" for case in range(12)]
    text = program("\n".join(body), _DECLARATIONS + DISTURBER.format(count=len(cases), cases="\n".join(cases)))
    controller, made = pdlang.Controller(cell=cell, time_law=time_law), []
    try:
        controller.load_source(text, "demo.pdl")
        recording = Recording(controller)
        controller.moves.subscribe(made.append)
        gave_up = _judge(recording, [writer.random.randrange(1, 2000) * TICK_S for _ in range(_TAILS)])
        along = np.array([np.cos(np.radians(heading)), np.sin(np.radians(heading)), 0])
        probes = np.array(recording.out.split(), float).reshape(-1, 5)
        misses = [np.linalg.norm(row[1:4] - row[4] * along - writer.targets[int(row[0])]) for row in probes]
        is_warned = any("fell more than 0.3 mm behind" in found.message for found in recording.diagnostics)
        worst = 0.0 if is_warned else max(misses, default=0.0)
        assert worst <= 0.3, "a target on the belt was missed without a warning"
    except BaseException:
        print(f"-- seed {seed}, {time_law}, cell {cell}\n{text}")
        raise
    return Outcome(len(made), gave_up, worst)


def _judge(recording, steps_s):
    controller, gave_up = recording.controller, ""
    robot, limits = controller.robot, Limits.of(controller.robot)
    try:
        for step_s in steps_s:
            controller.step(step_s)
            tail = controller.machine.arms[0].braking_tail(len(recording.t) * TICK_S) / robot.units
            next_row = np.array([controller.joints_deg])
            stopped = np.vstack([recording.q, next_row, tail])
            assert not (found := violations(np.arange(len(stopped)) * TICK_S, stopped, limits)), f"a tail: {found}"
        controller.run()
    except pdlang.RunError as error:
        if not (gist := _GIVES_UP.search(error.message)):
            raise
        gave_up = gist[0]
    joints = recording.q
    assert not (found := violations(recording.t, joints, limits, recording.start)), found
    for coupled in robot.ranges[len(robot.axes) :]:
        sums = joints[:, : len(coupled.weights)] * robot.units[: len(coupled.weights)] @ coupled.weights
        assert coupled.low - 1e-8 <= sums.min() <= sums.max() <= coupled.high + 1e-8, coupled.name
    assert gave_up or np.allclose(joints[-1], recording.start, rtol=0, atol=1e-6), "it does not end at $HOME"
    return gave_up
