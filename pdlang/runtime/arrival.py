"""Wait for a move to start, to end or to settle, or for the planner to need more moves."""

import math
from functools import partial

from pdlang.errors import RunError
from pdlang.geometry.pose import MM
from pdlang.language.compiler.output import MoveOrder
from pdlang.runtime.arm import Arm, Issued
from pdlang.runtime.clock import tick_after
from pdlang.runtime.requests import Frame, Wait
from pdlang.runtime.styles import Frozen, Settling

_WINDOW = 1000
_HORIZON_S = 3.0  # of planned motion with every override at 100, which is more than any arm needs to stop
_SETTLING_TIME_OUT_S = 5.0
_DWELL_S = 0.05  # within the tolerance, since an arm that swings through its target has not settled


class ArmWait(Wait):
    def __init__(self, arm: Arm, issued: Issued, until_start: bool) -> None:
        time_of = arm.queue.start_time if until_start else arm.queue.end_time
        super().__init__("the arm", lambda: time_of(issued.ticket), issued.place)
        self._arm = arm

    def remedy(self) -> str:
        return (
            "the arm is locked: it needs UNLOCK and then RESUME"
            if any(arm.awaits_resume for arm in self._arm.group or [self._arm])
            else ""
        )


def window_after(queued: int) -> int:
    """How many moves of a long run to plan at once. It grows because each window times the whole queue again."""
    return max(_WINDOW, queued)


def running_short(arm: Arm, last: Issued) -> Wait:
    """Until the planner needs the next window of a run."""

    def due_s() -> float:
        queue, ticket = arm.queue, last.ticket
        if not queue.override or ticket.cancelled:
            return queue.start_time(ticket)
        horizon_s = _HORIZON_S / queue.override / ticket.leg.move.style.speeds.deceleration_share
        return min(queue.start_time(ticket), queue.rest_s - horizon_s)

    return Wait("the arm", due_s, last.place)


def settle(arm: Arm, issued: Issued, order: MoveOrder, frozen: Frozen) -> Frame:
    """Wait for an arm that lags its set-points to come as near as $TERM_TYPE asks; after ADVANCE, later."""
    if not order.advance:
        yield from _settling(arm, issued, frozen)
    elif frozen.settling and arm.measured and not issued.ticket.leg.move.fly:
        arm.unsettled = issued, frozen


def settle_last(arm: Arm) -> Frame:
    """Before a move is queued: the one that the program ran ahead of must first end and settle.

    Returns whether a CANCEL ALL came meanwhile, which takes the waiting move too.
    """
    clearings = arm.clearings
    if unsettled := arm.unsettled:
        arm.unsettled = None
        yield ArmWait(arm, unsettled[0], until_start=False)
        yield from _settling(arm, *unsettled)
    return arm.clearings > clearings


def _settling(arm: Arm, issued: Issued, frozen: Frozen) -> Frame:
    clock, settling = arm.machine.clock, frozen.settling
    if settling is None or arm.measured is None or issued.ticket.cancelled:
        return
    deadline_s, settled_s = clock.now_s + _SETTLING_TIME_OUT_S, clock.now_s + _DWELL_S
    while not arm.queue.tickets:
        if (distance := _distance_left(arm, frozen, settling)) > settling.tolerance:
            settled_s = clock.now_s + _DWELL_S
            if clock.now_s > deadline_s:
                unit = "degrees" if settling.of_axes else "mm"
                miss = f"within {settling.tolerance:g} {unit}: it stays {distance:.3g} {unit} off"
                raise RunError(
                    f"the arm did not settle {miss}", "loosen $TERM_TYPE or its tolerance, or tune the axis controllers"
                )
        elif clock.now_s >= settled_s:
            return
        yield Wait("the arm to settle", partial(float, tick_after(clock.now_s)), issued.place)


def _distance_left(arm: Arm, frozen: Frozen, settling: Settling) -> float:
    robot, goal = arm.robot, arm.queue.end_joints
    assert arm.measured
    if settling.of_axes:
        return max(map(abs, robot.to_display([a - b for a, b in zip(arm.measured, goal, strict=True)])))
    return math.dist(*(frozen.style.frames.pose_at(robot.flange(q)).position for q in (arm.measured, goal))) / MM
