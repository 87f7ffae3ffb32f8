"""The tables that the kernels of the collision check read, and the distances that define a contact."""

from typing import Annotated, TypeAlias

import numpy as np

from pdlang.geometry.algebra import Array
from pdlang.geometry.pose import MM
from pdlang.kernels import Kernels

KERNELS = Kernels("the collision check")

CONTACT = 0.1 * MM  # bodies this near touch
LEEWAY = 0.02 * MM  # moving ones may come this much nearer before that is noticed
PARTED = 0.2 * MM  # they touch no longer once they are this far apart

# The kinds of node. FACE is a triangle that bounds a solid, and SHEET one that has no inside behind it.
BOX, CYLINDER, SPHERE, FACE, SHEET = range(5)

# A node of a tree: a box around its children, or with none a convex piece of the shape itself.
NODE = np.dtype(
    [
        ("vectors", np.float64, 12),  # the centre and three half axes; or of a triangle, the centre and three corners
        ("size", np.float64),  # the radius of a sphere around it
        ("kind", np.int64),
        ("first_child", np.int64),
        ("children", np.int64),
    ]
)

# Frame 0 is the world, and parents come before their children.
FRAME = np.dtype(
    [
        ("origin", np.float64, 12),  # in the parent, with the coordinate at zero
        ("axis", np.float64, 3),
        ("parent", np.int64),
        ("depth", np.int64),
        ("column", np.int64),  # of its coordinate, or FIXED
        ("slides", np.bool),
    ],
    align=True,
)
FIXED = -1

BODY = np.dtype(
    [
        ("pose", np.float64, 12),  # in its frame
        ("bounds", np.float64, 6),  # the lowest and the highest corner, in its frame
        ("frame", np.int64),
        ("root", np.int64),  # of its tree
        ("first_seed", np.int64),  # one point of each connected piece, to tell whether the piece is inside a solid
        ("seeds", np.int64),
        ("has_faces", np.bool),
    ],
    align=True,
)

# The motion of `mover` is worked out as seen from `other`. Pairs that have it in common follow one another.
PAIR = np.dtype([("mover", np.int64), ("other", np.int64), ("is_measured", np.bool)], align=True)
NO_PAIR = -1

# The bits of the state of a pair. It is stale if a body has been moved or added since the pair was last looked at, and
# then unmeasured until it has been counted for the clearance.
TOUCHING, STALE, UNMEASURED = 1, 2, 4

PLACED = np.dtype([("pose", np.float64, 12)])  # a frame in the world, at one instant

Nodes: TypeAlias = Annotated[Array, NODE, 1]
Frames: TypeAlias = Annotated[Array, FRAME, 1]
Bodies: TypeAlias = Annotated[Array, BODY, 1]
Pairs: TypeAlias = Annotated[Array, PAIR, 1]
States: TypeAlias = Annotated[Array, np.uint8, 2]  # by the lower and the higher number of the two bodies
