"""Put a simulated arm where the operator points, or say why it cannot be there."""

import math
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from pdlang.errors import PdlError, RunError
from pdlang.geometry.algebra import X_AXIS, Z_AXIS, Vector, add, conjugate, cross, dot, multiply, norm, rotate, scale
from pdlang.geometry.frames import Frames
from pdlang.geometry.pose import DEGREE, IDENTITY, MM, Pose
from pdlang.geometry.rotations import about, to_axis_angle
from pdlang.host.installation import Installation
from pdlang.motion.move import Move, Trajectory
from pdlang.motion.path.targets import joint_target
from pdlang.robots.kinematics import Joints
from pdlang.robots.robot import RangeError
from pdlang.robots.steering import with_reached_orientation
from pdlang.runtime.moves.destinations import make_move
from pdlang.runtime.moves.settings import frames_of
from pdlang.runtime.vm.requests import Frame
from pdlang.teach.jobs import Job, Jobs
from pdlang.teach.manual import Manual

_SHORT_OF_OBSTACLE = 0.5  # degrees or mm, as for a jog
_LEAST_STEP = 0.05  # degrees or mm
_HALVINGS = 14  # of a way of 2 m, that leaves 0.1 mm
_SPINS = (0, 90, -90, 180)  # degrees about a surface's normal, in the order in which they are tried


class PlacingTrial(NamedTuple):
    """What would come of putting the arm somewhere."""

    wanted: Joints | None  # None if no joints give that pose
    obstacle: str = ""  # why the arm cannot be there
    bodies: tuple[str, ...] = ()  # that would touch
    nearest: Joints | None = None  # the farthest that the arm can go towards it

    @property
    def reached(self) -> Joints | None:
        return self.nearest if self.obstacle else self.wanted


class Placer:
    """A method that gives a trial changes nothing, and `place` carries it out. SI units, and poses in the world.

    Only the place is checked, and not the way there: an ideal arm is put there at once.
    """

    def __init__(self, jobs: Jobs, manual: Manual, installation: Installation) -> None:
        self._jobs, self._manual, self._installation = jobs, manual, installation

    @property
    def is_simulated(self) -> bool:
        """Whether nothing real hangs on the controller: no arm, no I/O, no serial device and no other computer."""
        installation, options = self._installation, self._installation.options
        has_peers = bool(options.serial or options.allow_host) or options.listen not in ("127.0.0.1", "localhost")
        return not (installation.is_physical or installation.hardware or has_peers)

    def drag(self, target: Pose) -> PlacingTrial:
        """The tool to a pose, by the joints that are nearest to the present ones."""
        start = self._frames.pose_at(self._jobs.arm.robot.flange(self._joints))
        shift = add(target.position, scale(start.position, -1.0))
        axis, angle = to_axis_angle(multiply(target.rotation, conjugate(start.rotation)))

        def trial_at(share: float) -> PlacingTrial:
            rotation = multiply(about(axis, angle * share), start.rotation)
            return self._near(Pose(add(start.position, scale(shift, share)), rotation), explains=share == 1)

        return _as_far_as_possible(trial_at, max(norm(shift) / MM, abs(angle) / DEGREE))

    def set_axis(self, index: int, value: float) -> PlacingTrial:
        axes, start = self._jobs.arm.robot.axes, self._joints
        way = value - start[index]

        def trial_at(share: float) -> PlacingTrial:
            return self._judged((*start[:index], value - way * (1 - share), *start[index + 1 :]))

        return _as_far_as_possible(trial_at, abs(way) / axes[index].unit)

    def onto_surface(self, point: Vector, normal: Vector, stand_off: float) -> PlacingTrial:
        """With the tool's Z axis against the normal, turned as little as the arm and the cell allow."""
        if not norm(normal):
            raise PdlError("the surface has no normal")
        inwards = scale(normal, -1 / norm(normal))
        rotation = self._frames.pose_at(self._jobs.arm.robot.flange(self._joints)).rotation
        approach = rotate(rotation, Z_AXIS)
        hinge = cross(approach, inwards)
        angle = math.atan2(norm(hinge), dot(approach, inwards))
        hinge = scale(hinge, 1 / norm(hinge)) if norm(hinge) > 1e-9 else rotate(rotation, X_AXIS)
        aligned = multiply(about(hinge, angle), rotation)
        failures = []
        for spin in _SPINS:
            # A tool whose shape ends at its centre point would touch the surface, which a run counts as a collision.
            for gap in (stand_off, stand_off + _SHORT_OF_OBSTACLE * MM):
                pose = Pose(add(point, scale(inwards, -gap)), multiply(aligned, about(Z_AXIS, spin * DEGREE)))
                for trial in self._in_each_configuration(pose):
                    if not trial.obstacle:
                        return trial
                    failures.append(trial)
        return next((trial for trial in failures if trial.bodies), failures[0])

    def at_target(self, target: object) -> PlacingTrial:
        """Where a joint move to a POSITION, a JOINTPOS or an XTNDPOS would end."""
        arm = self._jobs.arm
        try:
            move = make_move(arm, self._manual.slowly(arm, by_axes=True), Trajectory.JOINT, "TO", [target])
            return self._judged(joint_target(arm.robot, self._joints, move))
        except RunError as error:
            return PlacingTrial(None, error.message)

    def at_home(self) -> PlacingTrial:
        return self._judged(self._jobs.arm.robot.home)

    def flip(self, flag: str) -> PlacingTrial:
        """The same pose, on the other side of the shoulder's, the elbow's or the wrist's singularity."""
        robot = self._jobs.arm.robot
        if flag not in tuple(robot.kinematics.flag_names):
            raise PdlError(f"{robot.name} has no configuration flag {flag}")
        flags = set(robot.configuration(self._joints).flags) ^ {flag}
        return self._on_branch(robot.flange(self._joints), "".join(sorted(flags, key="SEW".index)))

    def check_free(self) -> None:
        if not self.is_simulated:
            raise PdlError("only the arm of a simulated cell can be placed")
        self._manual.check_held()
        if self._jobs.arm.awaits_resume:
            raise PdlError("the arm is locked", hint="type UNLOCK, and then RESUME")
        if not self._manual.is_at_rest:
            raise PdlError("the arm is still moving")

    def place(self, joints: Joints) -> Job:
        self.check_free()
        return self._jobs.start(self._placing(joints))

    def _placing(self, joints: Joints) -> Frame:
        yield from self._manual.taking_over()
        arm, link = self._jobs.arm, self._installation.set_up_scene()
        if arm.measured is None and arm.motion is arm.queue and not arm.queue.moves:
            if link:
                link.catch_up()
            arm.queue.rest_at(joints)
            if link:
                link.scene.jump([each.motion.joints for each in self._jobs.machine.arms])
            return
        # An arm with mass and servos cannot jump.
        move = Move(Trajectory.JOINT, self._manual.slowly(arm, by_axes=True).style, joints=joints)
        if link and (found := link.try_move(arm, move)):
            raise PdlError("on the way there, {} would hit {}".format(*found[0].bodies))
        yield from self._manual.moving(arm, move)

    @property
    def _joints(self) -> Joints:
        return self._jobs.arm.motion.joints

    @property
    def _frames(self) -> Frames:
        """A remote tool stands still, so then it is the flange that is placed."""
        frames, _ = frames_of(self._jobs.arm.variables.values)
        return Frames(frames.base_in_world, IDENTITY) if frames.remote else frames

    def _flange_for(self, pose: Pose) -> Pose:
        robot = self._jobs.arm.robot
        if robot.kinematics.places_only:
            pose = with_reached_orientation(robot, self._frames, pose, self._joints)
        return self._frames.flange_at(pose)

    def _near(self, pose: Pose, explains: bool = False) -> PlacingTrial:
        robot, flange = self._jobs.arm.robot, self._flange_for(pose)
        flanges = Pose(*(tuple(np.array([number]) for number in part) for part in flange))  # type: ignore[arg-type]
        joints = robot.solve_near(flanges, np.array(self._joints)[:, None])[:, 0]
        if np.isnan(joints).any():  # the solver for one target can say why, but may search for long
            flags = robot.configuration(self._joints).flags
            return self._on_branch(flange, flags) if explains else PlacingTrial(None, "the target is out of reach")
        try:
            robot.check_target(flange, joints.tolist(), self._frames.tool)
        except RunError as error:
            return PlacingTrial(None, error.message)
        return self._judged(tuple(joints.tolist()))

    def _on_branch(self, flange: Pose, flags: str) -> PlacingTrial:
        robot = self._jobs.arm.robot
        try:
            wanted = robot.configuration(self._joints)._replace(flags=flags)
            joints = robot.reach(flange, wanted, self._joints, count_turns=False)
            robot.check_target(flange, joints, self._frames.tool)
        except RunError as error:
            return PlacingTrial(None, _reason(error))
        return self._judged(joints)

    def _in_each_configuration(self, pose: Pose) -> Iterator[PlacingTrial]:
        """The present shoulder and elbow only: a click must not throw the whole arm over."""
        robot, flange = self._jobs.arm.robot, self._flange_for(pose)
        yield self._near(pose)
        present = robot.configuration(self._joints).flags.replace("W", "")
        for flags in (present, present + "W") if "W" in robot.kinematics.flag_names else (present,):
            yield self._on_branch(flange, flags)

    def _judged(self, joints: Sequence[float]) -> PlacingTrial:
        arm, link, wanted = self._jobs.arm, self._installation.set_up_scene(), tuple(joints)
        try:
            arm.robot.check_range(wanted)
        except RangeError as error:
            return PlacingTrial(wanted, _reason(error))
        if link and link.is_checking:
            for thing, other in link.scene.survey().contacts(arm.number - 1, np.array(wanted)):
                return PlacingTrial(wanted, f"{thing.name} would hit {other.name}", (thing.name, other.name))
        return PlacingTrial(wanted)


def _reason(error: RunError) -> str:
    if isinstance(error, RangeError):
        limit = error.limit
        return f"{limit.name} ends at {(limit.high if error.value > limit.high else limit.low) / limit.unit:g}"
    return error.message


def _as_far_as_possible(trial_at: Callable[[float], PlacingTrial], length: float) -> PlacingTrial:
    """The trial at the end of a way, whose `length` is in degrees or mm. If it fails, bisect for the nearest place."""
    trial = trial_at(1.0)
    if not (trial.obstacle and length):
        return trial
    good, bad = 0.0, 1.0
    for _ in range(_HALVINGS):
        middle = (good + bad) / 2
        good, bad = (good, middle) if trial_at(middle).obstacle else (middle, bad)
    share = good - _SHORT_OF_OBSTACLE / length
    return trial._replace(nearest=trial_at(share).reached) if share * length > _LEAST_STEP else trial
