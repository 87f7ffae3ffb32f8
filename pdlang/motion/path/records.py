"""The records in which the kernels keep a path: one for each move. Python packs the first two fields of each."""

from typing import Annotated, TypeAlias

import numpy as np

from pdlang.geometry.algebra import Array
from pdlang.geometry.frames import MOST_CARRIER_LINKS
from pdlang.motion.move import Corner, Orientation
from pdlang.motion.weave import MOST_PIECES
from pdlang.robots.ik.model import MOST_AXES, record

# How the joints of a path segment are found
IN_PROPORTION = 0  # a straight line in joint space
BY_POSE = 1  # the tool follows the primitive's poses
BY_POSITION = 2  # it follows the positions, while the wrist's axes move in proportion
STEERED = 3  # it follows the positions, and the orientations as nearly as an arm with few axes can

# Kernels know these enumerations as plain numbers.
WITH_PATH, EULER = Orientation.WITH_PATH.value, Orientation.EULER.value
OVERLAP, AUTOMATIC, WITHIN, PASSING, LEAVING = (corner.value for corner in Corner)
STOP = 0  # in place of a Corner

# Why a segment could not be planned
PLANNED = 0
NEEDS_ITS_END = 1  # Python must find the joints at its end, or say why there are none
ARC_POINTS_COINCIDE, ARC_IS_STRAIGHT, TOO_MANY_TURNS = 2, 3, 4
OUT_OF_REACH, AXIS_JUMPS, OUT_OF_RANGE, WRONG_CONFIGURATION = 5, 6, 7, 8
SWINGS_ALONG_TOOL, TOO_MANY_WAVES = 9, 10

NO_FLAGS = -1  # the move keeps the configuration that the arm has

# As weave.Weave; a length of 0 is none
WEAVE = record(
    ("identity", np.int64),
    ("length", float),
    ("plane", float),
    ("first_phase", float),
    ("count", np.int64),
    ("pieces", float, (MOST_PIECES, 7)),
)

STYLE = record(
    ("linear_speed", float),
    ("angular_speed", float),
    ("linear_acceleration", float),
    ("angular_acceleration", float),
    ("acceleration_share", float),
    ("deceleration_share", float),
    ("base_in_world", float, 7),
    ("tool", float, 7),
    ("orientation", np.int64),
    ("is_remote", bool),
    ("paced_by_axes", bool),
    ("check_flags", bool),
    ("joint_turns", bool),
    ("cartesian_turns", bool),
    ("pacing_axis", np.int64),  # the one that alone paces a Cartesian move, or -1
    ("axis_speeds", float, MOST_AXES),
    ("frames_identity", np.int64),  # equal numbers stand for equal frames
    # The links of the carrier, from the world outwards. Each moves about or along its Z, unless its axis is -1.
    ("carrier_links", np.int64),
    ("carrier_axes", np.int64, MOST_CARRIER_LINKS),
    ("carrier_slides", np.int64, MOST_CARRIER_LINKS),
    ("carrier_origins", float, (MOST_CARRIER_LINKS, 7)),
    ("weave", WEAVE),
)

REQUEST = record(
    ("line", np.int64),
    ("way", np.int64),
    ("has_pose", np.int64),
    ("pose", float, 7),
    ("flags", np.int64),
    ("turns", np.int64, 4),
    ("corner", np.int64),  # this and the next three are the fields of Fly
    ("overlap", float),
    ("distance", float),
    ("stress", float),
    # Most moves have none of these, and leave them zero.
    ("has_via", np.int64),
    ("via", float, 3),
    ("has_turn", np.int64),
    ("turn_axis", float, 3),
    ("turn", float),
    ("has_joints", np.int64),
    ("joints", float, MOST_AXES),  # NaN for an axis that stays where it is
)

CURVE_DEGREE = 5
MOST_CURVED_AXES = 4  # auxiliary ones

# The line, arc or curve of the tool, with the way that it turns along it
PRIMITIVE = record(
    ("start", float, 7),
    ("end", float, 7),
    ("length", float),
    ("angle", float),
    ("chord", float, 3),  # zero on an arc
    ("radius", float, 3),  # from an arc's centre to its start
    ("onward", float, 3),  # the same, a quarter turn later
    ("sweep", float),
    ("via_share", float),
    # A turn and then a swing about fixed axes, and a spin about the tool's Z. Each grows evenly.
    ("turn_axis", float, 3),
    ("turn", float),
    ("swing_axis", float, 3),
    ("swing", float),
    ("spin", float),
    # In place of all that, a part of a smooth curve: polynomials for the position and the quaternion
    ("is_curve", bool),
    ("stretch", float),  # its length over that of the part before it; 0 if a curve does not lead into it
    ("miss", float),  # how far its curve passes from the points that it passes by
    ("curves_axes", bool),  # the auxiliary axes have polynomials too, after those
    ("curve", float, (7 + MOST_CURVED_AXES, CURVE_DEGREE + 1)),
)

# What leads into a segment from the one before it
JOIN = record(
    ("previous", np.int64),  # the index of that segment; those that stand still do not count
    ("before", float),  # the share of that segment which the blend replaces; 0 if there is no blend
    ("after", float),  # the same of this one
    ("holds_speed", bool),  # the tool keeps its speed round this corner
    ("shrank", bool),  # the blend is smaller than programmed
    ("first_row", np.int64),  # of the blend's spline
    ("end_row", np.int64),
    ("carrier_rows", np.int64, 2),  # see `base_on_the_way`
)

SEGMENT = record(
    ("style", STYLE),
    ("request", REQUEST),
    ("has_end", bool),  # Python has found the end joints, and they stand in the request
    ("extra_spins", np.int64),  # whole turns about the tool's Z, on top of the shortest way
    ("starts_at_corner", bool),  # no curve can pass this segment's start within the tolerance
    ("curve_goes_on", bool),  # of segment 0: it ends inside a curve, which the next segments are to continue
    ("is_stepped", bool),  # see stepping.py; no blend can join such a segment
    ("moves", bool),
    ("flies_on", bool),  # neither this move nor one of no length after it asks for a stop
    ("number", np.int64),  # of the segments that move, from 0; so its path coordinate
    ("first_row", np.int64),  # of its spline
    ("end_row", np.int64),
    ("carrier_rows", np.int64, 2),
    ("phase", float),  # of its weave, in waves, at its start
    ("leads_in", bool),  # see weaving.py
    ("leads_out", bool),
    ("axis_time_s", float),  # how long the slowest axis takes at its programmed speed, where the axes set the pace
    ("nominal_time_s", float),  # how long it takes at its programmed speed, with no time to speed up or brake
    ("exit_share", float),  # where a blend leaves it, or 1
    ("runs_on", bool),  # the arm need not stop at its end
    ("branch", float),  # see `place_point`
    ("join", JOIN),
    ("failure", np.int64),
    ("failed_share", float),
    ("culprit", np.int64),  # the axis or the range
    ("worst_value", float),  # of that range
    ("primitive", PRIMITIVE),
    ("start", float, MOST_AXES),
    ("end", float, MOST_AXES),
)

# Segment 0 has been timed already, and is only there to be joined. If the arm stops in between, it stands still.
Segments: TypeAlias = Annotated[Array, SEGMENT, 1]
