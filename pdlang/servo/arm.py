"""An arm backend made of axis controllers and a simulated plant."""

import math
from collections.abc import Callable
from dataclasses import replace
from functools import lru_cache

import numpy as np

from pdlang.drives.protocols import ArmSetup, Block, Feedback, Load
from pdlang.drives.tuning import FollowingError
from pdlang.errors import PdlError, RunError
from pdlang.geometry.algebra import Array
from pdlang.robots.dynamics import Dynamics
from pdlang.robots.inertia import Body
from pdlang.robots.kinematics import Joints
from pdlang.servo.controllers import Controllers
from pdlang.servo.gains import sampled_inertias
from pdlang.servo.kernel import ENCODER, LINK, TORQUE
from pdlang.servo.plant import Plant, announcing_compilation
from pdlang.text import place_of_key


class ServoArm:
    """After a fault the brakes hold the arm, until its set-points come to rest where it stands.

    Auxiliary axes follow their set-points exactly.
    """

    block_ticks = 5000
    is_ideal = False
    is_physical = False

    def __init__(self, setup: ArmSetup, engine: Callable[[Dynamics], Plant]) -> None:
        self._setup = setup
        self._bare = self._arm = _simulated_arm(setup)
        self._count = len(self._arm.axes)
        self.controllers = Controllers(setup, self._arm)
        self.law = self.controllers.law
        self.plant = engine(self._arm)
        self._loaded = lru_cache(maxsize=16)(self._with_load)
        self._load: Load | None = None
        self._is_braked = True
        self._is_stopping = False  # the set-points are still coming to rest after a fault
        self._last_setpoint = np.array([setup.joints[: self._count], np.zeros(self._count)])
        self._last_row = np.zeros((3, self._count))
        self._last_row[[ENCODER, LINK]] = self._last_setpoint[0]

    def start(self) -> Joints:
        with announcing_compilation(self._setup.notify):
            self.plant.run(self.controllers, self._last_setpoint[None], np.zeros((0, 3, self._count)))
        return self._setup.joints

    def advance(self, block: Block) -> Feedback:
        count = self._count
        setpoints = np.empty((len(block.times) + 1, 2, count))
        setpoints[1:, 0], setpoints[1:, 1] = block.positions[:, :count], block.velocities[:, :count]
        log, fault = np.zeros((len(block.times), 3, count)), None
        try:
            self._take_load(block.load)
            self._release_brakes(*setpoints[1])
        except RunError as error:
            fault = None if self._is_stopping else error
            self._apply_brakes()
        if self._is_braked:
            log[:] = self._last_row
            self._is_stopping = bool(setpoints[-1, 1].any())
        else:
            setpoints[0] = self._last_setpoint
            log = log[: self.plant.run(self.controllers, setpoints, log)]
            self._last_setpoint = setpoints[len(log)]
            if fault := self._following_error(self._last_setpoint[0], log[-1]):
                log[-1] = np.where(np.isfinite(log[-1]), log[-1], log[-2] if len(log) > 1 else self._last_row)
            self._last_row = log[-1].copy()
            if fault:
                self._apply_brakes()
        return self._feedback(log, block, fault)

    def close(self) -> None:
        """It holds nothing."""

    def _take_load(self, load: Load) -> None:
        if load != self._load:
            payload, self._arm = self._loaded(load)
            self.plant.carry(self._arm)
            self.controllers.expect(payload)
            self._load = load

    def _with_load(self, load: Load) -> tuple[Body, Dynamics]:
        payload = Body(*load[:3])
        if not payload.is_possible:
            hint = "the order is xx, yy, zz, xy, xz, yz; no principal moment can exceed the sum of the other two"
            raise RunError("no body has the inertia that $TOOL_INERTIA or the cell's payload gives", hint)
        for part in self._setup.servo.parts:
            if "closed" in load.hands[part.hand - 1 : part.hand]:
                payload = payload.joined(part.body)
        return payload, self._bare.carrying(payload)

    def _apply_brakes(self) -> None:
        self._is_braked = self._is_stopping = True
        self._last_row[TORQUE] = 0.0

    def _release_brakes(self, wanted: Array, speeds: Array) -> None:
        if not self._is_braked or (self._is_stopping and speeds.any()):
            return
        motors, loops = self._last_row[ENCODER], self.controllers.loops
        if fault := self._following_error(wanted, self._last_row):
            raise fault
        compliance, links = np.array([1 / axis.stiffness for axis in self._arm.axes]), motors
        for _ in range(4 if compliance.any() else 0):  # the links sag on their transmissions
            links = motors - compliance * self._arm.gravity(links)
        self.plant.rest_at(motors, links)
        loops["encoder"] = motors
        self.controllers.engage(wanted, self._arm.gravity(links))
        self._last_setpoint = np.array([wanted, speeds])
        self._is_braked = self._is_stopping = False

    def _following_error(self, wanted: Array, row: Array) -> FollowingError | None:
        loops, errors = self.controllers.loops, np.abs(wanted - row[ENCODER])
        if (errors <= loops["following_limit"]).all():
            return None
        index = int(np.argmax(errors / loops["following_limit"]))
        axis, loop = self._setup.robot.axes[index], loops[index]
        unit, effort = ("mm", "N") if axis.slides else ("degrees", "N m")
        most = loop["following_limit"] / axis.unit
        message = f"following error: axis {index + 1} is over {most:g} {unit} off its set-point"
        if abs(row[TORQUE, index]) >= loop["torque_limit"] * 0.999:
            message += f", with its drive at the limit of {loop['torque_limit']:g} {effort}"
            return FollowingError(message, "lighten the payload, or lower the speed and acceleration")
        return FollowingError(message, "check the gains and the model in the cell's [servo] table, or lower the speed")

    def _feedback(self, log: Array, block: Block, fault: RunError | None) -> Feedback:
        positions, torques, channels = log[:, ENCODER], log[:, TORQUE], {}
        if (auxiliary := block.positions[: len(log), self._count :]).size:
            positions, torques = np.hstack([positions, auxiliary]), np.hstack([torques, np.zeros_like(auxiliary)])
        if self._setup.servo.elastic:
            links = log[:, LINK] / self._setup.robot.units[: self._count]
            channels = {f"link{axis}": column for axis, column in enumerate(links.T, 1)}
        return Feedback(positions, torques, channels, fault)


def _simulated_arm(setup: ArmSetup) -> Dynamics:
    arm = Dynamics.of(setup.robot, setup.base_in_world)
    sampled_inertias(setup.robot, arm)
    if not setup.servo.elastic:
        return replace(arm, axes=tuple(axis._replace(stiffness=math.inf) for axis in arm.axes))
    springs = [axis for axis in arm.axes if math.isfinite(axis.stiffness)]
    if not springs or not all(axis.armature for axis in springs):
        message = f"elastic: {setup.robot.name} does not say how its transmissions yield"
        hint = "an elastic axis needs stiffness and rotor_inertia_kg_m2 in the robot file"
        raise PdlError(message, place_of_key(setup.cell, "elastic"), hint)
    return arm
