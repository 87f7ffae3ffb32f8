"""The motion of an arm whose planned moves are corrected by a belt's travel and by a sensor's offsets."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from pdlang.geometry.algebra import NO_ROTATION, Array, Quaternion, Vector, dot, norm
from pdlang.geometry.belt_motion import BeltMotion
from pdlang.geometry.pose import Pose
from pdlang.geometry.scalars import rotation_vector, vector
from pdlang.kernels import Record
from pdlang.motion.axis_group import limits_of
from pdlang.motion.online.offsets import frame_axes, sensor_gaps, sensor_goal
from pdlang.motion.online.poses import heed_guide, note_nominal, quaternion
from pdlang.motion.online.records import BELT, KERNELS, SHIFT, STATE, TURN, States
from pdlang.motion.online.seams import guides_at, no_guides
from pdlang.motion.online.ticks import correct_joints, run_ticks
from pdlang.motion.queue import MotionQueue
from pdlang.motion.timing.profile import Samples
from pdlang.robots.kinematics import Joints

_HORIZON_S = 1.0  # the most that is worked out at once
_ROUNDING = 1e-6  # of a tick
_PLAIN_TICK_S = 3e-4  # what one takes, uncompiled
_TAIL_TICKS = 64  # of a stop, that are worked out at once
_CLOSING_SHARE = 0.25  # of the tool's speed limits, with which an offset nears its goal
_NO_BELT = BeltMotion(0.0, 0.0, 0.0, 0.0)


class Correction(NamedTuple):
    """A sensor's data: a shift, and a rotation vector about the tool's point."""

    shift: Vector
    turn: Vector
    frame: int  # as in records.py
    fixed_frame: Quaternion  # in the base frame
    is_user_frame: bool
    is_relative: bool  # it adds to the last goal, and not to the origin


class _Forecast(NamedTuple):
    """The ticks from the one before the committed one up to that of its state."""

    states: States
    joints: Array
    lines: Array


class CorrectedMotion:
    """It stands in for the queue wherever set-points are read. All ticks before `queue.now_s` are committed."""

    def __init__(self, queue: MotionQueue, tick_s: float, tool: Pose) -> None:
        self._queue, self._tick_s = queue, tick_s
        self._model, self._limits, self._axes = queue.robot.model, limits_of(queue.robot), len(queue.robot.axes)
        self._belt = _NO_BELT
        self._resets_origin = True  # at the next data
        self._forecast: _Forecast | None = None
        self._present: tuple[float, Joints] | None = None
        self._states: States = np.zeros(1, STATE)
        state, cartesian = self.state, queue.robot.cartesian
        state["tick"], state["tick_s"] = self._last_tick_before(queue.now_s), tick_s
        state["turn"] = state["origin_turn"] = state["fixed_frame"] = NO_ROTATION
        state["top_accelerations"] = [cartesian.linear_acceleration] * 2 + [cartesian.angular_acceleration]
        state["pivot"], state["tool_in_flange"] = tool
        self.limit_speed(1.0)
        # The queue has forgotten the last tick, so go back to it from the present.
        [joints], [speeds], [accelerations], _ = queue.sample(np.array([queue.now_s]))
        back_s = queue.now_s - state["tick"] * tick_s
        state["step"][: self._axes] = (speeds - accelerations * (back_s + tick_s / 2)) * tick_s
        last = joints - (speeds - accelerations * back_s / 2) * back_s if speeds.any() else joints
        state["joints"][: self._axes] = state["wanted"][: self._axes] = last
        note_nominal(self._model[0], state, last)
        state["heading"] = 0.0
        note_nominal(self._model[0], state, joints)
        state["nominal"][: self._axes] = last
        heed_guide(state, guides_at(queue, np.array([queue.now_s]))[0])

    @property
    def state(self) -> Record:
        """At the last committed tick. Only this class writes to it."""
        return self._states[0]

    # As the queue has them

    @property
    def is_at_rest(self) -> bool:
        return bool(self.state["is_still"]) and self._queue.rest_s <= self._queue.now_s

    @property
    def rest_s(self) -> float:
        """When the arm rests, or when to ask again."""
        now_s = self._queue.now_s
        return now_s if self.is_at_rest else now_s + _HORIZON_S

    @property
    def joints(self) -> Joints:
        """They lie between the committed tick and the next, which an order could change by microns at most."""
        now_s = self._queue.now_s
        if self._present is None or self._present[0] != now_s:
            self._present = now_s, tuple(self.sample(np.array([now_s])).positions[0].tolist())
        return self._present[1]

    def sample(self, times: Array) -> Samples:
        """The set-points at rising times from now on. They count as straight from tick to tick."""
        if self.is_at_rest:
            samples = self._queue.sample(times)
            samples.positions[:] = self.state["joints"][: self._axes]
            return samples
        ticks = np.ceil(times / self._tick_s - _ROUNDING)
        early = (ticks - times / self._tick_s)[:, None]
        _, joints, lines = self._forecast_to(int(ticks[-1]))
        rows = ticks.astype(int) - (self.state["tick"] - 1)
        at, before = joints[rows], joints[rows - 1]
        steps = at - before
        changes = steps - (before - joints[rows - 2])
        velocities = np.where(steps, steps + changes / 2, 0.0) / self._tick_s
        positions = at - np.where(early > _ROUNDING, early, 0.0) * steps
        return Samples(positions, velocities, changes / self._tick_s**2, lines[rows])

    def stop_from(self, start_s: float) -> Array:
        """The joints of a hold that would begin at a tick, from the next one until rest."""
        if self.is_at_rest:
            return self.sample(np.array([start_s])).positions
        states = self._run(self._start(), self._last_tick_before(start_s) + 1).states
        states["is_held"], states["is_still"] = True, False
        nominal = self._queue.sample_stop(int(states["tick"][0]) * self._tick_s, self._tick_s).positions
        parts: list[Array] = []
        while not parts or not states["is_still"][0]:
            parts.append(joints := np.empty_like(nominal))
            guides, travels = no_guides(len(nominal)), np.zeros(len(nominal) + 1)
            run_ticks.run(self._model, self._limits, states, nominal, guides, travels, joints, False)
            nominal = np.tile(nominal[-1], (_TAIL_TICKS, 1))
        tail = np.vstack(parts)
        return tail[: np.flatnonzero(np.diff(tail, axis=0).any(axis=1)).max(initial=-1) + 2]

    # Time

    def look_ahead(self, until_s: float) -> float:
        """Before time passes. Returns how far it may, since the programs must hear of news at once."""
        self._forecast = None
        if self.is_at_rest:
            return until_s
        until_s = min(until_s, self._queue.now_s + _HORIZON_S)
        last = self._last_tick_before(until_s)
        self._forecast = self._run(self._start(), last, stops_for_news=True)
        reached = int(self._forecast.states["tick"][0])
        return until_s if reached >= last else (reached + 1) * self._tick_s

    def advance(self, time_s: float) -> None:
        """Before the queue advances."""
        last, forecast, queue = self._last_tick_before(time_s), self._forecast, self._queue
        self._forecast = None
        if self.is_at_rest:
            self.state["tick"] = last
            return
        if last > self.state["tick"]:
            is_usable = forecast and forecast.states["tick"][0] <= last
            self._states = self._run(forecast if forecast and is_usable else self._start(), last).states
        if queue.rest_s > max(queue.now_s, last * self._tick_s) and not self.state["is_braking"]:
            self.state["is_still"] = False

    def _last_tick_before(self, time_s: float) -> int:
        return math.ceil(time_s / self._tick_s - _ROUNDING) - 1

    def _start(self) -> _Forecast:
        joints, step = self.state["joints"][: self._axes], self.state["step"][: self._axes]
        return _Forecast(self._states, np.array([joints - step, joints]), np.zeros(2, np.int64))

    def _forecast_to(self, last: int) -> _Forecast:
        return self._run(self._forecast or self._start(), last)

    def _run(self, before: _Forecast, last: int, stops_for_news: bool = False) -> _Forecast:
        """A longer forecast. The given one stays as it is."""
        states = _copy(before.states)
        if (first := int(states["tick"][0])) >= last:
            return before._replace(states=states)
        KERNELS.expect((last - first) * _PLAIN_TICK_S)
        times = np.arange(first, last + 1) * self._tick_s
        nominal, travels = self._queue.sample(times[1:]), self._belt.travel_at(times)
        joints, guides = np.empty_like(nominal.positions), guides_at(self._queue, times[1:])
        count = run_ticks.run(
            self._model, self._limits, states, nominal.positions, guides, travels, joints, stops_for_news
        )
        lines = np.concatenate([before.lines, nominal.lines[:count]])
        return _Forecast(states, np.concatenate([before.joints, joints[:count]]), lines)

    # Orders

    def _order(self, **fields: object) -> None:
        state, self._forecast = self.state, None
        for name, value in fields.items():
            state[name] = value
        state["is_still"] = state["is_still"] and state["is_braking"]

    def set_held(self, is_held: bool) -> None:
        """A held arm comes to rest in the world. Afterwards it catches up with the belt and with the sensor."""
        if is_held != self.state["is_held"]:
            self._order(is_held=is_held, is_joined=False)

    def begin(self) -> None:
        """Until then the nominal motion passes unchanged."""
        if not self.state["may_begin"]:
            self._order(may_begin=True)

    def limit_speed(self, share: float) -> None:
        cartesian, share = self._queue.robot.cartesian, min(share, _CLOSING_SHARE)
        self._order(top_speeds=[share * cartesian.linear_speed] * 2 + [share * cartesian.angular_speed])

    def join_belt(self, direction: Vector, belt: BeltMotion) -> None:
        """The offset is the belt's travel from now on. That of an earlier belt must have been absorbed."""
        origin = belt.travel_by(self._queue.now_s)
        self._order(follows_belt=True, direction=direction, belt_origin=origin, worst_lag=0.0)
        self.update_belt(belt)

    def update_belt(self, belt: BeltMotion) -> None:
        is_still = belt.is_still_from(self._queue.now_s)
        if belt != self._belt or is_still != self.state["belt_is_still"]:
            self._belt = belt
            self._order(belt_is_still=is_still)

    def leave_belt(self) -> None:
        self._order(follows_belt=False, is_joined=False)

    def correct(
        self, correction: Correction, tool: Pose, spread_s: float, check: Callable[[float, float], None]
    ) -> None:
        """Give the sensor's offset a new goal. `check` gets its distance and angle first, and may raise."""
        states = _copy(self._states)
        state = states[0]
        if self._resets_origin or (correction.is_relative and not state["follows_sensor"]):
            _set_origin(state, vector(state["shift"]), quaternion(state["turn"]))
        elif correction.is_relative:
            _set_origin(state, *sensor_goal(state))
        state["tool_in_flange"] = tool.rotation
        if (
            quaternion(state["turn"]) == NO_ROTATION and vector(state["pivot"]) != tool.position
        ):  # or the arm would jump
            heading, state["pivot"] = vector(state["heading"]), tool.position
            note_nominal(self._model[0], state, state["nominal"][: self._axes].copy())
            state["heading"] = heading
        state["frame"], state["fixed_frame"] = correction.frame, correction.fixed_frame
        state["is_user_frame"] = correction.is_user_frame
        state["data"], state["follows_sensor"] = (correction.shift, correction.turn), True
        shift, rotation = sensor_goal(state)
        check(norm(shift), norm(rotation_vector(rotation)))
        if correction.is_relative:
            _set_origin(state, shift, rotation)
        self._states, self._resets_origin = states, False
        speeds = [norm(gap) / spread_s if spread_s else 0.0 for gap in sensor_gaps(state)]
        self._order(spread_speeds=(0.0, *speeds), spread_until=state["tick"] + 1 + round(spread_s / self._tick_s))

    def suspend_sensor(self, resets_origin: bool) -> None:
        """Its offset brakes and stays. That may then be the origin of later absolute data."""
        self._resets_origin = self._resets_origin or resets_origin
        if self.state["follows_sensor"]:
            self._order(follows_sensor=False)

    # The offsets

    @property
    def follows_belt(self) -> bool:
        return bool(self.state["follows_belt"])

    @property
    def belt_stands(self) -> bool:
        return not self.state["velocities"][BELT].any()

    @property
    def sensor_stands(self) -> bool:
        return not self.state["velocities"][SHIFT : TURN + 1].any()

    @property
    def speed_shares(self) -> Array:
        """Of each axis's limit."""
        return np.asarray(abs(self.state["step"][: self._axes]) / (self._tick_s * self._queue.robot.speeds))

    def sensor_offset(self) -> tuple[Vector, Vector]:
        """The shift and the rotation vector, in the frame of the last data."""
        x, y, z = frame_axes(self.state)
        shift, by = vector(self.state["shift"]), rotation_vector(quaternion(self.state["turn"]))
        return (dot(shift, x), dot(shift, y), dot(shift, z)), (dot(by, x), dot(by, y), dot(by, z))

    def corrected(self, nominal: Joints, time_s: float) -> Joints:
        """Where planned joints will put the arm, if the belt runs on and the sensor's offset stays."""
        states, joints = _copy(self._states), np.array(nominal)
        if self.state["follows_belt"]:
            states["belt_shift"] = self._belt.travel_by(time_s) - self.state["belt_origin"]
        return tuple(joints.tolist()) if correct_joints.run(self._model, states, joints) else nominal

    def absorb(self, sensor_too: bool) -> None:
        """With the queue at rest: make the belt's offset part of the nominal joints. The arm feels nothing of it.

        Moves are then planned from where the arm really is, however far the belt has carried it.
        """
        state, queue = self.state, self._queue
        states, joints = _copy(self._states), np.array(queue.end_joints)
        if not sensor_too:
            states["shift"], states["turn"] = 0.0, NO_ROTATION
        if not state["has_begun"] or state["is_braking"] or not correct_joints.run(self._model, states, joints):
            return
        moved, heading = joints - queue.end_joints, vector(state["heading"])
        queue.rest_at(tuple(joints.tolist()))
        note_nominal(self._model[0], state, state["nominal"][: self._axes] + moved)
        self._order(belt_origin=state["belt_origin"] + state["belt_shift"], belt_shift=0.0, heading=heading)
        if sensor_too:
            self._order(shift=0.0, turn=NO_ROTATION)
            self._resets_origin = True


def _copy(states: States) -> States:
    """As bytes, since numpy would copy it field by field."""
    return np.ndarray(1, STATE, states.view(np.uint8).copy())


def _set_origin(state: Record, shift: Vector, rotation: Quaternion) -> None:
    state["origin_shift"], state["origin_turn"], state["data"] = shift, rotation, 0.0
