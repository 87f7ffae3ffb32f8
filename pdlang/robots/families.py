"""From the `[geometry]` table of a robot file to a chain, or to kinematics of its own."""

import numpy as np

from pdlang.errors import PdlError
from pdlang.geometry.pose import DEGREE, MM
from pdlang.robots.chain import Chain, DhRow, Link, from_dh
from pdlang.robots.comau import ComauArm
from pdlang.robots.kinematics import Kinematics
from pdlang.robots.tables import ComauGeometry, DeltaGeometry, DhGeometry, Geometry, unit_vector

Structure = Chain | Kinematics


def structure_of(shape: Geometry) -> Structure:
    if isinstance(shape, ComauGeometry):
        d1, a1, a2, a3, d4, d6 = (MM * size for size in (shape.d1, shape.a1, shape.a2, shape.a3, shape.d4, shape.d6))
        return ComauArm(d1, a1, a2, a3, d4, d6, shape.parallelogram)
    if isinstance(shape, DeltaGeometry):
        from pdlang.robots.solvers.delta import Delta  # the Comau arms start sooner without the solvers

        return Delta(
            *(MM * size for size in (shape.height, shape.base_radius, shape.platform_radius, shape.arm, shape.rod))
        )
    if isinstance(shape, DhGeometry):
        rows = [
            DhRow(row.theta * DEGREE, row.d * MM, row.a * MM, row.alpha * DEGREE, row.slides, 1 - 2.0 * row.reversed)
            for row in shape.rows
        ]
        chain = from_dh(rows, shape.convention == "modified")
    else:
        chain = Chain(Link(link.pose, unit_vector(link.axis), link.slides) for link in shape.links)
    if not shape.coupling:
        return Chain(chain.links, chain.flange @ shape.flange.pose)
    widths = set(map(len, shape.coupling))
    if (
        len(shape.coupling) != len(chain.links)
        or len(widths) > 1
        or 0 in widths
        or np.linalg.matrix_rank(shape.coupling) < max(widths)
    ):
        raise PdlError("the coupling needs a row for each link, and an independent column for each axis")
    return Chain(chain.links, chain.flange @ shape.flange.pose, np.array(shape.coupling))


def sliding_axes(structure: Structure) -> tuple[bool, ...]:
    return structure.axis_slides if isinstance(structure, Chain) else structure.slides
