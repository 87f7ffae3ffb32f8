"""What weighs on an arm at each tick: the load on its flange, and how it is mounted under gravity."""

import math
from typing import NamedTuple

from pdlang.drives.protocols import Load
from pdlang.geometry.pose import Pose
from pdlang.robots.inertia import Body
from pdlang.runtime.moves.arm import Arm
from pdlang.runtime.moves.settings import payload_of
from pdlang.runtime.vm.values import first_unset


class ArmLoads(NamedTuple):
    load: Load
    base_in_world: Pose | None  # None while $BASE is only partly set


def stated_load(arm: Arm) -> Load:
    return _with_parts(arm, payload_of(arm.variables.values))


def _with_parts(arm: Arm, payload: Body) -> Load:
    """A WITH clause that raises $TOOL_MASS is taken to state the parts."""
    parts = arm.carried.lightened(payload.mass - arm.variables.values["TOOL_MASS"])
    return Load(*(payload.joined(parts) if parts.mass else payload), tuple(arm.hands))


def loads_from(arm: Arm, start_s: float, end_s: float) -> tuple[ArmLoads, float]:
    """The loads at `start_s`, and when they next change, if they do by `end_s`.

    The arm's variables count between moves. A move keeps its own $BASE, and the payload of its WITH clause.
    """
    base = arm.variables.values["BASE"]
    between_moves = ArmLoads(stated_load(arm), base.pose if first_unset(base) is None else None)
    changes = [(start_s, between_moves)]
    for queued in arm.queue.moves:
        if (begins_s := arm.queue.start_time(queued)) > end_s:
            break
        style = queued.move.style
        load = between_moves.load if style.load is None else _with_parts(arm, style.load)
        if len(changes) > 1 and changes[-1][0] >= begins_s:  # it follows the last move without a gap
            changes.pop()
        changes += (begins_s, ArmLoads(load, style.frames.base_in_world)), (arm.queue.end_time(queued), between_moves)
    now = [loads for time_s, loads in changes if time_s <= start_s][-1]
    return now, next((time_s for time_s, loads in changes if time_s > start_s and loads != now), math.inf)
