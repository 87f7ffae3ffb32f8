"""The statements of a route: each as PDL2, and as the move that a program makes of it."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from pdlang.errors import PdlError
from pdlang.geometry.algebra import Array
from pdlang.motion.move import Move, Trajectory
from pdlang.motion.queue import MotionQueue
from pdlang.robots.kinematics import Joints
from pdlang.robots.robot import Robot
from pdlang.runtime.moves.arm import Arm
from pdlang.runtime.moves.destinations import MoveStart, make_move
from pdlang.runtime.moves.programmed import move_settings
from pdlang.runtime.vm.clock import TICK_S
from pdlang.runtime.vm.values import Position
from pdlang.teach.literals import numbers

_DECIMALS = 3


class NoRouteError(PdlError):
    """There is no route, or none was found in time."""


class End(NamedTuple):
    """A point at which a route starts or ends."""

    name: str  # as a program writes it after MOVE TO
    value: Any
    frames: dict[str, Any]  # the $variables that must be given with it, as they may not be in force
    is_flown: bool = False  # the program comes to this start with a MOVEFLY, which would blend into the route


class RouteStep(NamedTuple):
    trajectory: Trajectory
    target: End | list[float]  # joints are in degrees and mm
    back_mm: float = 0.0
    flies: bool = False
    fly_percent: int | None = None  # by default as the program has it

    @classmethod
    def to_joints(cls, robot: Robot, joints: Joints | Array, trajectory: Trajectory = Trajectory.JOINT) -> "RouteStep":
        return cls(trajectory, [round(float(value), _DECIMALS) for value in robot.to_display(list(joints))])

    @property
    def settings(self) -> dict[str, Any]:
        """Of its WITH clause."""
        frames = self.target.frames if isinstance(self.target, End) else {}
        return frames if self.fly_percent is None else frames | {"FLY_PER": self.fly_percent}

    def text(self, arm: int | None) -> str:
        """`arm` is named only if it is not the program's own."""
        target = self.target.name if isinstance(self.target, End) else f"{{{numbers(self.target, _DECIMALS)}}}"
        words = ["MOVEFLY" if self.flies else "MOVE", *([f"ARM[{arm}]"] if arm else []), self.trajectory.name]
        words.append(f"NEAR {target} BY {self.back_mm:g}" if self.back_mm else f"TO {target}")
        if self.flies:
            words.append("ADVANCE")
        if settings := self.settings:
            words.append("WITH " + ", ".join(f"${name} = {_literal(value)}" for name, value in settings.items()))
        return " ".join(words)


class StepPlanner:
    """Plans steps just as a program would, with these $variables in force. The arm itself does not move."""

    def __init__(self, arm: Arm, values: dict[str, Any]) -> None:
        self.arm, self._values = arm, values

    def move(self, step: RouteStep, start: Joints) -> Move:
        settings = move_settings(self.arm, self._values | step.settings)
        operands = step.target.value if isinstance(step.target, End) else step.target, step.back_mm
        kind = "NEAR BY" if step.back_mm else "TO"
        move = make_move(self.arm, settings, step.trajectory, kind, operands, MoveStart(self.arm, start))
        move.fly = settings.fly if step.flies else None
        return move

    def planned(self, start: Joints, steps: Sequence[RouteStep]) -> MotionQueue:
        """Raises if a move cannot be made."""
        queue, moves = MotionQueue(self.arm.robot, start), list[Move]()
        queue.time_law = self.arm.queue.time_law
        for step in steps:
            moves.append(self.move(step, queue.end_joints))
            while moves and not step.flies:
                del moves[: len(queue.append(moves))]
        return queue


def setpoints(queue: MotionQueue) -> Array:
    """At each tick, and at the end."""
    return queue.sample(np.append(np.arange(0, queue.rest_s, TICK_S), queue.rest_s)).positions


def _literal(value: Any) -> str:
    return f"POS({numbers(value[:6], _DECIMALS)}, '')" if isinstance(value, Position) else str(value).upper()
