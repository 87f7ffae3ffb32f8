"""Whether an arm may carry a load: by its rated payload, and by what its drives can hold still."""

from functools import lru_cache

import numpy as np

from pdlang.errors import RunError
from pdlang.geometry.algebra import ZERO, Array, norm
from pdlang.geometry.pose import IDENTITY, MM, Pose
from pdlang.robots.inertia import Body
from pdlang.robots.robot import Robot

_POSES = 512
_ROUNDING = 1 + 1e-6  # a sum of REALs may come out a hair over the rating


class OverloadError(RunError):
    """The load on the flange is too much for the arm."""


def check_payload(robot: Robot, load: Body, base_in_world: Pose = IDENTITY) -> None:
    """Raise if the load, given in the flange frame, is over the rating or too much for a drive in some pose."""
    rating = robot.rated_payload
    if rating is not None and load.mass > rating * _ROUNDING:
        raise OverloadError(
            f"the load of {load.mass:.7g} kg is over the rated payload of {robot.name}, which is {rating:g} kg",
            "lighten the load, or choose a stronger arm: `pdlang robots` lists the ratings",
        )
    # The rating vouches for a load at the flange, so the drives need be asked only about one that stands off it.
    if load.mass and robot.chain and (rating is None or any(load.centre)):
        _check_drives(robot, load, base_in_world)


def _check_drives(robot: Robot, load: Body, base_in_world: Pose) -> None:
    statics = _statics(robot, Pose(ZERO, base_in_world.rotation))  # which is the same wherever the base stands
    needed = statics.worst_torques(load)
    axis = int((needed / statics.allowed).argmax())
    if needed[axis] <= statics.allowed[axis] * _ROUNDING:
        return
    unit = "N" if robot.axes[axis].slides else "N m"
    offset = f", {norm(load.centre) / MM:.6g} mm from the flange," if any(load.centre) else ""
    message = (
        f"the load of {load.mass:.7g} kg{offset} is too much for {robot.name}: to hold it in every pose, "
        f"axis {axis + 1} needs {needed[axis]:.4g} {unit}, and its limit is {statics.allowed[axis]:.4g} {unit}"
    )
    if robot.rated_payload is None:
        hint = "lighten the load; if the maker allows it, state payload_kg in a robot file that extends this arm"
    else:
        hint = f"the rating of {robot.rated_payload:g} kg is for a load near the flange: lighten it or bring it closer"
    raise OverloadError(message, hint)


class _Statics:
    """The torques that hold an arm still, in poses spread over the ranges of its axes."""

    def __init__(self, robot: Robot, base_in_world: Pose) -> None:
        from pdlang.robots.dynamics import Dynamics, gravity_in  # a run without such a load starts sooner without

        assert robot.chain
        gravity_in_base = gravity_in(base_in_world)
        axes = robot.axes[: robot.arm_axes]
        low, high = np.array([axis[:2] for axis in axes]).T
        poses = np.random.default_rng(0).uniform(low, high, (_POSES, len(axes)))
        self._flanges, self._jacobians = robot.chain.linearised(poses.T)
        self._gravity = np.array(gravity_in_base)
        self._bare = np.zeros_like(poses)
        self.allowed = np.array([axis.effort for axis in axes])
        if robot.dynamics:
            self.allowed = np.array([min(drive.torque_limit, drive.rated_torque) for drive in robot.dynamics])
            self._bare = Dynamics(robot.chain, robot.dynamics, gravity_in_base).gravity(poses)
            # Where a drive cannot even hold the bare arm, as with a URDF's placeholder, the load is judged alone.
            self._bare[:, np.abs(self._bare).max(axis=0) > self.allowed] = 0
        if robot.rated_payload is not None:
            self.allowed = np.maximum(self.allowed, self.worst_torques(Body(robot.rated_payload, ZERO)))

    def worst_torques(self, load: Body) -> Array:
        """By axis."""
        weight = load.mass * self._gravity
        moments = np.cross(self._flanges[:, :3, :3] @ np.array(load.centre, dtype=float), weight)
        wrenches = np.hstack([np.broadcast_to(weight, moments.shape), moments])
        return np.asarray(np.abs(self._bare - (wrenches[:, None] @ self._jacobians)[:, 0]).max(axis=0))


_statics = lru_cache(maxsize=8)(_Statics)
