import numpy as np
import pytest

from pdlang.geometry.pose import IDENTITY, Pose
from pdlang.scene.collision.tables import FIXED, FRAME
from pdlang.scene.collision.transforms import flattened, load, moved, moved_back
from pdlang.scene.collision.travel import frames_at, measure_straying, motion_bounds

SHARES = np.linspace(0, 1, 21)


def unit(vector):
    return tuple((vector / np.linalg.norm(vector)).tolist())


def shares_of_the_bounds(seed):
    """How much of its travel and of its slack a point uses, on a random tree of joints."""
    rng = np.random.default_rng(seed)
    count, table = rng.integers(1, 5), [(flattened(IDENTITY), (0, 0, 0), 0, 0, FIXED, False)]
    for column in range(count):
        parent, origin = rng.integers(column + 1), Pose(tuple(rng.normal(size=3) / 5), unit(rng.normal(size=4)))
        table.append(
            (flattened(origin), unit(rng.normal(size=3)), parent, table[parent][3] + 1, column, rng.random() < 0.4)
        )
    frames, (own, viewer) = np.array(table, FRAME), rng.permutation(count + 1)[:2]
    bend = rng.normal(size=count) * rng.choice([0, 0.1])
    rows = (
        rng.normal(size=count) + np.outer(SHARES, rng.normal(size=count) / 2) + np.outer(np.sin(np.pi * SHARES), bend)
    )
    poses, point = [frames_at(frames, row) for row in rows], tuple(rng.normal(size=3) / 5)
    in_world = [moved(load(each[own]["pose"]), point) for each in poses]
    seen = np.array([moved_back(load(each[viewer]["pose"]), at) for each, at in zip(poses, in_world, strict=True)])

    changes, straying = rows[-1] - rows[0], np.empty(count)
    measure_straying(rows, 0.0, len(rows) - 1.0, rows[0], changes, straying)
    ball = in_world[0], in_world[-1], 0.0
    travel, slack = motion_bounds(frames, poses[0], poses[-1], changes, straying, own, viewer, ball)
    on_chord = seen[0] + np.outer(((rows - rows[0]) @ changes / (changes @ changes)).clip(0, 1), seen[-1] - seen[0])
    return np.linalg.norm(seen - seen[0], axis=1).max() / travel, np.linalg.norm(seen - on_chord, axis=1).max() / (
        slack + 1e-12
    )


def test_the_bounds_hold_and_are_tight():
    worst = np.max([shares_of_the_bounds(seed) for seed in range(300)], axis=0)
    assert worst == pytest.approx([1, 1], abs=0.05)
    assert (worst <= 1 + 1e-9).all()
