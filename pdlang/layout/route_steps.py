"""The statements of a route: each as PDL2, and as the move that a program makes of it."""

from typing import Any, NamedTuple

from pdlang.geometry.algebra import Array
from pdlang.motion.move import Move, Trajectory
from pdlang.robots.kinematics import Joints
from pdlang.robots.robot import Robot
from pdlang.runtime.moves.arm import Arm
from pdlang.runtime.moves.destinations import MoveStart, make_move
from pdlang.runtime.moves.programmed import move_settings
from pdlang.runtime.vm.values import Position
from pdlang.teach.literals import numbers

_DECIMALS = 3


class End(NamedTuple):
    """A point at which a route starts or ends."""

    name: str  # as a program writes it after MOVE TO
    value: Any
    frames: dict[str, Any]  # the $variables that must be given with it, as they may not be in force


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

    def move(self, arm: Arm, values: dict[str, Any], start: Joints) -> Move:
        """`values` are the $variables in force."""
        settings = move_settings(arm, values | self.settings)
        target = self.target.value if isinstance(self.target, End) else self.target
        kind = "NEAR BY" if self.back_mm else "TO"
        move = make_move(arm, settings, self.trajectory, kind, [target, self.back_mm], MoveStart(arm, start))
        move.fly = settings.fly if self.flies else None
        return move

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


def _literal(value: Any) -> str:
    return f"POS({numbers(value[:6], _DECIMALS)}, '')" if isinstance(value, Position) else str(value).upper()
