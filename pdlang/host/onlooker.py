"""What someone who watches the cell may know, beyond the signals: lines, frames and points."""

from collections.abc import Iterator
from itertools import islice
from typing import Any, Literal, NamedTuple

from pdlang.errors import Call, Place, Source
from pdlang.geometry.frames import CarrierLink, carrier_in_world
from pdlang.geometry.pose import Pose
from pdlang.host.controller import Controller
from pdlang.language.port_names import port_names
from pdlang.robots.robot import Robot
from pdlang.runtime.machine import Machine
from pdlang.runtime.moves.handles import handle_of
from pdlang.runtime.moves.settings import CARRIER
from pdlang.runtime.vm.values import KEEP, JointPos, Position, XtndPos, first_unset
from pdlang.runtime.vm.values import Path as NodePath


class NamedPoint(NamedTuple):
    """A variable, or a part of one, that a move can go to."""

    name: str
    arm: int  # from 0
    pose: Pose | None  # in whichever user frame a move uses
    joints: tuple[float, ...] | None
    is_assigned: bool  # some program may write to it


class Onlooker:
    """Reads a controller without changing it, on the controller's thread. Arms count from 0."""

    def __init__(self, controller: Controller) -> None:
        self._controller = controller

    @property
    def _machine(self) -> Machine:
        return self._controller.machine

    @property
    def robots(self) -> list[Robot]:
        return [arm.robot for arm in self._machine.arms]

    @property
    def status(self) -> Literal["held", "idle", "paused", "running"]:
        tasks = [task for task in self._machine.interpreter.tasks if not task.is_plant]
        if self._machine.state.is_held:
            return "held"
        return "idle" if not tasks else "paused" if all(task.is_suspended for task in tasks) else "running"

    @property
    def sources(self) -> list[Source]:
        """Of the first program and those that are running, but for the plant programs."""
        tasks = [self._controller.first, *self._machine.interpreter.tasks]
        return list(dict.fromkeys(task.program.unit.source for task in tasks if task and not task.is_plant))

    def joints(self, arm: int) -> tuple[float, ...]:
        watched = self._machine.arms[arm]
        return watched.measured or watched.motion.joints

    def hands(self, arm: int) -> tuple[str, ...]:
        return tuple(self._machine.arms[arm].hands)

    def frames(self, arm: int) -> dict[str, Pose]:
        """BASE, TOOL and UFRAME as the next move would take them, if they have values.

        While a positioner or another arm carries UFRAME, that is given in the world, and CARRIER is where that one is.
        """
        watched = self._machine.arms[arm]
        values = watched.variables.values
        frames = {name: values[name].pose for name in ("BASE", "TOOL", "UFRAME") if first_unset(values[name]) is None}
        links = values[CARRIER]
        if other := watched.carried_by:
            base = self.frames(other.number - 1).get("BASE", Pose())
            links = [CarrierLink(base @ other.robot.flange(self.joints(other.number - 1)))]
        if links and "UFRAME" in frames:
            frames[CARRIER] = carrier_in_world(links, self.joints(arm))
            frames["UFRAME"] = frames[CARRIER] @ frames["UFRAME"]
        return frames

    def note_calls(self) -> None:
        """From now on, `ArmTicks.stacks` has the calls that led to each move. That costs a little for each."""
        self._machine.interpreter.notes_calls = True

    def stack(self, arm: int) -> list[Call]:
        """Where the arm's program stands, innermost first."""
        watched = self._machine.arms[arm]
        tasks = (
            task for task in self._machine.interpreter.tasks if task.arm_number == watched.number and not task.is_plant
        )
        task = watched.owner or max(tasks, key=lambda each: each.is_holdable, default=None)
        if not (task and task.threads) or task.is_between_rounds:
            return []
        return task.call_stack(task.wait.place if task.wait else None)

    def port_names(self) -> dict[str, list[str]]:
        """For a port such as `$DOUT[3]`, the constants that are written as its index. The first program decides."""
        first, programs = self._controller.first, self._machine.interpreter.linker.programs.values()
        return port_names([*dict.fromkeys(each.unit for each in [*([first.program] if first else []), *programs])])

    def places(self, arm: int, until_s: float) -> dict[int, Place]:
        """What each of the `lines` in the latest ticks stands for. For 0, it is where the arm's program waits."""
        watched = self._machine.arms[arm]
        found = {0: stack[0].place} if (stack := self.stack(arm)) else {}
        for queued in watched.queue.moves:
            place = handle_of(queued).place
            if watched.queue.start_time(queued) > until_s:
                found.setdefault(place.line, place)
                break
            found[place.line] = place  # of two files with a move on this line, the latest
        return found

    def points(self, most: int) -> list[NamedPoint]:
        """Those that have a value now."""
        return list(islice(self._points(), most))

    def _points(self) -> Iterator[NamedPoint]:
        linker, seen = self._machine.interpreter.linker, set()
        for program in list(linker.programs.values()):
            for variable in program.unit.variables:
                if variable.key in seen or variable.type.leaf.is_scalar:
                    continue
                seen.add(variable.key)
                for name, value in _targets(variable.name, linker.box(variable)[0]):
                    arm = (getattr(value, "arm", 0) or program.unit.attributes.arm) - 1
                    if arm < len(self._machine.arms):
                        pose = value.pose if type(value) is Position else None
                        joints = None if pose else self._machine.arms[arm].robot.from_display(value)
                        yield NamedPoint(name, arm, pose, joints, variable.key in linker.assigned)


def _targets(name: str, value: Any) -> Iterator[tuple[str, Any]]:
    if type(value) in (Position, JointPos):
        if first_unset(value) is None and not any(part is KEEP for part in value):
            yield name, value
    elif type(value) is XtndPos:
        yield from _targets(name, value[0])
    elif type(value) is NodePath:
        for number, node in enumerate(value[0], 1):
            for field in node:
                yield from _targets(f"{name}.NODE[{number}]", field)
    elif type(value) is list:
        for number, part in enumerate(value, 1):
            yield from _targets(f"{name}[{number}]", part)
