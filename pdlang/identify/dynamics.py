"""Identify an arm's dynamics and the tilt of its mounting."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from pdlang.errors import PdlError, UsageError
from pdlang.geometry.algebra import Array
from pdlang.geometry.pose import IDENTITY, Pose
from pdlang.identify import verdicts
from pdlang.identify.assessment import assess
from pdlang.identify.equations import Equations, Model, compressed
from pdlang.identify.findings import DynamicsFit
from pdlang.identify.logs import TIME_UNIT_HINT
from pdlang.identify.priors import Priors
from pdlang.identify.projection import Problem
from pdlang.identify.recording import SENSOR_COLUMNS, Recording
from pdlang.identify.search import FOLDS, search
from pdlang.identify.smoothing import motion_band_hz
from pdlang.robots.dynamics import Dynamics
from pdlang.robots.inertia import AxisDynamics, Body
from pdlang.robots.robot import Robot

_FEWEST_PERIODS = 60  # of the cut-off in a log, which gives twice as many windows
_FEWEST_ROWS_PER_PERIOD = 4
_USUAL_KNOWN_GAIN = {"base_my": 1.0}


def identify_dynamics(
    recording: Recording,
    robot: Robot,
    *,
    cutoff_hz: float | None = None,
    gravity: Sequence[float] | None = None,
    known_gains: Mapping[str, float] | None = None,
    sensor_in_base: Pose = IDENTITY,
) -> DynamicsFit:
    """`gravity` is its direction in the base frame, if that is known. A log that says too little is an error."""
    model = Model(nominal_arm(robot), recording.torque_count, recording.wrenches is not None, sensor_in_base)
    gains, free_gains = _gains(recording, known_gains)
    direction = None if gravity is None else _direction(gravity)
    moving = verdicts.moving_axes(recording, robot)
    recording = recording._replace(joints=np.where(moving, recording.joints, recording.joints.mean(axis=0)))
    cutoff_hz = _cutoff(recording, cutoff_hz)
    equations, priors = Equations.of(recording, model, cutoff_hz), Priors.of(recording, model)
    if equations.is_moving.sum() < FOLDS:
        hint = f"{verdicts.EXCITE}\n{TIME_UNIT_HINT}"
        raise verdicts.ExcitationError(recording, "the arm hardly ever moves faster than a creep", hint)
    sizes = model.sizes(equations.whole[..., -1])
    weights = 100 / np.maximum(sizes, 1e-3 * sizes.max())
    rows = compressed(equations.trusted)
    problem = Problem(model, rows, weights, priors.nominal, priors.spread, free_gains, gravity is not None)
    found = search(problem, equations.trusted, gains, direction, priors.possible)
    fit = assess(recording, robot, equations, found, cutoff_hz)
    return replace(fit, warnings=verdicts.judge(fit, recording, moving))


def nominal_arm(robot: Robot) -> Dynamics:
    """The robot file's dynamics, or massless links if it has none."""
    if robot.chain is None or len(robot.chain.links) != robot.arm_axes:
        raise PdlError(f"{robot.name} cannot be identified: it is not a serial arm with one link for each axis")
    return Dynamics(robot.chain, robot.dynamics or (AxisDynamics(Body()),) * robot.arm_axes)


def _direction(gravity: Sequence[float]) -> Array:
    if len(gravity) != 3 or not 0 < math.hypot(*gravity) < math.inf:
        raise UsageError("gravity must be a direction, such as 0 0 -1 for a level floor")
    return np.asarray(np.divide(gravity, math.hypot(*gravity)))


def _gains(recording: Recording, known: Mapping[str, float] | None) -> tuple[Array, list[int]]:
    """Without torques, gain trades against mass, so one gain must be known."""
    known = known or (_USUAL_KNOWN_GAIN if recording.torques is None else {})
    for name, gain in known.items():
        if name not in SENSOR_COLUMNS or name not in recording.channels or not 1e-3 < abs(gain) < 1e3:
            hint = f"a log with a base sensor has {', '.join(SENSOR_COLUMNS)}; a gain is near 1 or -1"
            raise UsageError(f"{name}={gain:g} is not the gain of a sensor column of this log", hint=hint)
    sign = math.copysign(1, sum(known.values()))
    gains = [known.get(name, sign if name in SENSOR_COLUMNS else 1.0) for name in recording.channels]
    return np.array(gains), [i for i, name in enumerate(recording.channels) if name in {*SENSOR_COLUMNS} - {*known}]


def _cutoff(recording: Recording, chosen: float | None) -> float:
    duration = float(np.ptp(recording.times))
    low, high = _FEWEST_PERIODS / duration, len(recording.times) / duration / _FEWEST_ROWS_PER_PERIOD
    if chosen is None:
        return min(max(2 * motion_band_hz(recording.times, recording.joints), low), high)
    if not low / 4 <= chosen <= high:
        raise UsageError(f"for this log, the cut-off must be from {low / 4:.3g} to {high:.3g} Hz")
    return chosen
