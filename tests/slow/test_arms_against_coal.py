"""Whole runs of every built-in arm among random obstacles, or beside a second arm, with coal as the judge."""

import contextlib
import itertools

import numpy as np
import pytest
from support.random_cells import coal_distances, coal_pieces
from support.running import ROOT

import pdlang
from pdlang.geometry.pose import IDENTITY, MM, Pose
from pdlang.scene.arm_shapes import link_shapes
from pdlang.scene.collision.tables import KERNELS
from pdlang.shapes.solids import Box

ARMS = sorted(path.stem for path in (ROOT / "pdlang/robots/data").glob("*.toml"))
TICKS = 150  # at which coal looks at each run


def random_joints(rng, robot):
    """Near enough to home that coupled ranges seldom object."""
    low, high = np.array([axis[:2] for axis in robot.axes]).T
    while True:
        joints = np.clip(robot.home + rng.uniform(-1, 1, len(low)) * np.minimum((high - low) / 3, 1.2), low, high)
        with contextlib.suppress(pdlang.PdlError):
            robot.check_range(joints.tolist())
            return tuple(joints.tolist())


def written(robot, joints):
    return "{" + ", ".join(f"{value:.4f}" for value in np.multiply(robot.to_display(joints), 0.9999)) + "}"


def played(cell, statements):
    """The result, and the ticks of each arm."""
    controller, blocks = pdlang.Controller(cell=cell, collisions="report"), []
    controller.ticks.subscribe(blocks.append)
    controller.load_source(f"PROGRAM demo\nBEGIN\n{statements}\nEND demo\n")
    with contextlib.suppress(pdlang.CollisionError):
        controller.run()
    joints = [
        np.vstack([arm.setpoints.positions for arm in arms]) for arms in zip(*(b.arms for b in blocks), strict=True)
    ]
    return controller.result, np.concatenate([block.times for block in blocks]), joints


def moving_links(robot, ticks, joints, base=IDENTITY, prefix=""):
    """By name: coal's pieces, and the poses as a function of time."""

    def poses(index, times):
        frame = robot.link_frames([np.interp(times, ticks, column) for column in joints.T])[index]
        return base @ frame @ Pose((0 * times,) * 3)

    return {
        prefix + link.name: (coal_pieces(shape), lambda times, index=index: poses(index, times))
        for index, (link, shape) in enumerate(zip(robot.links, link_shapes(robot), strict=True))
        if shape and link.body
    }


def judge(result, ticks, movers, others):
    """Returns how many pairs collide, and the least distance that coal saw."""
    times, reported, least = ticks[:: len(ticks) // TICKS + 1], 0, np.inf
    for (name, one), (other_name, other) in itertools.product(movers.items(), others.items()):
        hits = [hit.t_s for hit in result.collisions if set(hit.bodies) == {name, other_name}]
        looks = np.append(times[times < min(hits, default=np.inf)], hits[:1])
        distances = coal_distances(one[0], one[1](looks), other[0], other[1](looks))
        if hits:
            assert distances[-1] < 0.13 * MM, f"a false alarm for {name} and {other_name}"
        assert (distances[: len(looks) - bool(hits)] > 0.05 * MM).all(), f"late or silent for {name} and {other_name}"
        reported, least = reported + bool(hits), min(least, distances.min())
    return reported, least


@pytest.mark.parametrize("name", ARMS)
def test_an_arm_among_bars(name):
    KERNELS.compile()
    robot, collided = pdlang.load_robot(name), 0
    for seed in range(12):
        rng = np.random.default_rng(seed)
        targets = [random_joints(rng, robot) for _ in range(3)]
        places = targets[1] if seed % 2 else random_joints(rng, robot), random_joints(rng, robot)
        bodies = [
            {
                "name": f"bar{index}",
                "box": [400, *rng.uniform(0.2, 20, 2).tolist()],
                "at": [*robot.flange(place).to_mm_deg()[:3], *rng.uniform(0, 180, 3).tolist()],
            }
            for index, place in enumerate(places)
        ]
        first, second, third = (written(robot, target) for target in targets)
        statements = f"MOVEFLY TO {first} ADVANCE\nMOVE TO {second}\nMOVE TO {third}"
        result, ticks, [joints] = played({"robot": name, "body": bodies}, statements)
        bars = {
            body["name"]: (
                coal_pieces(Box(np.multiply(body["box"], MM)), Pose.from_mm_deg(*body["at"])),
                lambda _: IDENTITY,
            )
            for body in bodies
        }
        reported, least = judge(result, ticks, moving_links(robot, ticks, joints), bars)
        assert result.clearance.mm <= least / MM + 1
        collided += reported
    assert collided


def test_two_arms_that_move_at_once():
    KERNELS.compile()
    robot, base, collided = pdlang.load_robot("ur5e"), [500, 300, 0, 0, 0, 0], 0
    cell = {"robot": "ur5e", "arm2": {"robot": "ur5e", "base": base}, "body": [{"sphere": 1, "at": [0, 0, 9000]}]}
    for seed in range(12):
        rng = np.random.default_rng(seed)
        moves = (f"MOVE ARM[{arm}] TO {written(robot, random_joints(rng, robot))} ADVANCE" for arm in (1, 2, 1, 2))
        result, ticks, (first, second) = played(cell, "\n".join(moves))
        others = moving_links(robot, ticks, second, Pose.from_mm_deg(*base), "arm2.")
        collided += judge(result, ticks, moving_links(robot, ticks, first), others)[0]
    assert collided > 5
