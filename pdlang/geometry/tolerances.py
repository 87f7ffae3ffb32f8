"""Every tolerance that two parts of pdlang must agree on. Metres and radians."""

TINY = 1e-30  # stands in for a divisor of zero
STANDSTILL = 1e-8  # a move shorter than this is no move
POLE = 1e-9  # this near to a pole, two rotation axes count as one
SINGULAR = 1e-6  # this near to a singularity, a configuration flag means nothing
RANGE_SLACK = 1e-9  # rounding that may carry an axis past its end stop
COSINE_SLACK = 1e-9  # rounding that may carry a cosine past 1
ON_TARGET = 1e-6  # a target this near to the edge of the reach, or to an end stop, is taken to be on it
COLLINEAR = 1e-7  # the sine of the smallest angle that defines a plane
OFF_POSITION = 1e-5  # by how much an arm with fewer than six axes may miss a position that was typed or saved
OFF_ANGLE = 2e-4  # and its orientation
