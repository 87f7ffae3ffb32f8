"""The frames of a move, as the values of the $variables that would give them."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from pdlang.cell.point_variables import plain
from pdlang.geometry.frames import Frames
from pdlang.geometry.pose import Pose
from pdlang.motion.move import Move
from pdlang.runtime.moves.taught_frames import REMOTE_TOOL, poses_in
from pdlang.runtime.vm.values import Position

_SAME_FRAME = 2e-5  # metres, or radians; above the error of the three decimals that a points file has


def frame_values(frames: Frames, uframe: Pose) -> dict[str, Any]:
    poses = {"BASE": frames.base_in_world, "TOOL": frames.tool, "UFRAME": uframe}
    return {name: Position.of(pose) for name, pose in poses.items()} | {"TOOL_RMT": frames.remote}


def frames_of_move(move: Move) -> dict[str, Any]:
    return frame_values(move.style.frames, move.frame.frame_in_world)


def frames_of_statements(statements: str) -> dict[str, Any]:
    """Those in which a point was taught. Nothing if they are not known."""
    poses = {name: Position.of(pose) for name, pose in poses_in(statements).items()}
    return poses | {"TOOL_RMT": REMOTE_TOOL in statements} if statements else {}


def differing_frames(wanted: Sequence[dict[str, Any]], in_force: dict[str, Any]) -> list[dict[str, Any]]:
    """What each of several moves must state in its WITH clause: the frames on which they, or the program, differ."""
    names = {name for each in wanted for name, value in each.items() if not _is_same(value, in_force[name])}
    return [{name: value for name, value in each.items() if name in names} for each in wanted]


def _is_same(value: Any, in_force: Any) -> bool:
    if not isinstance(value, Position) or plain(in_force) is None:
        return value is in_force
    return np.allclose(value.pose.to_matrix(), in_force.pose.to_matrix(), rtol=0, atol=_SAME_FRAME)
