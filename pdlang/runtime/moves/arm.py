"""An arm as programs see it: its $variables, its hands, and the moves that they have given it."""

import itertools
import math
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol

from msgspec.structs import replace

from pdlang.errors import RunError
from pdlang.geometry.algebra import Array, Number
from pdlang.geometry.frames import CarrierLink, carrier_in_world
from pdlang.geometry.pose import Pose
from pdlang.motion.move import Move
from pdlang.motion.path.carrying import CarryingArm
from pdlang.motion.path.path import Path
from pdlang.motion.queue import MotionQueue
from pdlang.motion.queued import QueuedMove
from pdlang.robots.inertia import Body
from pdlang.robots.kinematics import Joints
from pdlang.robots.payload import check_payload
from pdlang.robots.robot import Robot
from pdlang.runtime.moves.handles import MoveHandle, handle_of, note_failed_move
from pdlang.runtime.moves.settings import CARRIER, MoveSettings, frames_of, payload_of, start_values
from pdlang.runtime.moves.tracker import Tracker
from pdlang.runtime.moves.triggers import PathTriggers
from pdlang.runtime.signals import Event, MoveRecord, Signal
from pdlang.runtime.unsimulated import UnsimulatedVariables
from pdlang.runtime.vm.clock import TICK_S, ticks_before
from pdlang.runtime.vm.handlers import Armed
from pdlang.runtime.vm.interpreter import Interpreter
from pdlang.runtime.vm.stores import Store
from pdlang.runtime.vm.task import Task
from pdlang.runtime.vm.values import Position, complete

if TYPE_CHECKING:  # a run that tracks nothing starts sooner without
    from pdlang.motion.online.corrected import CorrectedMotion

HANDS = 2


class Feed(Protocol):
    """Plans the rest of a long series of moves while the arm moves, whatever their program is doing meanwhile."""

    @property
    def due_s(self) -> float:
        """When more moves are needed."""

    def review(self) -> bool:
        """At the end of each instant: plan what is due. Returns whether anything changed."""

    def make_way(self) -> None:
        """Another statement is about to move the arm."""

    def time_has_passed(self) -> None: ...

    def moves_were_dropped(self) -> None: ...


class _SetAside(NamedTuple):
    """The programs' work on an arm, while an operator moves it."""

    queue: MotionQueue
    triggers: PathTriggers
    owner: Task | None
    group: tuple["Arm", ...]
    unsettled: tuple[MoveHandle, MoveSettings] | None
    handlers: list[Armed]
    tracker: Tracker | None


class Arm:
    def __init__(
        self, interpreter: Interpreter, unsimulated: UnsimulatedVariables, number: int, robot: Robot, joints: Joints
    ) -> None:
        self.interpreter = interpreter
        self.unsimulated = unsimulated
        self.number = number
        self.robot = robot
        self.variables = Store("arm", **start_values(robot))
        self.variables.on_change["ARM_OVR"] = self.update_override
        self.hands = ["relaxed"] * HANDS
        self.carried = Body()  # the parts in its grippers, in the flange frame; they weigh on it besides the payload
        self.measured: Joints | None = None  # from a backend that does not follow its set-points exactly

        self.queue = MotionQueue(robot, joints)
        self.triggers = PathTriggers(interpreter, number, self.queue, self.cancel)
        self.feed: Feed | None = None
        self.tracker: Tracker | None = None  # from its first use of a belt or a sensor
        self.proposed: Signal[Sequence[Move]] = Signal()  # before they are planned; a listener may still change them
        self.submitted: Signal[Sequence[MoveHandle]] = Signal()
        self.owner: Task | None = None  # the program that has attached it
        self.carried_by: Arm | None = None  # under ARM_COOP, the arm on whose flange its user frame rides
        self.follower: Arm | None = None  # and the other way round
        self.group: tuple[Arm, ...] = ()  # this arm and those that it is synchronised with, while there are any
        self.unsettled: tuple[MoveHandle, MoveSettings] | None = None  # an ADVANCE move that the next must wait for
        # A statement that waits with its move compares these, to learn whether a cancel has come meanwhile.
        self.cancel_all_count = 0
        self.idle_cancel_count = 0  # of the CANCEL CURRENTs that found no move, as when a path waits at a node

        self.settings_cache: dict[object, MoveSettings] = {}
        self.last_settings: tuple[object, MoveSettings] | None = None  # the entry of that cache that was last used
        self.heeded_speeds: dict[str, float] = {}  # the last $LIN_SPD and $ROT_SPD that paced a move

        self._speed_cap = 1.0
        self._is_locked = False
        self._awaits_resume = False
        self._set_aside: _SetAside | None = None
        self._deferred_cancels: list[Callable[[], object]] = []
        self._judged_load: tuple[float, ...] = ()

    # Where it is

    @property
    def motion(self) -> "MotionQueue | CorrectedMotion":
        """Where its set-points come from. The queue has them as planned, without belts and sensors."""
        return (self.tracker and self.tracker.motion) or self.queue

    def braking_tail(self, start_s: float) -> Array:
        """The set-points of a hold that would begin then, from one tick later until rest."""
        if self.tracker and self.tracker.motion:
            return self.tracker.motion.stop_from(start_s)
        return self.queue.sample_stop(start_s, TICK_S).positions

    def corrected(self, planned: Joints, time_s: float) -> Joints:
        """Where planned joints will put it at that time."""
        return self.tracker.motion.corrected(planned, time_s) if self.tracker and self.tracker.motion else planned

    @property
    def joints(self) -> Joints:
        """Where the arm is now."""
        if self.measured or self.motion.rest_s > self.queue.now_s:
            self.interpreter.clock.note_change()
        return self.measured or self.motion.joints

    @property
    def goal_joints(self) -> Joints:
        """Where the moves that programs have issued lead."""
        if self.feed is None:
            return self.queue.end_joints
        ahead = (queued.segment.start for queued in self.queue.moves if handle_of(queued).is_ahead)
        return next(ahead, self.queue.end_joints)

    def pose_at(self, joints: Sequence[float], values: dict[str, Any] | None = None) -> Pose:
        """The tool in the user frame. The frames are the arm's own, or those in `values`."""
        frames, uframe = frames_of(values or self.values_now)
        return uframe.inverse() @ frames.at(joints).pose_at(self.robot.flange(joints))

    @property
    def values_now(self) -> dict[str, Any]:
        """Its $variables, with a carrying arm where that is at this moment."""
        other = self.carried_by
        return self.variables.values | {CARRIER: other.as_carrier(other.joints)} if other else self.variables.values

    @property
    def user_frame_in_world(self) -> Pose:
        """Where $UFRAME is at this moment, on whatever carries it."""
        uframe: Pose = complete(self.variables["UFRAME"]).pose
        links = self.values_now[CARRIER]
        return carrier_in_world(links, self.joints) @ uframe if links else uframe

    def as_carrier(self, joints: Sequence[Number]) -> tuple[CarrierLink]:
        """Its flange in the world."""
        return (CarrierLink(frames_of(self.variables.values)[0].base_in_world @ self.robot.flange(joints)),)

    def position_at(self, joints: Sequence[float], values: dict[str, Any] | None = None) -> Position:
        return Position.of(self.pose_at(joints, values), str(self.robot.configuration(joints)))

    def set_hand(self, hand: int, state: str) -> None:
        if not 1 <= hand <= HANDS:
            raise RunError(f"there is no hand {hand}: an arm has {HANDS}")
        self.hands[hand - 1] = state
        name = f"HAND[{hand}]" if self.number == 1 else f"ARM[{self.number}].HAND[{hand}]"
        self.interpreter.signals.events.emit(Event(self.interpreter.clock.now_s, name, state))

    # How fast it may go

    @property
    def speed_cap(self) -> float:
        """The operator's limit on the override, from 0 to 1. No program can raise it."""
        return self._speed_cap

    @speed_cap.setter
    def speed_cap(self, share: float) -> None:
        self._speed_cap = share
        self.update_override()

    @property
    def awaits_resume(self) -> bool:
        return self._awaits_resume

    def stop(self) -> None:
        """Brake on the path, and stay until `resume`."""
        self._awaits_resume = True
        self.update_override()

    def lock(self) -> None:
        self._is_locked = True
        self.stop()

    def unlock(self) -> None:
        self._is_locked = False

    def resume(self) -> None:
        self._awaits_resume = self._is_locked
        self.update_override()

    def update_override(self) -> None:
        """Pass any change of the overrides or of the state on to the queue. Synchronised arms share the least."""
        arms = self.group or (self,)
        if self.tracker:
            self.tracker.set_held(self._is_stopped)
        share = min(arm._own_override for arm in arms)
        restart_s = ticks_before(self.queue.now_s) * TICK_S
        for arm in arms:
            stops_or_starts = (arm.queue.override > 0) != (share > 0) and bool(arm.queue.moves)
            if stops_or_starts and not share:
                self.interpreter.host.before_braking(is_cancel=False)
            arm.queue.set_override(share, restart_s)
            if stops_or_starts:
                self.interpreter.raise_event("RESUME" if share else "STOP", arm_number=arm.number)

    @property
    def _is_stopped(self) -> bool:
        state = self.interpreter.state
        return self._awaits_resume or state.is_halted or (state.is_held and self._set_aside is None)

    @property
    def _own_override(self) -> float:
        if self._is_stopped or (self.tracker and self.tracker.is_catching_up):
            return 0.0
        return float(min(self.interpreter.variables["GEN_OVR"] * self.variables["ARM_OVR"] / 10_000, self._speed_cap))

    # Its moves

    @property
    def handles(self) -> list[MoveHandle]:
        """Of the moves that have not ended, the one in progress first."""
        return [handle_of(queued) for queued in self.queue.moves]

    @property
    def due_s(self) -> float:
        """When the programs must next attend to the arm."""
        queue = self.queue
        rest_s = queue.rest_s
        if rest_s <= queue.now_s:  # a move of no length still has to end
            rest_s = queue.end_time(queue.moves[0]) if queue.moves else math.inf
        if self.group:  # the arms have their own overrides again when their synchronised moves end
            rest_s = min(rest_s, queue.end_time(queue.moves[0]))
        if self.tracker and self.tracker.motion and not self.tracker.motion.is_at_rest:
            rest_s = min(rest_s, self.tracker.motion.rest_s)
        return min(self.triggers.due_s, rest_s, self.feed.due_s if self.feed else math.inf)

    def make_way(self) -> None:
        """Before a statement works out its move: leave in the queue exactly those moves that have been issued."""
        if self.feed:
            self.feed.make_way()
            self.feed = None

    def submit(self, moves: Sequence[Move], feed: Feed | None = None) -> list[MoveHandle]:
        """Queue as many of the moves as can be made. Raises if the first cannot. `feed` has more to follow them."""
        self.proposed.emit(moves)
        if other := self.carried_by:  # a cancel may have left it elsewhere than when the moves were made
            _set_carrier(moves, other.as_carrier(other.queue.end_joints))
        try:
            accepted = self._accept(self.queue.append(moves))
        except RunError as error:
            note_failed_move(error, self.number, moves[0])
            raise
        self.feed = feed or self.feed
        self.submitted.emit(accepted)
        return accepted

    @staticmethod
    def submit_synchronised(arms: Sequence["Arm"], moves: Sequence[Move]) -> list[MoveHandle]:
        """One move for each arm, to start and end together. Raises, and queues none, if any cannot be made."""
        paths: dict[Arm, Path] = {}
        carriers: list[tuple[int, CarryingArm] | None] = [None] * len(arms)
        for index in sorted(range(len(arms)), key=lambda index: arms[index].carried_by is not None):
            arm, move, carrier = arms[index], moves[index], None
            if (other := arm.carried_by) and other in paths and move.style.frames.is_on_an_arm:
                carrying = CarryingArm(other.robot, frames_of(other.variables.values)[0].base_in_world)
                carriers[index], carrier = (arms.index(other), carrying), (carrying, paths[other])
                _set_carrier([move], other.as_carrier(paths[other].ends[0] or other.queue.end_joints))
            arm.make_way()
            arm.advance(arm.queue.now_s)  # ends any move of no length, so that the synchronised ones come first
            arm.proposed.emit([move])
            try:
                paths[arm] = arm.queue.synchronised_path(move, carrier)
            except RunError as error:
                note_failed_move(error, arm.number, move)
                error.message = f"arm {arm.number}: {error.message}"
                raise
        for arm in arms:
            arm.group = tuple(arms)
        arms[0].update_override()
        queued_moves = MotionQueue.append_synchronised(
            [arm.queue for arm in arms], moves, [paths[arm] for arm in arms], carriers
        )
        return [arm._accept([queued])[0] for arm, queued in zip(arms, queued_moves, strict=True)]

    def _accept(self, queued_moves: Sequence[QueuedMove]) -> list[MoveHandle]:
        handles = []
        for queued in queued_moves:
            handles.append(handle := handle_of(queued))
            handle.queued = queued
        self.triggers.expect(handles)
        return handles

    def advance(self, time_s: float) -> None:
        if self.tracker and self.tracker.motion:
            self.tracker.motion.advance(time_s)
        for queued in self.queue.advance(time_s):
            share, axis, lacks_look_ahead = queued.slowdown or (1.0, 0, False)
            place, times = handle_of(queued).place, (queued.started_s, queued.ended_s)
            record = MoveRecord(place, self.number, *times, share, axis, queued.blend_shrank, lacks_look_ahead)
            self.interpreter.signals.moves.emit(record)
            queued.move.tag = None  # the handle refers back to it, and such a circle would keep the path's arrays alive
        if self.feed:
            self.feed.time_has_passed()
        if self.group and not (self.queue.moves and self.queue.moves[0].is_synchronised):
            self.group = ()
            self.update_override()

    def review(self) -> bool:
        """At the end of an instant. Returns whether anything has changed."""
        if self.tracker and self.tracker.review():
            return True
        return self._fails_under_new_load() or bool(self.feed and self.feed.review())

    def _fails_under_new_load(self) -> bool:
        """A move checks the load that it starts with, but $TOOL_MASS may be raised on the way."""
        values, queue = self.variables.values, self.queue
        stated = values["TOOL_MASS"], *values["TOOL_CNTR"][:3]
        if not (queue.moves and queue.override) or stated == self._judged_load:
            return False
        issued = itertools.takewhile(lambda queued: not handle_of(queued).is_ahead, queue.moves)
        queued = next((each for each in issued if each.move.style.load is None), None)  # or WITH gives the load
        if queued is None:
            return False
        try:
            check_payload(self.robot, payload_of(values), queued.move.style.frames.base_in_world)
        except RunError as error:
            error.place, error.arm = handle_of(queued).place, self.number
            self.cancel_all()
            self.interpreter.fail(handle_of(queued).task, error)
            return True
        self._judged_load = stated
        return False

    # Cancelling

    def cancel_all(self) -> list[QueuedMove]:
        """Arms that are synchronised with this one lose their moves too."""
        self._repeat_on_restoring(self.cancel_all)
        self.cancel_all_count += 1
        return self._drop_moves()[self]

    def cancel_current(self, whole_statement: bool = True) -> None:
        """The move in progress. On a path, that is all of the MOVE ALONG, or only the way to the next node."""
        self._repeat_on_restoring(lambda: self.cancel_current(whole_statement))
        if self.queue.moves:
            self.cancel(handle_of(self.queue.moves[0]), whole_statement)
        elif whole_statement:
            self.idle_cancel_count += 1

    def cancel(self, handle: MoveHandle, whole_statement: bool = True) -> None:
        """Drop a move and those before it. The ones after it are planned again from where the arm stops."""
        handles = self.handles
        dropped = set(handles[: handles.index(handle) + 1] if handle in handles else ())
        handle.is_skipped = not whole_statement
        if whole_statement and handle.statement is not None:
            dropped.update(other for other in handles if other.statement is handle.statement)
        self._replan_without(dropped)

    def release(self, task: Task, keep_moves: bool) -> None:
        """A program lets go of the arm."""
        if self.owner is task:
            self.owner = None
        if not keep_moves and (own := {handle for handle in self.handles if handle.task is task}):
            self._replan_without(own)

    def restart_at(self, joints: Joints) -> None:
        """Forget all motion, and plan on from where the real arm is."""
        if self.tracker:
            self.tracker.forget()
        self.cancel_all()
        self.queue.rest_at(joints)

    def _replan_without(self, dropped: set[MoveHandle]) -> None:
        synchronised = sum(queued.is_synchronised for queued in self.queue.moves)  # these come first, on every arm
        moves_of = self._drop_moves()
        for together in itertools.islice(zip(*moves_of.values(), strict=False), synchronised):
            if dropped.isdisjoint(map(handle_of, together)):
                try:
                    self.submit_synchronised(list(moves_of), [queued.move for queued in together])
                except RunError as error:
                    self._fail_after_cancel(handle_of(together[0]), error)
                    return
        for arm, queued_moves in moves_of.items():
            left = [queued for queued in queued_moves[synchronised:] if handle_of(queued) not in dropped]
            try:
                while left:
                    left = left[len(arm.submit([queued.move for queued in left])) :]
            except RunError as error:
                self._fail_after_cancel(handle_of(left[0]), error)

    def _fail_after_cancel(self, handle: MoveHandle, error: RunError) -> None:
        """A move that could be made from its own start cannot be made from where a cancel stopped the arm."""
        error.message, error.place = f"after the cancel, {error.message}", handle.place
        self.interpreter.fail(handle.task, error)

    def _drop_moves(self) -> dict["Arm", list[QueuedMove]]:
        """Brake. Returns the moves that programs had issued, for each arm of the group."""
        self.interpreter.host.before_braking(is_cancel=True)
        dropped = {arm: arm.queue.cancel() for arm in self.group or (self,)}
        for arm, queued_moves in dropped.items():
            queued_moves[:] = [queued for queued in queued_moves if not handle_of(queued).is_ahead]
            if arm.feed:
                arm.feed.moves_were_dropped()
            arm.triggers.clear()
            arm.group = ()
            arm.update_override()
        return dropped

    # Moving it by hand while its programs are held

    def set_moves_aside(self) -> None:
        """With the arm at rest: store the programs' moves, and start an empty queue that the hold does not stop."""
        self.make_way()
        handlers, queue = self.interpreter.handlers, self.queue
        armed = handlers.of_moves(self.number)
        handlers.remove(armed.__contains__)
        self._set_aside = _SetAside(queue, self.triggers, self.owner, self.group, self.unsettled, armed, self.tracker)
        self.queue, self.tracker = MotionQueue(self.robot, self.motion.joints), None
        self.queue.now_s, self.queue.moving_s, self.queue.time_law = queue.now_s, queue.moving_s, queue.time_law
        self.triggers = PathTriggers(self.interpreter, self.number, self.queue, self.cancel)
        self.owner, self.group, self.unsettled = None, (), None
        self.update_override()

    def restore_moves(self) -> None:
        """Once the arm is back where the stored moves begin."""
        assert self._set_aside
        now_s, stored, self._set_aside = self.queue.now_s, self._set_aside, None
        self.queue, self.triggers, self.tracker = stored.queue, stored.triggers, stored.tracker
        self.owner, self.unsettled = stored.owner, stored.unsettled
        self.interpreter.handlers.armed += stored.handlers
        self.advance(now_s)
        self.group = stored.group if self.queue.moves else ()
        if not any(arm._set_aside for arm in stored.group):
            self.update_override()
            for arm in stored.group or (self,):
                while arm._deferred_cancels:
                    arm._deferred_cancels.pop(0)()

    def _repeat_on_restoring(self, cancel: Callable[[], object]) -> None:
        """Also cancel the moves that are stored while the operator jogs, unless the operator cancels their own."""
        if self._set_aside and not any(handle.task is self.interpreter.current for handle in self.handles):
            self._deferred_cancels.append(cancel)


def _set_carrier(moves: Sequence[Move], carrier: tuple[CarrierLink]) -> None:
    """For those of the moves whose frame another arm carries."""
    for move in moves:
        if move.style.frames.is_on_an_arm and move.style.frames.carrier != carrier:
            move.style = replace(move.style, frames=move.style.frames._replace(carrier=carrier))
