"""The state of the corrected motion at one tick. Vectors are in the arm's base frame."""

from typing import Annotated, TypeAlias

import numpy as np

from pdlang.geometry.algebra import Array
from pdlang.kernels import Kernels
from pdlang.robots.ik.model import MOST_AXES, record

KERNELS = Kernels("tracking")

BELT, SHIFT, TURN = range(3)  # the offsets
FIXED_FRAME, TOOL_FRAME, PATH_FRAME = range(3)  # in which a sensor gives its data
# Why the arm has given up
NO_CAUSE, OUT_OF_REACH, OUT_OF_RANGE, TOO_FAST, TOO_SUDDEN, BELT_LOST = range(6)
# The columns of a tick's guide, which is in the flange's frame. A guided heading does not come from the nominal travel.
# A heading or a quaternion of zeros leaves the last one in force.
IS_GUIDED, HEADING, USER_FRAME, GUIDE_COLUMNS = 0, 1, 4, 8

STATE = record(
    ("tick", np.int64),
    ("tick_s", float),
    # Orders
    ("may_begin", bool),
    ("is_held", bool),
    ("follows_belt", bool),
    ("follows_sensor", bool),
    ("top_speeds", float, 3),  # of each offset
    ("top_accelerations", float, 3),
    ("pivot", float, 3),  # the point on the flange about which the tool turns
    ("tool_in_flange", float, 4),
    ("direction", float, 3),  # of the belt
    ("belt_origin", float),  # its travel where its offset is zero
    ("belt_is_still", bool),
    # A sensor's goal is the origin, and then the data in their frame.
    ("origin_shift", float, 3),
    ("origin_turn", float, 4),
    ("data", float, (2, 3)),
    ("frame", np.int64),
    ("fixed_frame", float, 4),
    ("is_user_frame", bool),  # the fixed frame turns with the part, if a positioner or another arm carries that
    ("spread_speeds", float, 3),
    ("spread_until", np.int64),  # a tick
    # The offsets
    ("belt_shift", float),
    ("shift", float, 3),
    ("turn", float, 4),
    ("velocities", float, (3, 3)),
    ("is_joined", bool),  # it has caught up with the belt
    ("worst_lag", float),  # behind the belt, since then
    # The nominal pose
    ("nominal", float, MOST_AXES),
    ("standing_ticks", np.int64),
    ("point", float, 3),
    ("flange_rotation", float, 4),
    ("heading", float, 3),  # in which the point last travelled
    ("is_guided", bool),
    # The joints that the corrected pose asks for
    ("wanted", float, MOST_AXES),
    ("wanted_step", float, MOST_AXES),
    ("branch", np.int64),
    ("rates", float, (6, MOST_AXES)),  # of the axes, for each unit of shift and of turn
    ("rates_tick", np.int64),
    ("other_acceleration", float, MOST_AXES),  # what the axes did besides changing the offsets' velocities
    # The set-points
    ("joints", float, MOST_AXES),
    ("step", float, MOST_AXES),
    ("passed_ticks", np.int64),  # nominal ones that were passed on before it began
    ("has_begun", bool),
    ("is_still", bool),
    ("cause", np.int64),
    ("culprit", np.int64),  # the axis, or the range
    ("is_braking", bool),  # along a line in joint space, whatever is asked
)
States: TypeAlias = Annotated[Array, STATE, 1]  # one record
