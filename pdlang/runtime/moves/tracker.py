"""What an arm asks of the part that makes it follow belts and sensors. `tracking.py` is that part."""

from typing import TYPE_CHECKING, Protocol

from pdlang.geometry.frames import ReferenceFrame
from pdlang.runtime.vm.task import Task

if TYPE_CHECKING:  # a run that tracks nothing starts sooner without
    from pdlang.motion.online.corrected import CorrectedMotion


class Tracker(Protocol):
    wanted_belt: int  # the conveyor that it follows or is about to; 0 if none

    @property
    def motion(self) -> "CorrectedMotion | None":
        """None while the arm does just what its queue has planned."""

    @property
    def is_catching_up(self) -> bool:
        """With a belt. Moves stand still meanwhile, so that they keep their path on it."""

    @property
    def is_changing(self) -> bool:
        """The arm is about to join a belt, to leave it, or to be rid of an offset. The next move waits for that."""

    def carried(self, frame: ReferenceFrame) -> ReferenceFrame:
        """The user frame in which the planner is to read a target."""

    def expect_move(self) -> None:
        """A statement wants to queue a move. It then waits while `is_changing`, and calls `before_move`."""

    def before_move(self) -> None: ...

    def set_held(self, is_held: bool) -> None: ...

    def review(self) -> bool:
        """At the end of an instant. Returns whether anything has changed."""

    def release(self, task: Task) -> None:
        """A program has ended or failed, so the arm leaves the belt that it follows for that program."""

    def forget(self) -> None:
        """The arm is known to stand elsewhere."""
