"""The record that describes an arm to the kernels."""

from typing import Annotated, TypeAlias

import numpy as np

from pdlang.geometry.algebra import Array
from pdlang.kernels import Kernels

KERNELS = Kernels("the planner")

MOST_LINKS = 16
MOST_AXES = 3 * MOST_LINKS  # an arm's own, and the auxiliary ones of its robot file and of its cell
MOST_RANGES = MOST_AXES + MOST_LINKS

# Families of arms, each with its own solver
NUMERICAL, COMAU, SPHERICAL_WRIST, OFFSET_WRIST, PLANAR, CARTESIAN, DELTA = range(7)

# What a solver reports
SOLVED, NO_SOLUTION, BEYOND_REACH, NEAR_SHOULDER, NEAR_FIRST_AXIS, WRIST_CANNOT_BEND = range(6)

FLAGS = "SEW"  # in kernels a set of these is a number, with S as its lowest bit

_YES_OR_NO = np.int8  # numba has no arrays of bool inside a record


def record(*fields: tuple[object, ...]) -> np.dtype[np.void]:
    return np.dtype(list(fields), align=True)


# These three have the fields of the classes in solvers/parts.py.
SHOULDER = record(
    ("point", float, 3),
    ("axis", float, 3),
    ("second_axis", float, 3),
    ("offset", float),
    ("crosses", bool),
    ("polarity", float),
    ("forward_tilt", float, 3),
)
ELBOW = record(
    ("point", float, 3),
    ("shoulder_axis", float, 3),
    ("axis", float, 3),
    ("upper", float, 3),
    ("fore", float, 3),
    ("upper_length", float),
    ("fore_length", float),
    ("polarity", float),
)
WRIST = record(("first", float, 3), ("middle", float, 3), ("last", float, 3), ("crosses", bool), ("polarity", float))

_COMAU = record(*((name, float) for name in "d1 a1 a2 d6 coupling forearm forearm_angle".split()))
_DELTA = record(("hips", float, (3, 3)), ("outward", float, (3, 3)), ("arm", float), ("rod", float))

ARM = record(
    ("family", np.int64),
    ("arm_axes", np.int64),
    ("axes", np.int64),  # with the auxiliary ones
    ("slides", _YES_OR_NO, MOST_AXES),
    ("is_carried", _YES_OR_NO, MOST_AXES),  # a pose does not decide it: it is a spare axis or an auxiliary one
    ("rails", float, (MOST_AXES, 3)),  # the direction in which an axis carries the whole arm
    ("turn_axes", np.int64, 3),  # those that T1, T2 and T3 count, or -1
    # As the attributes of Kinematics
    ("freedom", np.int64),
    ("places_only", bool),
    ("ties_orientation", bool),
    ("ignores_orientation", bool),
    ("off_angle", float),
    ("singular", float),
    # The ranges bound weighted sums of some axes. Each axis's own comes first.
    ("ranges", np.int64),
    ("low", float, MOST_RANGES),
    ("high", float, MOST_RANGES),
    ("weighted_axes", np.int64, (MOST_RANGES, 2)),  # the first that has a weight, and the one after the last
    ("weights", float, (MOST_RANGES, MOST_AXES)),
    # The chain
    ("links", np.int64),
    ("origins", float, (MOST_LINKS, 7)),
    ("link_axes", float, (MOST_LINKS, 3)),
    ("link_slides", _YES_OR_NO, MOST_LINKS),
    ("is_coupled", bool),
    ("coupling", float, (MOST_LINKS, MOST_LINKS)),
    ("flange", float, 7),
    ("size", float),
    ("orientation_weight", float),  # of a radian of error, against an error of the arm's size in position
    # The closed form that fits the arm, or that nearly fits it and so gives its flags
    ("flag_family", np.int64),
    ("flag_links", np.int64, 6),  # the links that play its parts; `links` stands for the flange
    ("from_zero", float, 7),  # the inverse of the flange with all axes at zero
    ("centre", float, 3),  # at zero, the point that the axes before the wrist place
    ("centre_in_link", float, 3),
    ("shoulder_in_link", float, 3),
    ("points", float, (6, 3)),  # the lines of the axes at zero
    ("directions", float, (6, 3)),
    ("to_axes", float, (3, 3)),
    ("shoulder", SHOULDER),
    ("elbow", ELBOW),
    ("wrist", WRIST),
    ("comau", _COMAU),
    ("delta", _DELTA),
)

Model: TypeAlias = Annotated[Array, ARM, 1]  # one record, in an array so that it reaches an entry quickly


def flag_bits(flags: str) -> int:
    return ("S" in flags) + 2 * ("E" in flags) + 4 * ("W" in flags)
