"""Where the tool went, and how far that was from where it should have gone."""

from functools import partial

import numpy as np

from pdlang.geometry.algebra import Array
from pdlang.robots.chain import Chain
from pdlang.robots.inertia import rotation_matrix
from pdlang.servo.records import upright_frames


class FlangePoints:
    """Carries points from the flange frame to the base frame, more cheaply than by finding whole poses."""

    def __init__(self, chain: Chain) -> None:
        origins, links = upright_frames(chain)
        poses = [*origins, links[-1] @ chain.flange]
        self._chain = chain
        self._placings = [(rotation_matrix(pose.rotation), np.array(pose.position)[:, None]) for pose in poses]

    def __call__(self, joints: Array, points: Array) -> Array:
        """Both have a column for each sample."""
        *origins, (turn, offset) = self._placings
        x, y, z = points = turn @ points + offset
        values = self._chain.link_values(list(joints))
        for link, (turn, offset), value in reversed(list(zip(self._chain.links, origins, values, strict=True))):
            if link.slides:
                z += value
            else:
                sine, cosine = np.sin(value), np.cos(value)
                x[:], y[:] = cosine * x - sine * y, sine * x + cosine * y
            x, y, z = points = turn @ points + offset
        return np.asarray(points)


def distances_from_path(path: Array, points: Array, rows: Array) -> Array:
    """How far each point lies from a polyline, near the given row of it. It looks behind, ahead and on the spot."""
    steps = np.diff(path, axis=0, append=path[-1:])
    lengths = np.linalg.norm(steps, axis=1)
    directions = steps / np.maximum(lengths, 1e-300)[:, None]
    starts = np.append(0.0, lengths[:-1].cumsum())
    norm = partial(np.linalg.norm, axis=1)
    nearest = reach = norm(points - path[rows])
    for side in (-1, 0, 1):
        along = starts[rows] + side * reach
        for _ in range(3):
            step = np.maximum(np.searchsorted(starts, along) - 1, 0)
            offset, direction = points - path[step], directions[step]
            ahead = np.vecdot(offset, direction)
            nearest = np.minimum(nearest, norm(offset - ahead.clip(0, lengths[step])[:, None] * direction))
            along = starts[step] + ahead
    return np.asarray(nearest)
