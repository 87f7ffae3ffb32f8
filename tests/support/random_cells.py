"""Seeded random mechanisms among obstacles, judged by coal and by kinematics that the collision check does not use."""

import itertools
import math

import numpy as np
import pytest

from pdlang.geometry.pose import IDENTITY, MM, Pose
from pdlang.robots.chain import Link
from pdlang.scene.collision.world import WORLD, CollisionWorld, Rule
from pdlang.shapes.solids import Box, Compound, Cylinder, Mesh, Sphere

coal = pytest.importorskip("coal")  # it comes with Pinocchio, which has no wheel for Windows

SAMPLES = 200  # at which coal looks at each move


def random_pose(rng, reach):
    turn = rng.normal(size=4)
    return Pose(tuple(rng.uniform(-reach, reach, 3).tolist()), tuple((turn / np.linalg.norm(turn)).tolist()))


def random_shape(rng, is_member=False):
    """From wires and foils of 0.2 mm to half a metre. Meshes are crumpled sheets, so they contain nothing."""
    sizes = np.exp(rng.uniform(math.log(0.2 * MM), math.log(0.3), 3)).tolist()
    long = rng.uniform(0.1, 0.5)
    match rng.integers(4 if is_member else 5):
        case 0:
            return Box((long, sizes[0], sizes[1]))
        case 1:
            return Cylinder(sizes[0] / 2, long) if rng.random() < 0.7 else Cylinder(long / 2, sizes[0])
        case 2:
            return Sphere(sizes[0] / 2)
        case 3:
            count = rng.integers(2, 9)
            grid = np.array(list(itertools.product(np.linspace(-long / 2, long / 2, count), repeat=2)))
            corner = np.arange(count * count).reshape(count, count)[:-1, :-1].reshape(-1, 1)
            faces = np.vstack([np.add(corner, (0, 1, count)), np.add(corner, (1, count + 1, count))])
            return Mesh(np.column_stack([grid, rng.normal(size=len(grid)) * long / count / 2]), faces)
    return Compound(tuple((random_shape(rng, True), random_pose(rng, 0.1)) for _ in range(rng.integers(1, 5))))


def coal_pieces(shape, pose=IDENTITY):
    match shape:
        case Compound(members):
            return [piece for member, at in members for piece in coal_pieces(member, pose @ at)]
        case Box(size):
            return [(coal.Box(*size), pose)]
        case Cylinder(radius, height):
            return [(coal.Cylinder(radius, height), pose)]
        case Sphere(radius):
            return [(coal.Sphere(radius), pose)]
    model = coal.BVHModelOBBRSS()
    model.beginModel(len(shape.faces), len(shape.vertices))
    model.addVertices(shape.vertices)
    model.addTriangles(shape.faces)
    model.endModel()
    return [(model, pose)]


def coal_distances(pieces, poses, other_pieces, other_poses):
    """For batches of poses. Zero where the shapes overlap."""
    request, found = coal.DistanceRequest(), []
    request.enable_signed_distance, request.gjk_tolerance = False, 1e-8
    for (one, at), (other, other_at) in itertools.product(pieces, other_pieces):
        matrices = ((poses @ at).inverse() @ other_poses @ other_at).to_matrix().reshape(-1, 4, 4)
        relative = (coal.Transform3s(matrix[:3, :3].copy(), matrix[:3, 3].copy()) for matrix in matrices)
        found.append(
            [coal.distance(one, coal.Transform3s(), other, pose, request, coal.DistanceResult()) for pose in relative]
        )
    return np.maximum(np.min(found, axis=0), 0)


class RandomCell:
    """Two branches of turning and sliding joints, as two arms or an arm and a door, and a move that bends."""

    def __init__(self, seed):
        rng = np.random.default_rng(seed)
        self.world, self.joints, tips = CollisionWorld(), [], []
        for length in (rng.integers(1, 7), rng.integers(3)):
            frame = WORLD if rng.random() < 0.8 else len(self.joints) // 2
            for _ in range(length):
                axis = rng.normal(size=3)
                link = Link(random_pose(rng, 0.12), tuple((axis / np.linalg.norm(axis)).tolist()), rng.random() < 0.25)
                self.joints.append((frame, link))
                frame = self.world.add_frame(frame, *link)
            tips.append(frame)
        self.bodies = {}
        for frame in (*tips, WORLD):
            shape, pose = random_shape(rng), random_pose(rng, 0.25)
            self.bodies[self.world.add_body(shape, frame, pose)] = coal_pieces(shape), frame, pose
        self.pairs = list(itertools.combinations(self.bodies, 2))
        self.world.set_rule(self.bodies, self.bodies, Rule.MEASURE)
        self.times = np.linspace(0, 1, rng.choice([2, 3, 50, 500]))
        waves = np.column_stack([self.times**0, self.times, np.sin(5 * self.times), np.cos(11 * self.times) / 5])
        self.rows = (
            waves @ rng.normal(size=(4, len(self.joints))) * [0.1 if link.slides else 0.7 for _, link in self.joints]
        )
        self.world.jump(0.0, self.rows[0])

    def distances(self, pair, times):
        frames = [Pose((0 * times,) * 3)]
        for (parent, link), column in zip(self.joints, self.rows.T, strict=True):
            frames.append(frames[parent] @ link.moved(np.interp(times, self.times, column)))
        one, other = ((pieces, frames[frame] @ pose) for pieces, frame, pose in map(self.bodies.get, pair))
        return coal_distances(*one, *other)

    def least_distance(self, pair, end_s):
        """By sampling, and then sampling ever more closely around the three lowest dips."""
        times = np.linspace(0, end_s, SAMPLES)
        found = self.distances(pair, times)
        padded = np.pad(found, 1, constant_values=np.inf)
        dips = np.flatnonzero((found <= padded[:-2]) & (found <= padded[2:]))
        least = found.min()
        for dip in dips[found[dips].argsort()[:3]]:
            centre, step = times[dip], times[1]
            for _ in range(4):
                near = np.linspace(centre - step, centre + step, 11).clip(0, end_s)
                closer = self.distances(pair, near)
                centre, step, least = near[closer.argmin()], step / 5, min(least, closer.min())
        return least


def check_against_coal(seed):
    """Never late, never silent, no false alarm, and the clearance to 1 mm. Returns how the move ended."""
    cell = RandomCell(seed)
    event, world = cell.world.advance(cell.times, cell.rows), cell.world
    if event:
        assert cell.distances(event.bodies, np.array([event.t_s]))[0] <= 0.101 * MM, f"seed {seed}: a false alarm"
        if not event.t_s:
            return "touching at the start"
    if len(cell.rows) == 2:
        assert world.is_clear(*cell.rows) == (not event), f"seed {seed}: the quick check differs"
    least = min(cell.least_distance(pair, world.time_s) for pair in cell.pairs)
    assert least >= 0.079 * MM, f"seed {seed}: late or silent"
    if event:
        return "contact"
    distance, t_s, bodies = world.clearance
    assert distance <= least + 1 * MM, f"seed {seed}: the clearance is too large"
    assert cell.distances(bodies, np.array([t_s]))[0] <= distance + 0.001 * MM, f"seed {seed}: it is too small"
    return "clear"


def check_partings_against_coal(seed):
    """Go on through every contact. The events must tell at each sample which pairs touch. Returns how many parted."""
    cell, times = RandomCell(seed), np.linspace(0, 1, SAMPLES)[1:]
    events = list(iter(lambda: cell.world.advance(cell.times, cell.rows), None))
    for pair in cell.pairs:
        own = [event for event in events if set(event.bodies) == set(pair)]
        assert [event.touches for event in own] == [index % 2 == 0 for index in range(len(own))], f"seed {seed}"
        is_touching = np.searchsorted([event.t_s for event in own], times) % 2 == 1
        distances = cell.distances(pair, times)
        assert (distances[~is_touching] >= 0.079 * MM).all(), f"seed {seed}: a contact is missed"
        assert (distances[is_touching] <= 1.2 * MM).all(), f"seed {seed}: a parting is missed"
    return sum(not event.touches for event in events)


def nearest_of(shape, pose, other, other_pose):
    world = CollisionWorld()
    return world.distance(world.add_body(shape, WORLD, pose), world.add_body(other, WORLD, other_pose))


def check_distance_against_coal(seed):
    """The distance, and that each nearest point lies on its shape. Returns the distance.

    The points are less precise than the distance, by up to 0.007 mm in 9,000 seeds.
    """
    rng = np.random.default_rng(seed)
    one, other = ((random_shape(rng), random_pose(rng, 0.12)) for _ in range(2))
    found = nearest_of(*one, *other)
    [expected] = coal_distances(coal_pieces(one[0]), one[1], coal_pieces(other[0]), other[1])
    assert abs(found.distance - expected) < 0.002 * MM, f"seed {seed}"
    assert abs(math.dist(*found.points) - found.distance) < 0.002 * MM, f"seed {seed}"
    for (shape, pose), point in zip((one, other), found.points, strict=True):
        assert nearest_of(shape, pose, Sphere(0.0), Pose(point)).distance < 0.02 * MM, f"seed {seed}"
    return found.distance
