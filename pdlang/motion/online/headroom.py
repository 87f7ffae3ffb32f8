"""How the axes' limits are shared between the planned moves and the offsets."""

# Of each axis's limit. What is left over covers the difference between the nominal pose and the corrected one.
PLANNED_SPEED, PLANNED_ACCELERATION = 0.7, 0.6
OFFSET_SPEED = 0.2  # besides the belt's own speed
OFFSET_BRAKING = 0.2  # what an offset counts on, to stop at its goal
OFFSET_ACCELERATION = 0.25  # what it may always use
TOTAL_ACCELERATION = 0.9  # up to here it also uses what the move leaves
JOINING_BRAKING = 0.6  # no move runs while the arm joins a belt

_LEAST_PLANNED_SPEED = 0.2
_BELT_MARGIN = 1.5  # the belt may ask more of an axis further on


def planned_speed_beside(belt_share: float) -> float:
    """The share of an axis's speed that moves may use, if following the belt now takes this one."""
    return max(min(PLANNED_SPEED, PLANNED_SPEED + OFFSET_SPEED - _BELT_MARGIN * belt_share), _LEAST_PLANNED_SPEED)
