"""The frames in which a point was taught. A move to it in other frames goes to another place."""

import math
import re
from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import Any

from pdlang.geometry.frames import CarrierLink, Frames
from pdlang.geometry.pose import MM, Pose
from pdlang.runtime.moves.settings import CARRIER

FRAMES = ("TOOL", "UFRAME", "BASE")
REMOTE_TOOL = "$TOOL_RMT := TRUE"

_NUMBER = r"\s*(-?\d{1,15}(?:\.\d+)?)\s*"
_SETTING = re.compile(rf"\$(TOOL|UFRAME|BASE) := POS\({','.join([_NUMBER] * 6)}\)")
_COOPERATION = re.compile(r"AUX_COOP\(ON, (\d{1,2})\)|ARM_COOP\(ON\)")
# Both are above the error of the three decimals that the text has.
_SAME_POSITION = 0.01 * MM
_SAME_QUATERNION = 5e-5


def frame_statement(name: str, position: Any) -> str:
    numbers = ", ".join(f"{round(number, 3) + 0.0:.15g}" for number in position[:6])
    return f"${name} := POS({numbers})"


def frame_statements(values: Mapping[str, Any]) -> str:
    """The frames among these $variables, as PDL2 statements. A frame without a value is left out."""
    names = (name for name in FRAMES if all(isinstance(number, float | int) for number in values[name][:6]))
    statements = [frame_statement(name, values[name]) for name in names]
    carrier = _carrier_statement(values.get(CARRIER, ()))
    return "; ".join([*statements, *[REMOTE_TOOL] * values["TOOL_RMT"], *[carrier] * bool(carrier)])


def poses_in(statements: str) -> dict[str, Pose]:
    """By the name of the frame."""
    return {name: pose for _, name, pose in _parsed(statements)}


def positioner_in(statements: str) -> int:
    """The axis whose plate carries the user frame, or 0."""
    return int(found[1] or 0) if (found := _COOPERATION.search(statements)) else 0


def settings_in(statements: str) -> dict[str, str]:
    """Each $variable with its value as PDL2 text. Nothing else of a points file gets into it."""
    settings = {f"${name}": text.partition(" := ")[2] for text, name, _ in _parsed(statements)}
    return settings | {"$TOOL_RMT": str(REMOTE_TOOL in statements).upper()}


def other_frames(statements: str, frames: Frames, uframe: Pose) -> str:
    """Those of the statements that are not in force."""
    poses, is_remote = {"TOOL": frames.tool, "UFRAME": uframe, "BASE": frames.base_in_world}, frames.remote
    differing = [text for text, name, pose in _parsed(statements) if not _is_same(pose, poses[name])]
    if (REMOTE_TOOL in statements) != is_remote:
        differing.append("$TOOL_RMT := FALSE" if is_remote else REMOTE_TOOL)
    if cooperation := other_cooperation(statements, frames.carrier):
        differing.append(cooperation)
    return "; ".join(differing)


def other_cooperation(statements: str, carrier: Sequence[CarrierLink]) -> str:
    """The call that would give the user frame the carrier of these statements; nothing if it has that one."""
    taught, in_force = found[0] if (found := _COOPERATION.search(statements)) else "", _carrier_statement(carrier)
    return "" if taught == in_force else taught or in_force.replace("(ON", "(OFF")


def _carrier_statement(carrier: Sequence[CarrierLink]) -> str:
    if not carrier:
        return ""
    return f"AUX_COOP(ON, {carrier[-1].axis + 1})" if carrier[-1].axis >= 0 else "ARM_COOP(ON)"


@lru_cache(maxsize=256)
def _parsed(statements: str) -> list[tuple[str, str, Pose]]:
    return [
        (found[0], found[1], Pose.from_mm_deg(*map(float, found.groups()[1:])))
        for found in _SETTING.finditer(statements)
    ]


def _is_same(first: Pose, second: Pose) -> bool:
    opposite = [-part for part in second.rotation]  # the same rotation
    turn = min(math.dist(first.rotation, second.rotation), math.dist(first.rotation, opposite))
    return turn < _SAME_QUATERNION and math.dist(first.position, second.position) < _SAME_POSITION
