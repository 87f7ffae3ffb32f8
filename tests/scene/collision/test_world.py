import math

import numpy as np
import pytest

from pdlang.errors import UsageError
from pdlang.geometry.algebra import X_AXIS, Y_AXIS, Z_AXIS
from pdlang.geometry.pose import IDENTITY, MM, Pose
from pdlang.scene.collision.tables import KERNELS
from pdlang.scene.collision.world import WORLD, CollisionWorld, Rule
from pdlang.shapes.solids import Box, Compound, Cylinder, Sphere, rod

CUBE = Box((0.1, 0.1, 0.1))
CONTACT_GAP = 0.08 * MM  # at which a contact that comes head-on is reported


def at(x=0.0, y=0.0, z=0.0):
    return Pose((x, y, z))


class Slide(CollisionWorld):
    """A body that slides along X, from the origin."""

    def __init__(self, shape=CUBE):
        super().__init__()
        self.frame = self.add_frame(WORLD, axis=X_AXIS, slides=True)
        self.slider = self.add_body(shape, self.frame)

    def obstacle(self, shape, pose, rule=Rule.MEASURE):
        body = self.add_body(shape, WORLD, pose)
        self.set_rule(self.slider, body, rule)
        return body

    def events(self, times, positions):
        """At a speed of 1, a time is a position."""
        return list(iter(lambda: self.advance(times, positions), None))


def test_a_thin_body_cannot_jump_a_wire():
    world = Slide(Box((0.2 * MM, 0.2 * MM, 0.2)))
    wire = world.obstacle(Cylinder(0.1 * MM, 1), Pose.from_mm_deg(1234, 0, 0, 90, 90, 0))
    meets, parts = world.events([5], [5])
    assert (meets.bodies, meets.touches, parts.touches) == ((world.slider, wire), True, False)
    assert meets.t_s == pytest.approx(1.2338 - CONTACT_GAP, abs=1e-7)
    assert parts.t_s == pytest.approx(1.2342 + 0.2 * MM, abs=1e-7)
    assert meets.point[0] == pytest.approx(1.2339)
    assert world.clearance == (0, meets.t_s, meets.bodies)


@pytest.mark.parametrize("turns", [0.5, 1, 3])
def test_a_boom_that_ends_where_it_began_still_meets_a_post(turns):
    world = CollisionWorld()
    boom = world.add_body(Box((1, 0.1, 0.1)), world.add_frame(WORLD, axis=Z_AXIS), at(0.5))
    world.set_rule(boom, world.add_body(Cylinder(0.05, 1), WORLD, at(y=0.8)), Rule.CHECK)
    assert world.advance([1], [[turns * math.tau]]).touches
    assert world.coordinates[0] == pytest.approx(math.acos((0.1 + CONTACT_GAP) / 0.8), abs=1e-6)


def test_a_motion_that_returns_is_not_taken_for_rest():
    world = Slide()
    world.obstacle(CUBE, at(1))
    assert world.advance([1, 2], [1, 0]).t_s == pytest.approx(0.9 - CONTACT_GAP)


def test_two_moving_bodies_meet_only_if_they_are_there_together():
    def crossing(delay):
        world = Slide()
        other = world.add_body(CUBE, world.add_frame(WORLD, at(1, -1 - delay), Y_AXIS, slides=True))
        world.set_rule(world.slider, other, Rule.CHECK)
        return world.advance([2], [[2, 2]])

    assert crossing(0.199).t_s == pytest.approx(1.099, abs=0.1 * MM)
    assert crossing(0.201) is None


def test_the_time_of_an_event_does_not_depend_on_the_calls():
    def times_of_events(rows_a_call):
        world, found = Slide(), []
        world.obstacle(Sphere(0.03), at(0.3, 0.06, 0.06))
        for piece in np.linspace(0.01, 0.6, 60).reshape(-1, rows_a_call):
            found += [event.t_s for event in world.events(piece, piece)]
        return found

    assert len(times_of_events(60)) == 2
    assert times_of_events(60) == pytest.approx(times_of_events(3), abs=3e-8)


@pytest.mark.parametrize(("gap", "tolerance"), [(0.11 * MM, 0.05 * MM), (1 * MM, 0.1 * MM), (50 * MM, 1 * MM)])
def test_the_clearance_of_a_near_miss(gap, tolerance):
    world = Slide(Sphere(0.01))
    ball = world.obstacle(Sphere(0.02), at(0.777, 0.03 + gap))
    world.obstacle(CUBE, at(0.3, -0.06 - gap / 2 - 0.05 * MM), Rule.CHECK)
    assert world.events([2], [2]) == []
    assert gap <= world.clearance.distance <= gap + tolerance
    assert world.clearance.bodies == (world.slider, ball)
    assert world.distance(world.slider, ball, [world.clearance.t_s]).distance == pytest.approx(world.clearance.distance)


def test_a_motion_that_proves_hard_asks_for_the_compiled_kernels_and_gives_the_same(monkeypatch):
    def outcome():
        world = Slide(Sphere(0.01))
        world.obstacle(Sphere(0.02), at(0.777, 0.04))
        world.obstacle(CUBE, at(1.5), Rule.CHECK)
        return world.advance([2], [2]), world.clearance

    usual, expected_s = outcome(), []
    monkeypatch.setattr("pdlang.scene.collision.world._MOST_PLAIN_VISITS", 10.0)
    monkeypatch.setattr(KERNELS, "expect", expected_s.append)
    assert outcome() == usual
    assert math.inf in expected_s


def test_the_clearance_counts_nothing_beyond_an_event():
    world = Slide()
    world.obstacle(CUBE, at(0.5), Rule.CHECK)
    world.obstacle(CUBE, at(1.2))
    event = world.advance([1], [1])
    assert world.clearance[:2] == pytest.approx((0.7, event.t_s), abs=1 * MM)


def test_bodies_at_rest_count_for_the_clearance():
    world = Slide()
    world.obstacle(CUBE, at(0.5), Rule.CHECK)
    world.obstacle(CUBE, at(1.2))
    resting = world.add_body(CUBE, WORLD, at(y=5)), world.add_body(CUBE, WORLD, at(y=5.4))
    world.set_rule(*resting, Rule.MEASURE)
    assert world.advance([1], [1])
    assert world.clearance[:2] == pytest.approx((0.3, 0))


def test_a_light_barrier_sees_through_a_slot():
    world = Slide(Compound(((CUBE, at(-0.051)), (CUBE, at(0.051)))))
    world.obstacle(rod((0.5, -1, 0), (0.5, 1, 0)), IDENTITY, Rule.CHECK)
    events = world.events([1], [1])
    assert [event.touches for event in events] == [True, False, True, False]
    assert [event.t_s for event in events] == pytest.approx([0.399, 0.499, 0.501, 0.601], abs=0.21 * MM)


def test_a_pair_that_touches_already_is_told_once():
    world = Slide()
    wall = world.obstacle(CUBE, at(-0.1), Rule.CHECK)
    assert [(event.t_s, event.touches) for event in world.events([0], [0])] == [(0, True)]
    world.set_rule(world.slider, wall, Rule.MEASURE)
    assert [event.touches for event in world.events([1, 2], [1, 0])] == [False, True]


def test_a_part_is_taken_along_and_left_in_a_zone():
    world = Slide()
    part, zone = world.add_body(CUBE, WORLD, at(y=1)), world.add_body(Box((1, 1, 1)), WORLD, at(2, 1))
    world.set_rule(part, zone, Rule.CHECK)
    assert world.events([1], [2]) == []
    world.move_body(part, WORLD, at(2, 1))
    assert [(event.t_s, event.touches) for event in world.events([2], [2])] == [(1, True)]
    world.move_body(part, world.frame, at(y=1))
    [leaves] = world.events([3], [3])
    assert world.pose_of(part).position == pytest.approx((3, 1, 0))
    assert (leaves.t_s, leaves.touches) == (pytest.approx(2.5502), False)


def test_a_new_body_inherits_nothing_from_a_removed_one():
    world = Slide()
    first = world.obstacle(CUBE, IDENTITY)
    assert len(world.events([0], [0])) == 1
    world.remove_body(first)
    assert world.add_body(CUBE) == first
    assert world.events([0], [0]) == []
    world.set_rule(first, world.slider, Rule.CHECK)
    assert [event.touches for event in world.events([0], [0])] == [True]


def test_many_bodies():
    world = Slide(Sphere(0.001))
    posts = [world.obstacle(Sphere(0.001), at(0.1 * index, 0.01 * (index != 70)), Rule.CHECK) for index in range(1, 80)]
    assert world.advance([9], [9]).bodies == (world.slider, posts[69])


@pytest.mark.parametrize("leap", [lambda world: world.jump(0, [1]), lambda world: world.move_frame(1, at(1))])
def test_a_leap_into_a_solid_is_noticed(leap):
    world = Slide()
    world.obstacle(Box((0.5, 0.5, 0.5)), at(1))
    assert world.events([0], [0]) == []
    leap(world)
    assert world.advance([], []).touches


def test_looking_ahead_finds_only_new_contacts_and_changes_nothing():
    world = Slide()
    behind, beam, part, _ = (world.obstacle(CUBE, at(x)) for x in (-0.1, 0.3, 0.6, 0.9))
    assert world.look_ahead([1], [1]).bodies == (world.slider, beam)
    assert world.look_ahead([1], [1], [beam], {(part, world.slider)}).t_s == pytest.approx(0.8 - CONTACT_GAP)
    assert world.look_ahead([1, 2], [0.1, 0]).bodies == (world.slider, behind)
    assert world.look_ahead([1], [0.1]) is None
    assert (world.time_s, world.clearance, world.advance([0], [0]).bodies) == (0, None, (world.slider, behind))


def test_straight_lines_and_places_with_a_margin():
    world = Slide()
    post = world.obstacle(CUBE, at(1, 0.11))
    assert world.first_contact([0], [2], margin=9 * MM) is None
    assert world.first_contact([0], [2], margin=11 * MM).t_s == pytest.approx(0.45, abs=0.003)
    assert world.first_contact([1], [2], margin=11 * MM).t_s == 0
    assert [world.is_clear([0], [2], margin) for margin in (9 * MM, 11 * MM)] == [True, False]
    assert (world.contacts([1]), world.contacts([1], 11 * MM)) == ([], [(world.slider, post)])


def test_queries_among_some_pairs():
    world = Slide()
    beam, wall = world.obstacle(CUBE, IDENTITY), world.obstacle(CUBE, at(1))
    solid = world.select(lambda *pair: beam not in pair)
    assert world.first_contact([0], [1], among=solid).bodies == (world.slider, wall)
    assert (world.contacts(among=solid), world.is_clear([0], [0.5], among=solid)) == ([], True)


def test_the_nearest_pair():
    world = Slide(Sphere(0.1))
    assert world.nearest() is None
    world.obstacle(CUBE, at(-1))
    ahead = world.obstacle(CUBE, at(1))
    distance, bodies, points = world.nearest([0.5])
    assert (distance, bodies) == (pytest.approx(0.35), (world.slider, ahead))
    assert np.array(points) == pytest.approx(np.array([(0.6, 0, 0), (0.95, 0, 0)]))
    assert world.clearances([[-0.5], [0], [0.9]]) == pytest.approx([0.35, 0.85, 0])


def test_shapes_that_are_no_bodies_leave_no_trace():
    world = CollisionWorld()
    assert world.distance_between(CUBE, at(1), Sphere(0.1), at(2)) == pytest.approx(0.85)
    assert world.add_body(CUBE) == 0


def test_what_is_at_a_point():
    world = CollisionWorld()
    far, near, around = (world.add_body(CUBE, WORLD, at(x)) for x in (1, 0.06, 0))
    assert world.near_point((0, 0, 0), [far, near, around], 0.02) == [(0, around), (pytest.approx(0.01), near)]


def test_a_part_falls_on_the_first_thing_below_it():
    world = CollisionWorld()
    part = world.add_body(Cylinder(0.02, 0.04), WORLD, at(z=1))
    floor, beside = world.add_body(Box((9, 9, 0.2))), world.add_body(CUBE, WORLD, at(0.0701, 0, 0.8))
    shelf = world.add_body(Box((1, 1, 1 * MM)).to_mesh(), WORLD, at(z=0.5))
    hit = world.cast(part, (0, 0, -5), [floor, shelf, beside])
    assert (hit.body, hit.distance, hit.point[2]) == (shelf, pytest.approx(0.4795, abs=1e-6), pytest.approx(0.5005))
    assert world.cast(part, (0, 0, -0.4), [floor, shelf, beside]) is None


def test_a_ray():
    world = CollisionWorld()
    ball = world.add_body(Sphere(0.5), WORLD, at(2, 0.3))
    assert world.cast_ray((0, 0, 0), (3, 0, 0), [ball]).point == pytest.approx((1.6, 0, 0), abs=1e-6)
    assert world.cast_ray((2, 0, 0), (3, 0, 0), [ball]).distance == 0
    assert world.cast_ray((0, 0, 0), (-3, 0, 0), [ball]) is None


@pytest.mark.parametrize("rows", [[[math.nan]], [[math.inf]]])
def test_coordinates_must_be_finite(rows):
    with pytest.raises(UsageError, match="finite"):
        Slide().advance([1], rows)
