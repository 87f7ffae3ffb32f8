"""Wait for a move to start, to end or to settle."""

import math
from collections.abc import Callable, Sequence
from functools import partial

from pdlang.errors import Place, RunError
from pdlang.geometry.pose import MM
from pdlang.language.compiler.output import MoveOrder
from pdlang.runtime.moves.arm import Arm
from pdlang.runtime.moves.handles import MoveHandle, handle_of
from pdlang.runtime.moves.settings import MoveSettings, Settling
from pdlang.runtime.vm.clock import tick_after
from pdlang.runtime.vm.requests import Frame, MotionWait, Wait
from pdlang.runtime.vm.task import Task

_SETTLING_TIME_OUT_S = 5.0
_DWELL_S = 0.05  # within the tolerance, since an arm that swings through its target has not settled


class ArmWait(MotionWait):
    """For one arm. `place` is a function, because a table of moves waits once for many statements."""

    takes_its_own_time = True

    def __init__(self, arm: Arm, due_s: Callable[[], float], place: Callable[[], Place]) -> None:
        super().__init__(due_s)
        self.arm = arm
        self._place_now = place

    @property
    def place(self) -> Place:
        return self._place_now()


def ready_to_synchronise_s(arms: Sequence[Arm]) -> float:
    """When a SYNCMOVE can be queued: once the arms have nothing else to do, or only another such move."""
    queues = [arm.queue for arm in arms]
    if all(set(arm.group) == set(arms) and arm.queue.moves[-1].is_synchronised for arm in arms):
        return queues[0].start_time(queues[0].moves[-1])
    return max(queue.end_time(queue.moves[-1]) if queue.moves else queue.rest_s for queue in queues)


def wait_for_move(arm: Arm, handle: MoveHandle, until_start: bool) -> ArmWait:
    time_of = arm.queue.start_time if until_start else arm.queue.end_time
    return ArmWait(arm, lambda: time_of(handle.queued), lambda: handle.place)


def wait_for_tracker(arm: Arm) -> Wait:
    tracker, clock = arm.tracker, arm.interpreter.clock
    assert tracker
    return Wait("the arm to begin or end its tracking", lambda: math.inf if tracker.is_changing else clock.now_s)


def until_the_flight_ends(task: Task, arm: Arm, place: Place, error: RunError) -> Frame:
    """Before the error of a move stops its program: let the arm get to the point that it is flying to."""
    queue, is_handled = arm.queue, error.number in task.trapped or task.thread.will_catch(error.number)
    if is_handled or not (queue.moves and queue.moves[-1].move.fly):
        return
    last = handle_of(queue.moves[-1])
    if last.task is task:  # a locked arm would never get there
        yield ArmWait(arm, lambda: queue.rest_s if arm.awaits_resume else queue.end_time(last.queued), lambda: place)


def settle(arm: Arm, handle: MoveHandle, order: MoveOrder, settings: MoveSettings) -> Frame:
    """Wait until an arm that lags its set-points is as near as $TERM_TYPE asks. After ADVANCE, the next move waits."""
    if not order.advance:
        yield from _settling(arm, handle, settings)
    elif _needs_its_guard(arm, handle) or (settings.settling and arm.measured and not handle.queued.move.fly):
        arm.unsettled = handle, settings


def _needs_its_guard(arm: Arm, handle: MoveHandle) -> bool:
    """A guard ends when the programs pass on to the next move, so they must let the real arm finish this one."""
    if not arm.interpreter.host.has_real_arm:
        return False
    enabled = (armed.handler for armed in arm.interpreter.handlers.armed if not armed.for_move)
    handlers = [*handle.handlers, *enabled]
    may_be_cancelled = any(action.cancels for each in handlers for _, actions in each.whens for action in actions)
    return handle.til is not None or (may_be_cancelled and not handle.queued.move.fly)


def settle_last(arm: Arm) -> Frame:
    """Before a move is queued: the one that the program ran ahead of must first end and settle.

    Returns whether a CANCEL ALL came meanwhile, which takes the waiting move too.
    """
    if arm.interpreter.handlers.is_switching:  # a STOP routine may set outputs at once, but not move
        yield Wait("its program to run again", lambda: math.inf)
    cancel_all_count = arm.cancel_all_count
    if unsettled := arm.unsettled:
        arm.unsettled = None
        yield wait_for_move(arm, unsettled[0], until_start=False)
        yield from _settling(arm, *unsettled)
    if tracker := arm.tracker:
        tracker.expect_move()
        if tracker.is_changing:
            yield wait_for_tracker(arm)
        tracker.before_move()
    return arm.cancel_all_count > cancel_all_count


def _settling(arm: Arm, handle: MoveHandle, settings: MoveSettings) -> Frame:
    clock, settling = arm.interpreter.clock, settings.settling
    if settling is None or arm.measured is None or handle.queued.cancelled:
        return
    deadline_s, settled_s = clock.now_s + _SETTLING_TIME_OUT_S, clock.now_s + _DWELL_S
    while not arm.queue.moves:
        if (distance := _distance_left(arm, settings, settling)) > settling.tolerance:
            settled_s = clock.now_s + _DWELL_S
            if clock.now_s > deadline_s:
                unit = "degrees" if settling.of_axes else "mm"
                miss = f"within {settling.tolerance:g} {unit}: it stays {distance:.3g} {unit} off"
                raise RunError(
                    f"the arm did not settle {miss}", "loosen $TERM_TYPE or its tolerance, or tune the axis controllers"
                )
        elif clock.now_s >= settled_s:
            return
        yield Wait("the arm to settle", partial(float, tick_after(clock.now_s)), handle.place)


def _distance_left(arm: Arm, settings: MoveSettings, settling: Settling) -> float:
    robot, goal = arm.robot, arm.queue.end_joints
    assert arm.measured
    if settling.of_axes:
        return max(map(abs, robot.to_display([a - b for a, b in zip(arm.measured, goal, strict=True)])))
    return math.dist(*(settings.style.frames.pose_at(robot.flange(q)).position for q in (arm.measured, goal))) / MM
