"""What the runtime knows about a move, beyond what the planner needs."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from pdlang.errors import Call, Place, RunError
from pdlang.language.compiler.output import Condition
from pdlang.motion.move import Move
from pdlang.motion.queued import QueuedMove
from pdlang.runtime.vm.handlers import Handler
from pdlang.runtime.vm.task import Task


@dataclass(eq=False, slots=True)
class MoveHandle:
    """Ties a move to its program and statement. It is the `tag` of the Move, and so outlives any one plan."""

    task: Task
    place: Place
    statement: object = None  # shared by the nodes of one MOVE ALONG
    handlers: Sequence[Handler] = ()  # of its WITH CONDITION
    til: Condition | None = None
    node: int = 0
    is_skipped: bool = False  # cancelled without the rest of its path
    is_ahead: bool = False  # planned, but its statement has yet to run
    stack: Sequence[Call] = ()  # the calls that led to it, innermost first; only if the interpreter `notes_calls`
    queued: QueuedMove = field(init=False)  # set whenever it is queued, which happens again after a CANCEL


def handle_of(queued: QueuedMove) -> MoveHandle:
    return handle_of_move(queued.segment.move)


def handle_of_move(move: Move) -> MoveHandle:
    tag = move.tag
    assert isinstance(tag, MoveHandle)
    return tag


def note_failed_move(error: RunError, arm: int, move: Move) -> None:
    """Tell the error whose move it was, and where that was to go if that is a place in the world."""
    error.arm = arm
    if (target := move.pose_in_world) and not (move.style.frames.remote or move.style.frames.carrier):
        error.target = target.position
