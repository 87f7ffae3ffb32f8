"""Read the nodes of a PATH as moves."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from pdlang.errors import RunError
from pdlang.language.constants import CONSTANTS
from pdlang.language.system_variables import NODE_SETTINGS
from pdlang.language.unsimulated import unsimulated_variables
from pdlang.motion.move import Move, Trajectory
from pdlang.runtime.moves.arm import Arm
from pdlang.runtime.moves.destinations import MoveStart, make_move
from pdlang.runtime.moves.programmed import move_settings, override_unsimulated
from pdlang.runtime.moves.settings import MoveSettings
from pdlang.runtime.vm.stores import check_allowed
from pdlang.runtime.vm.values import Path, Position, complete, is_blank, offset

_OF_THE_SEGMENT = (
    "MOVE_TYPE",
    "SPD_OPT",
    "SPD_EMT",
    "LIN_SPD",
    "ROT_SPD",
    "SEG_OVR",
    "ORNT_TYPE",
)  # the rest are of its end
_TARGETS = ("MAIN_POS", "MAIN_JNTP", "MAIN_XTND")


class NodeMove(NamedTuple):
    """The move to one node."""

    node: int
    move: Move
    settings: MoveSettings
    handlers: list[int]
    waits: bool


def node_numbers(path: Path, ends: Sequence[int]) -> range:
    """The nodes to pass, from the range after MOVE ALONG."""
    nodes = path[0]
    if not nodes:
        raise RunError("the path has no nodes", "add them with NODE_APP")
    first, last = [*ends, *(1, len(nodes))[len(ends) :]]
    for number in (first, last):
        offset(nodes, number, "the path")
    return range(first, last + 1) if first <= last else range(first, last - 1, -1)


def node_moves(arm: Arm, path: Path, numbers: range, values: dict[str, Any]) -> Iterator[NodeMove]:
    """Backwards, a segment is the one that leads away from its node when the path runs forwards."""
    backwards = numbers.step < 0
    via: Any = None
    previous: dict[str, Any] | None = None
    inherited: dict[int, dict[str, Any]] = {}
    start = MoveStart(arm, arm.goal_joints)
    for number in numbers:
        try:
            fields = _fields(path, number)
            target = _target(path, fields)
            if fields.get("MOVE_TYPE") == CONSTANTS["SEG_VIA"]:
                if via is not None or number in (numbers[-1], numbers[0] if backwards else 0):
                    raise RunError("a SEG_VIA node must lie between the two ends of an arc")
                via = target
                continue
            own = shaping = fields if fields.get("SEG_DATA", True) else _inherited(path, number, inherited)
            if backwards and previous is not None:
                own = {name: value for name, value in own.items() if name not in _OF_THE_SEGMENT}
                own |= {name: previous[name] for name in _OF_THE_SEGMENT if name in previous}
            settings = move_settings(arm, _with_fields(arm, path, values, own))
            trajectory = settings.trajectory
            if via is not None:
                trajectory = Trajectory.CIRCULAR
            elif trajectory is Trajectory.CIRCULAR and number == numbers[0]:
                trajectory = Trajectory.LINEAR  # the arm is only on its way to the start
            elif trajectory is Trajectory.CIRCULAR:
                raise RunError("a CIRCULAR node needs a SEG_VIA node before it")
            kind = "TO" if via is None else "TO VIA"
            # A start costs a plan of the nodes before this one.
            begins = start if settings.minds_singularities or settings.untimed_weave else None
            move = make_move(arm, settings, trajectory, kind, [target, via], begins)
            start.go_on(move)
        except RunError as error:
            error.message = f"node {number}: {error.message}"
            raise
        waits = fields.get("SEG_WAIT", False)
        move.fly = settings.fly if fields.get("SEG_FLY", True) and not waits else None
        mask = fields.get("COND_MASK_BACK" if backwards else "COND_MASK", 0)
        handlers = [complete(path[2][bit]) for bit in range(32) if mask >> bit & 1] if mask else []
        yield NodeMove(number, move, settings, handlers, waits)
        via, previous = None, shaping


def _fields(path: Path, number: int) -> dict[str, Any]:
    """The $fields that have a value."""
    named = zip(path.node_type.fields, path[0][number - 1], strict=True)
    return {name[1:]: value for (name, _), value in named if name[0] == "$" and not is_blank(value)}


def _inherited(path: Path, number: int, known: dict[int, dict[str, Any]]) -> dict[str, Any]:
    """The fields of the last node before this one that has data of its own."""
    source = number
    while source > 1 and source not in known:
        source -= 1
        earlier = _fields(path, source)
        if earlier.get("SEG_DATA", True) and earlier.get("MOVE_TYPE") != CONSTANTS["SEG_VIA"]:
            fields = earlier
            break
    else:
        fields = known.get(source, {})
    known |= dict.fromkeys(range(source + 1, number + 1), fields)
    return fields


def _target(path: Path, fields: dict[str, Any]) -> Any:
    target = next((fields[name] for name in _TARGETS if name in fields), None)
    if target is None:
        raise RunError("it has no target", "assign its $MAIN_POS or $MAIN_JNTP")
    frame = _table_frame(path, fields, "SEG_REF_IDX")
    if frame is None or "MAIN_POS" not in fields:
        return complete(target)
    return Position.of(frame.pose @ complete(target).pose, target[6])


def _table_frame(path: Path, fields: dict[str, Any], name: str) -> Position | None:
    index = fields.get(name, 0)
    check_allowed(name, index)
    if index and is_blank(path[1][index - 1]):
        raise RunError(f"${name} names FRM_TBL[{index}], which is uninitialised")
    return complete(path[1][index - 1]) if index else None


def _with_fields(arm: Arm, path: Path, values: dict[str, Any], fields: dict[str, Any]) -> dict[str, Any]:
    values = dict(values)
    for field, value in fields.items():
        if field in unsimulated_variables():
            override_unsimulated(arm, values, field, None, value, "in this node")
        elif (name := NODE_SETTINGS.get(field, field)) in values:
            check_allowed(name, value)
            values[name] = value
    if "SEG_TOL" in fields:
        values["TOL_COARSE"] = values["TOL_FINE"] = fields["SEG_TOL"]
    if tool := _table_frame(path, fields, "SEG_TOOL_IDX"):
        values["TOOL"] = tool
    return values
