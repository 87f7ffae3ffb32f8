"""Forward kinematics, the Jacobian, and the side of each singularity on which an arm stands."""

import math

import numpy as np

from pdlang.geometry.algebra import Array, Number, Vector, add, cross, dot, multiply, rotate, scale, subtract
from pdlang.geometry.scalars import Transform, apply, compose, store_transform, transform, turn, vector
from pdlang.geometry.tolerances import POLE
from pdlang.kernels import Record
from pdlang.robots.ik.model import COMAU, DELTA, OFFSET_WRIST, PLANAR, SPHERICAL_WRIST

TOOL_DOWN = (0.0, 0.0, 1.0, 0.0)


def mount_of(arm: Record, joints: Array) -> Vector:
    """Where the rails have carried the foot of the arm."""
    mount = (0.0, 0.0, 0.0)
    for axis in range(arm["arm_axes"], arm["axes"]):
        mount = add(mount, scale(vector(arm["rails"][axis]), joints[axis]))
    return mount


def flange_of(arm: Record, joints: Array) -> Transform:
    """In the base frame."""
    if arm["family"] == DELTA:
        position, rotation = _delta_flange(arm["delta"], joints)
    else:
        position, rotation = link_frames(arm, joints, np.empty((arm["links"] + 1, 7)))
    return add(position, mount_of(arm, joints)), rotation


def link_frames(arm: Record, joints: Array, frames: Array) -> Transform:
    """Write the frame of each link and then the flange, and return that. They count from the arm's foot."""
    frame = (0.0, 0.0, 0.0), (1.0, 0.0, 0.0, 0.0)
    for link in range(arm["links"]):
        if arm["is_coupled"]:
            value = 0.0
            for axis in range(arm["arm_axes"]):
                value += arm["coupling"][link, axis] * joints[axis]
        else:
            value = joints[link]
        frame, direction = compose(frame, transform(arm["origins"][link])), vector(arm["link_axes"][link])
        if arm["link_slides"][link]:
            frame = apply(frame, scale(direction, value)), frame[1]
        else:
            frame = frame[0], multiply(frame[1], turn(direction, value))
        store_transform(frames[link], frame)
    frame = compose(frame, transform(arm["flange"]))
    store_transform(frames[arm["links"]], frame)
    return frame


def write_jacobian(arm: Record, frames: Array, point: Vector, jacobian: Array) -> None:
    """One row per axis: the velocity of a point that rides on the flange, and then the angular velocity."""
    jacobian.fill(0.0)
    for link in range(arm["links"]):
        origin, direction = _line(arm, frames, link)
        if arm["link_slides"][link]:
            linear, angular = direction, (0.0, 0.0, 0.0)
        else:
            linear, angular = cross(direction, subtract(point, origin)), direction
        for axis in range(arm["arm_axes"]):
            weight = arm["coupling"][link, axis]
            if weight:
                for part in range(3):
                    jacobian[axis, part] += weight * linear[part]
                    jacobian[axis, 3 + part] += weight * angular[part]


def sides_of(arm: Record, joints: Array) -> Vector:
    """For each of S, E and W a number that is negative under the flag and zero at its singularity; else 1."""
    family = arm["flag_family"]
    if family == COMAU:
        comau = arm["comau"]
        bend = comau["forearm_angle"] - joints[2] - comau["coupling"] * joints[1] - math.pi / 2
        out = comau["a1"] + comau["a2"] * math.sin(joints[1]) + comau["forearm"] * math.sin(joints[1] + bend)
        return out, math.sin(bend), math.sin(joints[4])
    if family not in (SPHERICAL_WRIST, OFFSET_WRIST, PLANAR):
        return 1.0, 1.0, 1.0
    frames, links = np.empty((arm["links"] + 1, 7)), arm["flag_links"]
    link_frames(arm, joints, frames)
    first, second = _line(arm, frames, links[0]), _line(arm, frames, links[1])
    if family == PLANAR:
        return 1.0, _elbow_side(arm["elbow"], first[0], second, vector(frames[links[2]])), 1.0
    fourth, fifth, sixth = _line(arm, frames, links[3]), _line(arm, frames, links[4]), _line(arm, frames, links[5])
    centre = apply(transform(frames[links[4]]), vector(arm["centre_in_link"]))
    shoulder = apply(transform(frames[links[1]]), vector(arm["shoulder_in_link"]))
    out = arm["shoulder"]["polarity"] * dot(subtract(centre, first[0]), cross(first[1], second[1]))
    placed = fourth[0] if family == OFFSET_WRIST else centre
    return (
        out / arm["elbow"]["upper_length"],
        _elbow_side(arm["elbow"], shoulder, _line(arm, frames, links[2]), placed),
        arm["wrist"]["polarity"] * dot(sixth[1], cross(fourth[1], fifth[1])),
    )


def flags_of(sides: Vector) -> int:
    return int(sides[0] < -POLE) + 2 * int(sides[1] < -POLE) + 4 * int(sides[2] < -POLE)


def singular_flags_of(sides: Vector, within: float) -> int:
    return int(abs(sides[0]) < within) + 2 * int(abs(sides[1]) < within) + 4 * int(abs(sides[2]) < within)


def where_rods_meet(first: Vector, second: Vector, third: Vector, rod: float) -> tuple[Vector, Vector, Number]:
    """For a delta's knees: the centre of their circle, its normal, and the square of the flange's depth in normals."""
    a, b = subtract(first, third), subtract(second, third)
    up = cross(a, b)
    to_centre = scale(cross(subtract(scale(b, dot(a, a)), scale(a, dot(b, b))), up), 0.5 / dot(up, up))
    return add(third, to_centre), up, (rod * rod - dot(to_centre, to_centre)) / dot(up, up)


def _delta_flange(delta: Record, joints: Array) -> Transform:
    knees = _knee(delta, joints, 0), _knee(delta, joints, 1), _knee(delta, joints, 2)
    centre, up, depth_sq = where_rods_meet(knees[0], knees[1], knees[2], delta["rod"])
    return subtract(centre, scale(up, math.sqrt(max(depth_sq, 0.0)))), TOOL_DOWN


def _knee(delta: Record, joints: Array, leg: int) -> Vector:
    (x, y, _), cosine = vector(delta["outward"][leg]), math.cos(joints[leg])
    return add(vector(delta["hips"][leg]), scale((x * cosine, y * cosine, -math.sin(joints[leg])), delta["arm"]))


def _line(arm: Record, frames: Array, link: int) -> tuple[Vector, Vector]:
    """A point of a joint's axis, and its direction."""
    position, rotation = transform(frames[link])
    return position, rotate(rotation, vector(arm["link_axes"][link]))


def _elbow_side(elbow: Record, shoulder: Vector, line: tuple[Vector, Vector], point: Vector) -> Number:
    bend = dot(subtract(line[0], shoulder), cross(line[1], subtract(point, line[0])))
    return elbow["polarity"] * bend / (elbow["upper_length"] * elbow["fore_length"])
