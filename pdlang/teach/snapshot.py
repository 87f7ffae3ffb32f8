"""The state of a pendant at one moment. It shares nothing with the controller, so any thread may read it."""

from collections.abc import Mapping
from typing import NamedTuple

from pdlang.errors import Place
from pdlang.teach.workbench import ArmStatus


class PortStatus(NamedTuple):
    name: str
    value: bool | int
    is_forced: bool

    @property
    def spelt(self) -> str:
        """The value as PDL2 writes it."""
        if isinstance(self.value, bool):
            return "ON" if self.value else "OFF"
        return str(self.value)


class Snapshot(NamedTuple):
    state: str  # of the program, as Debugger.state has it
    program_file: str  # empty if none is loaded
    place: Place | None  # where the program stands
    waits_for: str  # empty unless the program is blocked
    arm: ArmStatus
    is_at_rest: bool  # of all arms
    axis_units: Mapping[str, str]  # for each axis that can be jogged: j1, j2 and so on, and then x to rz
    ports: tuple[PortStatus, ...]  # those that have changed or are forced
    watches: tuple[tuple[str, str], ...]  # each expression, with its value
    names: tuple[str, ...]  # all that are in scope
    point_names: tuple[str, ...]
    unsaved_points: int
    unsaved_frames: tuple[str, ...]  # that were calibrated, such as $TOOL
    guidance: str  # the next step of the calibration in progress
    node: str  # of a path: the one last visited or taught, from which the steps go
    is_busy: bool
    backlog: int  # commands that wait for their turn
    question: str  # if there is one, the next Enter answers it
