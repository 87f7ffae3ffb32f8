"""Bodies on a tree of joints: when they touch, and how near they come.

    world = CollisionWorld()
    boom = world.add_frame(WORLD, axis=Z_AXIS)
    tool = world.add_body(Box((1.0, 0.1, 0.1)), boom, Pose((0.5, 0.0, 0.0)))
    post = world.add_body(Cylinder(0.05, 1.0), WORLD, Pose((0.0, 0.8, 0.0)))
    world.set_rule(tool, post, Rule.MEASURE)
    event = world.advance([1.0], [[math.pi]])

The coordinates are the values of all the joints, in radians and metres. A motion is given as rows of them, and is
straight from each row to the next.
"""

import math
from collections.abc import Callable, Container, Iterable
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from pdlang.errors import UsageError
from pdlang.geometry.algebra import Array, Vector, norm, subtract
from pdlang.geometry.pose import MM, Pose
from pdlang.scene.collision import queries
from pdlang.scene.collision.clearance import DISTANCE, INSTANT, PAIR_INDEX, new_least
from pdlang.scene.collision.layout import WORLD, Layout, Rule, numbers_of, pairs_of
from pdlang.scene.collision.sweep import GAVE_UP, sweep
from pdlang.scene.collision.tables import CONTACT, KERNELS, NO_PAIR, STALE, TOUCHING
from pdlang.scene.collision.transforms import Point, composed, load, to_pose
from pdlang.shapes.solids import Shape, Sphere

__all__ = ["WORLD", "Clearance", "CollisionWorld", "Event", "Hit", "Nearest", "Rule"]

_POINT = Sphere(0.0)
_EXACT = 1e-6  # metres
_PLOT_ACCURACY = 0.5 * MM

# What the kernels take as plain Python, roughly.
_PLAIN_S_PER_NUMBER = 1e-5  # of the rows of a motion
_PLAIN_S_PER_PAIR = 1e-4  # at one instant
_MOST_PLAIN_VISITS = 100_000.0  # of pairs of nodes in one call: some three seconds


class Event(NamedTuple):
    """Two bodies come into contact, or part."""

    t_s: float
    bodies: tuple[int, int]
    touches: bool
    point: Point  # in the world


class Clearance(NamedTuple):
    distance: float
    t_s: float
    bodies: tuple[int, int]


class Nearest(NamedTuple):
    """The distance is zero if the bodies overlap, and the points are then one that they have in common."""

    distance: float
    bodies: tuple[int, int]
    points: tuple[Point, Point]  # in the world


class Hit(NamedTuple):
    distance: float
    body: int
    point: Point  # in the world


class CollisionWorld(Layout):
    """It stands at `time_s` and `coordinates`, which is where a query looks unless it is given other coordinates."""

    def __init__(self) -> None:
        super().__init__()
        self.time_s = 0.0
        self.clearance: Clearance | None = None  # the least so far, among the pairs that are measured

    def jump(self, t_s: float, coordinates: ArrayLike) -> None:
        """Stand there, without checking the way."""
        self.time_s, self.coordinates = t_s, self._given(coordinates).copy()
        self._mark_stale()

    def advance(self, times: ArrayLike, rows: ArrayLike) -> Event | None:
        """Go on through rows of coordinates at rising times, and stop at the first event. Past rows are skipped.

        A pair that touched already when it got its rule is an event too, at once.
        """
        times, rows = self._ahead(times, rows)
        if self._has_stale and (event := self._go_through(self._pairs, times[:1], rows[:1])):
            return event
        self._has_stale = False
        return self._go_through(self._moving_pairs, times, rows) if len(rows) > 1 else None

    def look_ahead(
        self,
        times: ArrayLike,
        rows: ArrayLike,
        ignore: Iterable[int] | None = None,
        skip: Container[tuple[int, int]] = (),
    ) -> Event | None:
        """The first new contact that `advance` would meet. Nothing changes.

        It leaves out the bodies to `ignore`, and looks past the pairs to `skip`, which may be either way round.
        """
        times, rows = self._ahead(times, rows)
        pairs, states = self._moving_pairs, self._states.copy()
        if ignore is not None:
            is_ignored = np.zeros(len(self._bodies), bool)
            is_ignored[numbers_of(ignore)] = True
            pairs = pairs[~(is_ignored[pairs["mover"]] | is_ignored[pairs["other"]])]
        while (found := self._sweep(pairs, states, rows[:1], 0.0))[0] != NO_PAIR:
            _flip(states, _bodies_of(pairs[found[0]]))  # these are not new
        while (found := self._sweep(pairs, states, rows, 0.0))[0] != NO_PAIR:
            bodies, times, rows = _bodies_of(pairs[found[0]]), _since(times, found[1]), _since(rows, found[1])
            if bodies in skip or bodies[::-1] in skip:
                pairs = np.delete(pairs, found[0])
            elif _flip(states, bodies):
                return self._event(float(times[0]), bodies, True, rows[0])
        return None

    def select(self, wanted: Callable[[int, int], bool]) -> Array:
        """Some of the pairs that have a rule, for a query's `among`. They hold until a body is added or removed."""
        return np.asarray(self._pairs[np.array([wanted(*_bodies_of(pair)) for pair in self._pairs], bool)])

    def first_contact(
        self, start: ArrayLike, end: ArrayLike, margin: float = 0.0, among: Array | None = None
    ) -> Event | None:
        """On the straight line between two sets of coordinates, along which `t_s` runs from 0 to 1.

        Bodies touch here when they come within `margin` of contact.
        """
        return self.first_contact_along(np.array([self._given(start), self._given(end)]), margin, among)

    def first_contact_along(self, rows: ArrayLike, margin: float = 0.0, among: Array | None = None) -> Event | None:
        """The same through many rows of coordinates, which `t_s` counts from 0."""
        pairs, rows = self._pairs if among is None else among, self._checked(rows, 2)
        index, instant = self._sweep(pairs, np.full_like(self._states, STALE), rows, margin)
        return None if index == NO_PAIR else self._event(instant, _bodies_of(pairs[index]), True, _at(rows, instant))

    def is_clear(self, start: ArrayLike, end: ArrayLike, margin: float = 0.0, among: Array | None = None) -> bool:
        """Whether `first_contact` would find nothing. If there is a contact, this knows it much sooner."""
        pairs, rows = self._pairs if among is None else among, np.array([self._given(start), self._given(end)])
        return self._sweep(pairs, np.full_like(self._states, STALE), rows, margin, any_will_do=True)[0] == NO_PAIR

    def contacts(
        self, coordinates: ArrayLike | None = None, margin: float = 0.0, among: Array | None = None
    ) -> list[tuple[int, int]]:
        """The pairs that are within `margin` of contact."""
        pairs = self._pairs if among is None else among
        distances = self._distances(pairs, self._given(coordinates), margin + CONTACT, margin + CONTACT)
        return [_bodies_of(pair) for pair in pairs[np.isfinite(distances)]]

    def distance(self, body: int, other: int, coordinates: ArrayLike | None = None) -> Nearest:
        """Between any two bodies, whatever their rule."""
        return self._nearest_of(pairs_of(body, np.array([other])), self._given(coordinates), _EXACT)

    def distance_between(self, shape: Shape, pose: Pose, other: Shape, other_pose: Pose) -> float:
        """For any shapes at any poses. It is cheap for those that bodies have, whose trees are at hand."""
        with self.probe(shape, pose) as one, self.probe(other, other_pose) as another:
            return self.distance(one, another).distance

    def nearest(self, coordinates: ArrayLike | None = None) -> Nearest | None:
        """Among the pairs that are measured."""
        pairs = self._pairs[self._pairs["is_measured"]]
        return self._nearest_of(pairs, self._given(coordinates), _EXACT) if len(pairs) else None

    def clearances(self, rows: ArrayLike) -> Array:
        """For each row, the distance that `nearest` would give, to half a millimetre; infinite with no pairs."""
        pairs, rows = self._pairs[self._pairs["is_measured"]], self._checked(rows, 2)
        KERNELS.expect(_PLAIN_S_PER_PAIR * len(pairs) * len(rows))
        distances, index = np.empty(len(rows)), 0
        for row, values in enumerate(rows):
            found = queries.nearest_pair.run(*self._tables, pairs, values, index, math.inf, _PLOT_ACCURACY)
            distances[row], index = found[:2]
        return distances

    def near_point(self, point: Vector, bodies: Iterable[int], within: float) -> list[tuple[float, int]]:
        """The distance to each of the bodies that is `within` reach, and its number, nearest first. Inside it is 0."""
        others = numbers_of(bodies)
        with self.probe(_POINT, Pose(point)) as probe:
            distances = self._distances(pairs_of(probe, others), self.coordinates, within, _EXACT)
        return sorted(found for found in zip(distances.tolist(), others.tolist(), strict=True) if found[0] <= within)

    def cast(self, body: int, shift: Vector, others: Iterable[int]) -> Hit | None:
        """What a body would meet first if it slid by `shift`, a vector in the world."""
        x, y, z = map(float, shift)
        share, met, point = queries.cast.run(*self._tables, self.coordinates, body, (x, y, z), numbers_of(others))
        return None if met < 0 else Hit(share * norm(shift), met, point)

    def cast_ray(self, start: Vector, end: Vector, bodies: Iterable[int]) -> Hit | None:
        with self.probe(_POINT, Pose(start)) as probe:
            return self.cast(probe, subtract(end, start), bodies)

    def frame_pose(self, frame: int, coordinates: ArrayLike | None = None) -> Pose:
        return to_pose(queries.frame_in_world.run(self._frames, self._given(coordinates), frame))

    def pose_of(self, body: int, coordinates: ArrayLike | None = None) -> Pose:
        row = self._bodies[body]
        frame = queries.frame_in_world.run(self._frames, self._given(coordinates), int(row["frame"]))
        return to_pose(composed(frame, load(row["pose"])))

    def _go_through(self, pairs: Array, times: Array, rows: Array) -> Event | None:
        so_far = self.clearance.distance if self.clearance else math.inf
        least = new_least(so_far)
        index, instant = self._sweep(pairs, self._states, rows, 0.0, least)
        while least[INSTANT] > instant:  # the world stops short of where that clearance was seen, so measure again
            times, rows = _until(times, instant), _until(rows, instant)
            least = new_least(so_far)
            earlier, instant = self._sweep(pairs, self._states, rows, 0.0, least)
            index = index if earlier == NO_PAIR else earlier
        if least[PAIR_INDEX] != NO_PAIR:
            bodies = _bodies_of(pairs[int(least[PAIR_INDEX])])
            self.clearance = Clearance(float(least[DISTANCE]), float(_at(times, least[INSTANT])), bodies)
        self.time_s, self.coordinates = float(_at(times, instant)), _at(rows, instant).copy()
        if index == NO_PAIR:
            return None
        bodies = _bodies_of(pairs[index])
        touches = _flip(self._states, bodies)
        if touches and pairs[index]["is_measured"] and so_far > 0:
            self.clearance = Clearance(0.0, self.time_s, bodies)
        return self._event(self.time_s, bodies, touches, self.coordinates)

    def _sweep(
        self,
        pairs: Array,
        states: Array,
        rows: Array,
        margin: float,
        least: Array | None = None,
        any_will_do: bool = False,
    ) -> tuple[int, float]:
        """The rows do not show how hard a motion is. So plain Python gives up on a hard one, and it begins again."""
        least = new_least(0.0) if least is None else least
        arguments, at_first = (*self._tables, pairs, states, rows, float(margin), least, any_will_do), least.copy()
        KERNELS.expect(_PLAIN_S_PER_NUMBER * rows.size)
        found = sweep.run(*arguments, math.inf if KERNELS.is_compiled else _MOST_PLAIN_VISITS)
        if found[0] != GAVE_UP:
            return found
        KERNELS.expect(math.inf)
        least[:] = at_first
        return sweep.run(*arguments, math.inf)

    def _distances(self, pairs: Array, coordinates: Array, within: float, accuracy: float) -> Array:
        results = np.empty(len(pairs))
        queries.distances.run(*self._tables, pairs, coordinates, float(within), accuracy, results)
        return results

    def _nearest_of(self, pairs: Array, coordinates: Array, accuracy: float) -> Nearest:
        distance, index, *points = queries.nearest_pair.run(*self._tables, pairs, coordinates, 0, math.inf, accuracy)
        return Nearest(distance, _bodies_of(pairs[index]), (points[0], points[1]))

    def _event(self, t_s: float, bodies: tuple[int, int], touches: bool, coordinates: Array) -> Event:
        found = self._nearest_of(pairs_of(bodies[0], np.array(bodies[1:])), coordinates, CONTACT)
        return Event(t_s, bodies, touches, found.points[1])

    def _ahead(self, times: ArrayLike, rows: ArrayLike) -> tuple[Array, Array]:
        """From where the world stands."""
        times = np.asarray(times, dtype=float)
        first = int(times.searchsorted(self.time_s, side="right"))
        rows = self._checked(np.asarray(rows, dtype=float).reshape(len(times), len(self.coordinates))[first:], 2)
        return np.concatenate([[self.time_s], times[first:]]), np.concatenate([self.coordinates[None], rows])

    def _given(self, coordinates: ArrayLike | None) -> Array:
        return self.coordinates if coordinates is None else self._checked(coordinates, 1)

    def _checked(self, coordinates: ArrayLike, dimensions: int) -> Array:
        values = np.ascontiguousarray(coordinates, dtype=float)
        if values.ndim != dimensions or values.shape[-1] != len(self.coordinates) or not np.isfinite(values).all():
            raise UsageError(f"the coordinates must be {len(self.coordinates)} finite numbers")
        return values


def _bodies_of(pair: Array) -> tuple[int, int]:
    return int(pair["mover"]), int(pair["other"])


def _flip(states: Array, bodies: tuple[int, int]) -> bool:
    """Note that a pair has changed its state, and say whether it touches now."""
    place = min(bodies), max(bodies)
    touches = not states[place] & TOUCHING
    states[place] = TOUCHING if touches else 0
    return touches


def _at(rows: Array, instant: float) -> Array:
    row, share = int(instant), instant % 1
    return np.asarray(rows[row] + share * (rows[row + 1] - rows[row]) if share else rows[row])


def _until(rows: Array, instant: float) -> Array:
    return np.concatenate([rows[: math.ceil(instant)], _at(rows, instant)[None]])


def _since(rows: Array, instant: float) -> Array:
    return np.concatenate([_at(rows, instant)[None], rows[int(instant) + 1 :]])
