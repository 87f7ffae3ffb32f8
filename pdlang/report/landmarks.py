"""Taught points and user frames, placed in the world."""

from collections.abc import Callable, Collection, Iterable
from typing import Any

from pdlang import NamedPoint, Pose, Robot
from pdlang.report.packing import pose_numbers

MOST_POINTS = 500


def landmarks(
    robot: Robot,
    points: Iterable[NamedPoint],
    settings: Collection[dict[str, Pose]],
    miss: Callable[[Pose], float] = lambda pose: 0.0,
) -> list[dict[str, Any]]:
    """Place the points in the world.

    A point has no frame of its own, so of the `settings` that were used it gets the one with the least `miss`.
    """
    tools, bases, frames = (
        list(dict.fromkeys(each.get(name, Pose()) for each in settings)) for name in ("TOOL", "BASE", "UFRAME")
    )
    names, placed = {}, []
    for point in points:
        if point.pose is None:
            flange = robot.flange(point.joints or ())
            choices = [base @ flange @ tool for base in bases for tool in tools]
        elif point.pose != Pose() and point.pose in (*tools, *bases, *frames):
            names[point.pose] = point.name  # it serves as a frame, and is no place to go
            continue
        else:
            choices = [frame @ point.pose for frame in frames]
        pose = min(choices, key=miss) if len(choices) > 1 else choices[0]
        placed.append({"kind": "point", "name": point.name, "pose": pose_numbers(pose)})
    riding = [each["UFRAME"] for each in settings if "CARRIER" in each]  # it is shown once, where it was first
    used = (frame for frame in frames if frame != Pose() and (frame not in riding or frame == riding[0]))
    return placed + [{"kind": "frame", "name": names.get(each, "$UFRAME"), "pose": pose_numbers(each)} for each in used]
