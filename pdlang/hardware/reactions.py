"""Let a real arm brake at once, although the programs and the plan run ahead of it.

The feeder leaves the plan for the braking tail of an earlier block. The plan is then put back to that block's stop.
Time is not put back, and neither are the programs.
"""

import math
from collections.abc import Callable
from typing import NamedTuple

from pdlang.drives.messages import Diversion, Reaction
from pdlang.drives.protocols import Channel, Levels
from pdlang.drives.supervisor import Supervisor
from pdlang.hardware.guards import cancelling_whens, guard_for
from pdlang.hardware.wiring import Wiring
from pdlang.motion.queued import QueuedMove
from pdlang.motion.timing.profile import Profile
from pdlang.runtime.io.ports import Port
from pdlang.runtime.machine import Machine
from pdlang.runtime.moves.handles import handle_of
from pdlang.runtime.vm.handlers import Armed
from pdlang.runtime.vm.requests import MotionWait, Wait


class _BlockEnd(NamedTuple):
    time_s: float
    profile: Profile | None  # the plan that the block was sampled from
    move: QueuedMove | None


class Reactions:
    def __init__(
        self, machine: Machine, supervisor: Supervisor, wiring: Wiring, on_diversion: Callable[[int], None]
    ) -> None:
        """`on_diversion` gets the last tick of the plan that the arm still reaches."""
        self._on_diversion = on_diversion
        self._machine, self._supervisor, self._wiring = machine, supervisor, wiring
        self._arm = machine.arms[0]
        self._blocks: dict[int, _BlockEnd] = {}  # by tick; those that the drives have not played
        self._committed_s = -math.inf  # the programs count on the arm getting to where it is planned to be by then
        self._awaited: Wait | None = None  # the move that a program waits for
        self._whens: list[tuple[Armed, int]] = []  # by the number of their guard
        self._guarded_move: QueuedMove | None = None
        self._trip: tuple[Armed, int, Reaction] | None = None  # its handler has yet to fire

    def note_block(self, tick: int, time_s: float) -> None:
        """A block that ends at this tick is about to be sent."""
        move = self._move
        if self._supervisor.is_stopped or tick <= next(reversed(self._blocks), 0):  # START counts ticks afresh
            self._blocks.clear()
        self._blocks[tick] = _BlockEnd(time_s, self._arm.queue.profile, move)
        threads = handle_of(move).task.threads if move else []
        wait = threads[0].wait if threads else None
        if self._awaited not in (None, wait):  # its program has gone on, in the belief that the arm got there
            self._committed_s = time_s
        self._awaited = wait if isinstance(wait, MotionWait) else None

    def commit(self) -> None:
        """An output is meant for the place that the plan has reached, so a hold must not stop short of it."""
        self._committed_s = self._machine.clock.now_s

    def set_guards(self) -> None:
        """Before a block: have the feeder watch the inputs that would cancel the move."""
        if not set(self._whens) <= set(cancelling_whens(self._arm)):
            self._ask(math.inf, {})
        self.take_trip()
        guards = []
        for armed, index in cancelling_whens(self._arm) if self._arm.queue.override and not self._is_tracking else ():
            is_known = (armed, index) in self._whens
            number = self._whens.index((armed, index)) if is_known else len(self._whens)
            if guard := guard_for(self._machine.ports, armed.watches[index], number, self._channel_of):
                guards.append(guard)
                if not is_known:
                    self._whens.append((armed, index))
        self._supervisor.guards, self._guarded_move = tuple(guards), self._move

    def take_trip(self) -> None:
        """After a block: if the feeder has braked for a guard, fire its handler, which cancels the move."""
        if self._whens and self._move is not self._guarded_move:
            self._ask(math.inf, {})
        played = self._supervisor.played  # first, since a reaction that comes later starts from a later block
        self._take(self._supervisor.take_reaction())
        self._blocks = {tick: block for tick, block in self._blocks.items() if tick >= played}
        if self._trip is None:
            return
        (armed, index, reaction), self._trip = self._trip, None
        arm, machine, move = self._arm, self._machine, self._move
        arm.measured = reaction.latched  # ARM_POS in the handler and its routine is the place of the contact
        self._wiring.read(self._supervisor, look=False)
        machine.interpreter.handlers.force(armed, index)
        if move and not move.cancelled:  # the action failed, or meant an earlier move; the plan no longer holds
            arm.cancel(handle_of(move))
        elif not move and arm.queue.profile:
            arm.queue.cancel()
        if not (machine.state.is_halted or machine.state.fault):
            armed.task.serve_interrupt()
        machine.interpreter.current = None
        self._await_rest()

    @property
    def _is_tracking(self) -> bool:
        """Offsets cannot be put back as the plan can, so the arm then brakes only when the plan does."""
        return self._arm.motion is not self._arm.queue

    @property
    def _move(self) -> QueuedMove | None:
        queued_moves = self._arm.queue.moves
        return queued_moves[0] if queued_moves else None

    def before_braking(self, is_cancel: bool) -> None:
        """The plan is about to brake. If the cause came from outside, the real arm should brake now, a lead earlier."""
        machine, earliest = self._machine, math.inf
        if machine.interpreter.current is None or self._wiring.input_s == machine.clock.now_s:
            earliest = self._earliest_tick(is_cancel)
        outputs = {} if is_cancel else self._turned_off_at_stop()
        has_diverted = (earliest < math.inf or bool(self._whens)) and self._ask(earliest, outputs)
        if is_cancel:
            self._trip = None
        if has_diverted:
            self._await_rest()

    def _turned_off_at_stop(self) -> Levels:
        """The outputs that STOP handlers turn off. A glue gun must stop when the arm does, and not `lead_ms` later."""
        settings = [
            each for armed in self._machine.interpreter.handlers.armed for each in armed.settings_at_stop.items()
        ]
        return self._wiring.levels_on(self._supervisor, {name: value for name, value in settings if value is False})

    def _earliest_tick(self, is_cancel: bool) -> float:
        """The first block from which the arm may brake, and later resume the plan without undoing anything."""
        profile, since_s = self._arm.queue.profile, max(self._committed_s, self._arm.triggers.passed_s)
        if (
            profile is None
            or self._is_tracking
            or self._wiring.changes
            or (self._awaited and self._awaited.due_s() <= self._arm.queue.now_s)
        ):
            return math.inf
        for tick, block in self._blocks.items():
            is_same_plan = block.profile is profile
            if is_same_plan and block.time_s >= since_s and (block.move is self._move or not is_cancel):
                return tick
        return math.inf

    def _ask(self, earliest_tick: float, outputs: Levels) -> bool:
        self._supervisor.recall(earliest_tick, outputs)
        has_diverted = self._take(self._supervisor.take_reaction())
        self._whens = []
        return has_diverted

    def _take(self, reaction: Reaction | None) -> bool:
        if reaction is None:
            return False
        if reaction.guard is not None:
            self._trip = (*self._whens[reaction.guard], reaction)
        self._whens, self._supervisor.guards = [], ()
        if reaction.diversion:
            self._put_plan_back(reaction.diversion)
            self._on_diversion(reaction.diversion.tick)
        return reaction.diversion is not None

    def _put_plan_back(self, diversion: Diversion) -> None:
        block, queue = self._blocks[diversion.tick], self._arm.queue
        if block.profile:  # otherwise the block is the end of a cancelled move, and brakes already
            queue.adopt(stop := block.profile.stopping_from(block.time_s))
            queue.moving_s -= max(queue.now_s - stop.end_s, 0.0)

    def _await_rest(self) -> None:
        """If the plan is at rest already, whatever comes next must find the real arm at rest too."""
        self._supervisor.await_rest()
        self._arm.measured = self._supervisor.joints

    def _channel_of(self, port: Port) -> Channel | None:
        bank, index = port
        connection = self._wiring.connections.get(bank.name(index))
        if connection is None or connection.device is not self._supervisor:
            return None
        [channel, *_] = connection.wire.channels
        return channel if channel.kind == "digital input" else None
