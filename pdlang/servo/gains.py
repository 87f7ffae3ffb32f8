"""Default gains, from the controller's model and a bandwidth."""

import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from pdlang.drives.tuning import MOST_STEPS_PER_TICK, Law
from pdlang.geometry.algebra import Array
from pdlang.robots.dynamics import Dynamics
from pdlang.robots.robot import Robot

ASSUMED_ARMATURE = 1e-3  # kg m2, or kg

_POSES = 100
_STEP_GAIN = 0.7  # of a speed error, what one step may remove; the loop rings near 1 and is unstable at 2
_CREEP_S = 0.0015  # an axis that friction stops sooner is tuned as a heavier one, or it would creep to its target
_MOST_OWN_STEPS = 16  # per tick, unless the bandwidth or the cell asks for more
_NO_INERTIA = 1e-7


class Gains(NamedTuple):
    """In a cascade, kp is of the position loop, and kd and ki are of the speed loop."""

    kp: Array
    kd: Array
    ki: Array
    steps_per_tick: int


def _sampled_inertias(robot: Robot, dynamics: Dynamics) -> Array:
    """B(q) at poses spread over the axes' ranges."""
    count = len(dynamics.axes)
    low, high = np.clip([axis[:2] for axis in robot.axes[:count]], -math.tau, math.tau).T
    spread = np.outer(np.arange(_POSES), np.log(np.arange(count) ** 2 + 2.5)) % 1
    return dynamics.inertia(np.vstack([robot.home[:count], low + (high - low) * spread]))


def with_some_inertia(robot: Robot, dynamics: Dynamics) -> tuple[Dynamics, list[int]]:
    """Give a small rotor to each axis that can move without moving any mass. Also says which those are.

    URDFs often round the inertia of the last link to zero, and have no place for the rotor that outweighs it.
    """
    inertias, axes, light = _sampled_inertias(robot, dynamics), list(dynamics.axes), []
    for _ in axes:
        sizes, motions = np.linalg.eigh(inertias)
        if sizes[:, 0].min() > _NO_INERTIA:
            break
        light.append(index := int(np.abs(motions[sizes[:, 0].argmin(), :, 0]).argmax()))
        inertias[:, index, index] += ASSUMED_ARMATURE
        axes[index] = axes[index]._replace(gear_ratio=1.0, rotor_inertia=axes[index].armature + ASSUMED_ARMATURE)
    return replace(dynamics, axes=tuple(axes)), sorted(light)


def design(law: Law, robot: Robot, model: Dynamics, bandwidth_hz: float, tick_s: float, steps: int | None) -> Gains:
    """Each loop is critically damped for its axis's mean inertia.

    Where an axis is at times far lighter than that, as on arms whose files give no rotors, the loop runs
    more often; if that is not enough to keep it stable, the gains are lowered.
    """
    count, omega = len(model.axes), math.tau * bandwidth_hz
    inertias = _sampled_inertias(robot, model)
    mobilities = np.linalg.inv(inertias)
    lightest = 1 / mobilities.diagonal(axis1=1, axis2=2).max(axis=0)
    drag = model.friction(model.slip_speeds) / model.slip_speeds  # of an axis that is nearly at rest
    wanted = np.maximum(inertias.diagonal(axis1=1, axis2=2).mean(axis=0), drag * _CREEP_S)
    damping = (2.5 if law in ("pid", "computed-torque") else 2) * omega
    loop_steps = damping * tick_s / _STEP_GAIN  # that a loop needs which is tuned for the true inertia

    def steps_for(inertia: Array) -> float:
        return float(loop_steps * np.linalg.eigvalsh(mobilities * np.sqrt(np.outer(inertia, inertia))).max())

    if steps is None:
        needed = max(tick_s * (drag / lightest).max(), 0 if law == "inverse-dynamics" else steps_for(wanted))
        steps = math.ceil(min(max(2, loop_steps, min(needed, _MOST_OWN_STEPS)), MOST_STEPS_PER_TICK))
    inertia = np.minimum(wanted, lightest * steps / loop_steps)
    inertia /= max(steps_for(inertia) / steps, 1)
    ones = np.ones(count)
    if law == "inverse-dynamics":
        return Gains(omega**2 * ones, 2 * omega * ones, 0 * ones, steps)
    if law == "pd-gravity":
        return Gains(omega**2 * inertia, 2 * omega * inertia, 0 * ones, steps)
    return Gains(omega / 2 * ones, 2 * omega * inertia, omega**2 * inertia, steps)
