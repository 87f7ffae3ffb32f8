"""Keep an arm's position at the instant when the fast input, $HDIN[1], falls."""

from typing import Any, NamedTuple

from pdlang.errors import RunError
from pdlang.robots.kinematics import Joints
from pdlang.runtime.io.ports import Bank
from pdlang.runtime.moves.arm import Arm
from pdlang.runtime.vm.values import copy


class Latched(NamedTuple):
    joints: Joints
    variables: dict[str, Any]  # of the arm, with its frames as they were


class Latch:
    def __init__(self, inputs: Bank) -> None:
        self._armed: dict[Arm, tuple[bool, bool]] = {}  # whether to capture, and whether to lock
        self._latched: dict[Arm, Latched] = {}
        inputs.on_change = self._hear

    def prepare(self, arm: Arm, captures: bool, locks: bool) -> None:
        """For the next fall only. An earlier position is dropped, so that a search that finds nothing cannot use it."""
        self._armed[arm] = captures, locks
        if captures:
            self._latched.pop(arm, None)

    def read(self, arm: Arm) -> Latched:
        if arm in self._latched:
            return self._latched[arm]
        is_waiting = self._armed.get(arm, (False, False))[0]
        hint = "$HDIN[1] has not gone from ON to OFF since HDIN_SET" if is_waiting else "call HDIN_SET(TRUE, ...) first"
        raise RunError(f"no position of arm {arm.number} has been latched", hint)

    def _hear(self, index: int, is_on: bool) -> None:
        if index or is_on:
            return
        armed, self._armed = self._armed, {}
        for arm, (captures, locks) in armed.items():
            if captures:
                frames = {name: copy(arm.variables[name]) for name in ("BASE", "TOOL", "UFRAME")}
                self._latched[arm] = Latched(arm.joints, arm.values_now | frames)
            if locks:
                arm.lock()
