"""Stand-ins for what has no shape: links, drawn as housings and tubes between their joints, and rails."""

from itertools import pairwise

from pdlang import Robot
from pdlang.geometry.algebra import X_AXIS, Z_AXIS, ZERO, cross, norm, scale, subtract
from pdlang.geometry.pose import MM, Pose
from pdlang.report.models import Piece
from pdlang.shapes.solids import Sphere, rod

_DARK, _STEEL = "#33373d", "#aab1b9"
_GIRTH = 0.04  # the radius of the first link, as a share of the arm's length
_TAPER = 0.86  # from one link to the next


def sketch_link(robot: Robot, joint: int, length: float) -> list[Piece]:
    """All that a joint moves, in that joint's frame."""
    first = len(robot.rails)  # of the arm's own joints
    radius = _GIRTH * length * _TAPER ** min(joint - first, 6)
    if robot.chain is None:
        return _delta_link(robot, joint - first, _GIRTH * length / 3)
    pieces = []
    if joint < first:
        pieces.append(Piece(rod(ZERO, scale(Z_AXIS, radius / 2), 1.6 * radius), colour=_DARK))
    elif not (own := robot.link_joints[joint].link).slides:
        pieces.append(Piece(rod(scale(own.axis, -1.2 * radius), scale(own.axis, 1.2 * radius), radius), colour=_DARK))
    ends = [child.origin.position for parent, child in robot.link_joints if parent == joint]
    flange_link = robot.links[robot.flange_link]
    if flange_link.joint == joint:
        ends.append((flange_link.pose @ robot.flange_pose).position)
    for end in ends:
        pieces += [Piece(rod(ZERO, end, 0.8 * radius)), Piece(Sphere(0.8 * radius))] if norm(end) else []
    for index, (parent, child) in enumerate(robot.link_joints):
        if parent == joint and child.slides:
            low, high = (child.moved(value).position for value in _stroke(robot, index))
            pieces += [Piece(rod(start, high, 0.5 * radius), colour=_STEEL) for start in (low, child.origin.position)]
    return pieces or [Piece(Sphere(radius))]


def sketch_rail(robot: Robot, joint: int, length: float) -> list[Piece]:
    """Two tracks over the stroke, in the frame of what carries the rail."""
    way, gauge = robot.link_joints[joint].link.axis, 2.2 * _GIRTH * length
    low, high = _stroke(robot, joint)
    start, end = scale(way, low - 1.5 * gauge), scale(way, high + 1.5 * gauge)
    aside = cross(Z_AXIS, way) if norm(cross(Z_AXIS, way)) > 0.1 else (0.0, 1.0, 0.0)
    sides = (Pose(scale(aside, side * gauge / norm(aside))) for side in (-1, 1))
    return [Piece(rod(start, end, max(gauge / 7, 5 * MM)), side, _STEEL) for side in sides]


def _stroke(robot: Robot, joint: int) -> tuple[float, float]:
    ends = list(zip(robot.linkage.coupling[joint].tolist(), robot.axes, strict=True))
    return sum(weight * axis.low for weight, axis in ends), sum(weight * axis.high for weight, axis in ends)


def _delta_link(robot: Robot, joint: int, radius: float) -> list[Piece]:
    """Its skeleton is the base's triangle, three legs of hip, knee and ankle, and the platform's triangle."""
    base, leg, *_ = robot.kinematics.skeleton(robot.home[: robot.arm_axes])
    if joint < 0:
        return [Piece(rod(*side, radius), colour=_DARK) for side in pairwise(base)]
    if robot.links[robot.flange_link].joint - len(robot.rails) == joint:
        reach = norm(subtract(leg[2], robot.kinematics.flange(robot.home[: robot.arm_axes]).position))
        return [Piece(rod(ZERO, scale(Z_AXIS, radius), reach + radius), colour=_STEEL)]
    is_arm = joint < robot.arm_axes
    end = scale(X_AXIS, norm(subtract(*(leg[:2] if is_arm else leg[1:]))))
    return [Piece(rod(ZERO, end, radius if is_arm else radius / 3), colour=None if is_arm else _DARK)]
