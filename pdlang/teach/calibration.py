"""Guide an operator through the touches that fix a tool centre point or a user frame."""

from abc import ABC, abstractmethod
from typing import ClassVar, NamedTuple

import numpy as np

from pdlang.errors import PdlError
from pdlang.geometry.algebra import Array
from pdlang.geometry.calibration import fit_tip, frame_through
from pdlang.geometry.frames import carrier_in_world
from pdlang.geometry.pose import DEGREE, MM, Pose
from pdlang.geometry.rotations import to_axis_angle
from pdlang.runtime.moves.arm import Arm
from pdlang.runtime.moves.settings import CARRIER, frames_of

_LEAST_TURN = 10 * DEGREE  # between two touches of a spike
_WORST_MISS = 2 * MM
_LEAST_DISTANCE = 10 * MM  # between the touches of a frame, as in std_calib


class Touch(NamedTuple):
    flange_in_world: Pose
    tool: Pose

    @property
    def tip(self) -> Array:
        return np.array((self.flange_in_world @ self.tool).position)


class Calibrated(NamedTuple):
    pose: Pose
    verdict: str  # how good it is


class Calibration(ABC):
    """`into` is a point that gets the result. Without one, it is meant for the cell file."""

    frame: ClassVar[str]  # the $variable

    def __init__(self, arm: Arm, into: str = "") -> None:
        self.arm, self.into = arm, into
        self.touches: list[Touch] = []
        self._touch_now()  # refuses a remote tool before any work is done

    def touch(self, number: int = 0) -> None:
        """Note where the arm stands, as the next touch or in place of an earlier one. A refusal changes nothing."""
        if not 0 <= number <= len(self.touches) + 1:
            raise PdlError(f"there is no touch {number} yet", hint=":touch alone takes the next")
        touches, index = list(self.touches), number - 1 if number else len(self.touches)
        touches[index : index + 1] = [self._touch_now()]
        self._check(touches, index)
        self.touches = touches

    @property
    @abstractmethod
    def guidance(self) -> str:
        """What to do next."""

    @abstractmethod
    def result(self) -> Calibrated | None:
        """None until the touches fix it."""

    @abstractmethod
    def _check(self, touches: list[Touch], new: int) -> None:
        """Raise if the new touch is of no use."""

    def _touch_now(self) -> Touch:
        frames, _ = frames_of(self.arm.variables.values)
        if frames.remote:
            raise PdlError("a remote tool cannot be calibrated by touching", hint="type $TOOL_RMT := FALSE first")
        return Touch(frames.base_in_world @ self.arm.robot.flange(self.arm.joints), frames.tool)


class ToolCalibration(Calibration):
    """The tip touches one spike from several sides. The tool keeps its orientation."""

    frame = "TOOL"
    _TOUCHES = 4  # three fix the tip, but leave little by which to tell a bad one

    def __init__(self, arm: Arm, into: str = "") -> None:
        if arm.robot.arm_axes < 4:
            hint = "measure the tool, assign $TOOL, and :keep tool"
            raise PdlError("this arm cannot turn its tool, so touches cannot find the tip", hint=hint)
        super().__init__(arm, into)
        self._free_directions = 1 if arm.robot.arm_axes == 4 else 0  # such an arm cannot tilt its tool

    @property
    def guidance(self) -> str:
        count = len(self.touches)
        if count == 0:
            return f"Touch 1 of {self._TOUCHES}: jog the tip of the tool onto a fixed spike, and :touch."
        if count < self._TOUCHES:
            turn = "turn the tool by 30 degrees or more, bring its tip back onto the spike, and :touch"
            return f"Touch {count + 1} of {self._TOUCHES}: {turn}."
        fit = fit_tip([touch.flange_in_world for touch in self.touches], self.touches[-1].tool.position)
        if fit.free_directions > self._free_directions:
            return f"Touch {count + 1}: the touches are too alike. Tilt the tool about another axis, and :touch."
        worst = int(fit.misses.argmax()) + 1
        misses = ", ".join(f"{miss / MM:.1f}" for miss in fit.misses)
        return (
            f"The touches miss one another by {misses} mm, and {_WORST_MISS / MM:g} is the most allowed. "
            f"Put the tip on the spike again, and replace the worst by :touch {worst}."
        )

    def result(self) -> Calibrated | None:
        if len(self.touches) < self._TOUCHES:
            return None
        tool = self.touches[-1].tool
        fit = fit_tip([touch.flange_in_world for touch in self.touches], tool.position)
        if fit.free_directions > self._free_directions or fit.misses.max() > _WORST_MISS:
            return None
        verdict = f"The worst touch misses the spike by {fit.misses.max() / MM:.2f} mm."
        if fit.free_directions:
            verdict += " This arm cannot tilt its tool, so the tool's length stays as it was."
        return Calibrated(Pose(tuple(fit.tip_in_flange.tolist()), tool.rotation), verdict)

    def _check(self, touches: list[Touch], new: int) -> None:
        back = touches[new].flange_in_world.inverse()
        for index, other in enumerate(touches):
            if index != new and abs(to_axis_angle((back @ other.flange_in_world).rotation)[1]) < _LEAST_TURN:
                hint = f"turn it by 30 degrees or more; or replace that touch, by :touch {index + 1}"
                raise PdlError(f"the tool points almost as in touch {index + 1}", hint=hint)


class FrameCalibration(Calibration):
    """The tip touches the origin, the X axis and the XY plane."""

    frame = "UFRAME"
    _PLACES = ("the origin of the frame", "its positive X axis, far out", "its XY plane, far on the side of positive Y")

    @property
    def guidance(self) -> str:
        count = len(self.touches)
        return f"Touch {count + 1} of 3: jog the tip of the tool onto {self._PLACES[count]}, and :touch."

    def result(self) -> Calibrated | None:
        if len(self.touches) < 3:
            return None
        along, across = _extent(self.touches)
        verdict = f"The touches span {along / MM:.0f} mm along X and {across / MM:.0f} mm along Y."
        return Calibrated(frame_through(*(touch.tip for touch in self.touches)), verdict)

    def _touch_now(self) -> Touch:
        """$UFRAME counts from whatever carries it, and that may move between the touches."""
        touch, carrier = super()._touch_now(), carrier_in_world(self.arm.values_now[CARRIER], self.arm.joints)
        return touch._replace(flange_in_world=carrier.inverse() @ touch.flange_in_world)

    def _check(self, touches: list[Touch], new: int) -> None:
        for distance, place in zip(_extent(touches), ("the origin", "the X axis"), strict=False):
            if distance < _LEAST_DISTANCE:
                message = f"the touch must be {_LEAST_DISTANCE / MM:g} mm from {place}, not {distance / MM:.1f}"
                raise PdlError(message, hint="the farther, the better the frame")


def _extent(touches: list[Touch]) -> list[float]:
    """How far the second touch is from the first, and the third from the line through those, as far as they exist."""
    offsets = [touch.tip - touches[0].tip for touch in touches[1:]]
    distances = [float(np.linalg.norm(offset)) for offset in offsets[:1]]
    if len(offsets) > 1 and distances[0]:
        distances.append(float(np.linalg.norm(np.cross(offsets[0], offsets[1]))) / distances[0])
    return distances
