"""Join the scene to the machine: outputs and motion go to it, and inputs, loads and collisions come back."""

import math
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np

from pdlang.errors import Diagnostic, RunError
from pdlang.geometry.algebra import Array
from pdlang.geometry.pose import MM
from pdlang.host.arm_plans import ArmPlans
from pdlang.host.collision_log import CollisionLog
from pdlang.host.results import Result
from pdlang.host.scene_loads import PartLoad
from pdlang.host.scene_signals import SceneSignals
from pdlang.motion.move import Move
from pdlang.motion.queue import MotionQueue
from pdlang.runtime.io.ports import Port
from pdlang.runtime.machine import Machine
from pdlang.runtime.moves.arm import Arm
from pdlang.runtime.signals import Event, Signal
from pdlang.runtime.vm.clock import TICK_S, tick_after
from pdlang.scene.collision.tables import KERNELS
from pdlang.scene.grippers import Gripper
from pdlang.scene.layout import Layout
from pdlang.scene.scene import Scene, Stretch
from pdlang.scene.things import Collision
from pdlang.stream.stream import Stream
from pdlang.stream.ticks import ArmTicks, Ticks

_LONGEST_STRETCH_S = 4.0  # of motion that is sampled at once
_SCAN_S = 4 * TICK_S  # how often sensors are read, where the arm's motion is known only afterwards
_CHECK_S = 50 * TICK_S  # the same for collisions, in a cell without sensors
_BRAKING_MARGIN_S = 0.1  # a real arm brakes this long before it would be too late
_JUMP = 1e-3  # radians or metres between where an arm is and where the scene has it
_PLOT_S = 0.02


class SceneLink:
    def __init__(self, machine: Machine, layout: Layout, collisions: str, signals: SceneSignals) -> None:
        self.placed, self.clearances = signals.placed, signals.clearances
        self.is_checking = layout.has_geometry and collisions != "off"
        self.log = CollisionLog(machine, signals.collided, stops=collisions == "stop")
        self.plans = ArmPlans(machine)
        self._machine, self._layout = machine, layout
        self._delivered: dict[str, bool] = {}
        self._has_sensors = bool(layout.of_kind("sensor", "watched zone"))
        self._loads = [PartLoad(arm) for arm in machine.arms]
        self._measured: list[Stretch] = []
        self._has_warned_of_base = False
        self._noted_misses: set[Gripper] = set()
        self._has_started = False
        self.scene = self._new_scene()
        self._unsubscribers = [machine.signals.events.subscribe(self._hear)]

    def close(self) -> None:
        """The signals outlive a reset, and the next machine has a scene of its own."""
        while self._unsubscribers:
            self._unsubscribers.pop()()

    def _new_scene(self) -> Scene:
        joints = [arm.motion.joints for arm in self._machine.arms]
        return Scene(self._layout, self.plans, joints, self._levels(), self.is_checking, self.placed.emit)

    def prepare_for_real_time(self) -> None:
        KERNELS.compile()

    def start(self, stream: Stream, ticks: Signal[Ticks]) -> None:
        """With the backends started, and before any program runs."""
        if not (stream.is_ideal or stream.sets_the_pace):
            self._unsubscribers.append(ticks.subscribe(self._note_measured))
        if stream.sets_the_pace:  # it has only now said where it stands
            self.scene = self._new_scene()
        for warning in [*self._layout.warnings, *self.scene.warnings] if self.is_checking else ():
            self._machine.signals.diagnostics.emit(warning)
        self._has_started = True
        for signal in self._layout.encoders:
            bank, index = self._port(signal)
            self.scene.count(signal, bank.peek(index))
        self._deliver_inputs()

    def begin_run(self) -> None:
        self.log.clear()
        if self.scene.time_s and self.is_checking:
            self.scene.restart_clearance()
            for thing, other in self.scene.survey().contacts(0, self.scene.joints[0]):
                message = f"{thing.name} still touches {other.name}: they are checked again once they have parted"
                self._machine.signals.diagnostics.emit(Diagnostic("warning", message))

    def sum_up(self, result: Result) -> None:
        result.parts = self.scene.part_positions
        if self.is_checking:
            result.collisions, result.clearance = list(self.log.collisions), self.scene.clearance
            result.error = result.error or self.log.closing_error

    # Within an instant

    def exchange(self) -> bool:
        """Once the programs have done all that they can. Returns whether they have something new to see."""
        with self._faulting():
            self.catch_up()
            self._weigh_parts()
        self.log.take(self.scene.new_collisions)
        self._note_misses()
        return self._deliver_inputs()

    def catch_up(self) -> None:
        """With what has happened outside `pass_time`."""
        scene, arms, now_s = self.scene, self._machine.arms, self._machine.clock.now_s
        if now_s > scene.time_s:
            scene.advance(Stretch(np.array([now_s]), [rows[None] for rows in scene.joints]))
        for number, arm in enumerate(arms):
            if (base := self.plans.base(number)) != scene.bases[number]:
                scene.remount(number, base)
                self._warn_of_base(number)
            if arm.measured is None and math.dist(arm.motion.joints, scene.joints[number]) > _JUMP:
                scene.jump([each.motion.joints for each in arms])

    def _note_misses(self) -> None:
        """Once for each gripper. Otherwise a point that is a little off shows only as a wait without end."""
        for gripper in self.scene.grippers:
            if gripper.miss and gripper not in self._noted_misses:
                self._noted_misses.add(gripper)
                (part, gap), table = gripper.miss, gripper.table
                distances = f"{gap / MM:.1f} mm away, and its reach is {table.reach:g}"
                message = f"{table.output} grips nothing: {part.name} is {distances}"
                place = self.plans.place(gripper.arm, math.inf)
                self._machine.signals.diagnostics.emit(Diagnostic("note", message, place))

    def _warn_of_base(self, arm: int) -> None:
        if self.is_checking and not self._has_warned_of_base:
            self._has_warned_of_base = True
            message = "$BASE is not the cell's `base`, so the arm is now checked for collisions where $BASE puts it"
            hint = "a real arm stays where it is bolted: give the cell file the same `base`"
            place = self.plans.place(arm, self.scene.time_s)
            self._machine.signals.diagnostics.emit(Diagnostic("warning", message, place, hint))

    def _levels(self) -> dict[str, bool]:
        levels = {}
        for signal in self._layout.outputs:
            if signal.startswith("$"):
                bank, index = self._port(signal)
                levels[signal] = bank.peek(index)
            elif (state := self._machine.arms[signal.startswith("ARM")].hands[int(signal[-2]) - 1]) != "relaxed":
                levels[signal] = state == "closed"
        return levels

    def _port(self, signal: str) -> Port:
        bank, _, number = signal[1:-1].partition("[")
        return self._machine.ports[bank], int(number) - 1

    def _hear(self, event: Event) -> None:
        if event.name in self._layout.encoders and self._has_started:
            self.catch_up()
            self.scene.count(event.name, int(event.value))
        if event.name not in self._layout.outputs or event.value == "relaxed":
            return
        if not self._has_started:  # things start as their outputs say, even if the scene was looked at sooner
            self.scene = self._new_scene()
            return
        with self._faulting():
            self.catch_up()
            self.scene.switch(event.name, event.value in (True, "closed"))
            self._weigh_parts()
        self._note_misses()

    def _deliver_inputs(self) -> bool:
        """Only changes are passed on, so that a test may overrule a sensor. A real input is left to its wire."""
        inputs = self.scene.inputs
        if inputs == self._delivered:
            return False
        changes = [(signal, level) for signal, level in inputs.items() if self._delivered.get(signal, False) != level]
        self._delivered = inputs
        for signal, level in changes:
            if self._machine.interpreter.host.is_simulated(signal):
                bank, index = self._port(signal)
                bank.take(index, level)
        return True

    def _weigh_parts(self) -> None:
        for number, load in enumerate(self._loads):
            try:
                load.update(self.scene)
            except RunError as error:
                error.place = self.plans.place(number, math.inf)
                raise

    @contextmanager
    def _faulting(self) -> Iterator[None]:
        try:
            yield
        except RunError as error:
            self._machine.state.report_fault(error)

    # From one instant to the next

    def pass_time(self, stream: Stream, until_s: float) -> None:
        """In place of `stream.advance`. It may stop sooner, where the programs have something to see."""
        clock, arms, scene = self._machine.clock, self._machine.arms, self.scene
        moving = [number for number, arm in enumerate(arms) if arm.motion.rest_s > clock.now_s]
        arriving = [number for number in moving if arms[number].queue.rest_s > clock.now_s]
        for number in moving:
            self._loads[number].note_motion()
        with self._faulting():
            self.catch_up()
            if moving or not stream.is_ideal:
                until_s = min(until_s, clock.now_s + _LONGEST_STRETCH_S)
            until_s = self.plans.note(until_s)
            if stream.is_ideal:
                self._lead(stream, until_s)
            elif stream.sets_the_pace:
                self._guard(stream, until_s, is_moving=bool(moving))
            else:
                self._follow(stream, until_s, is_moving=bool(moving))
            for number in arriving:
                if arms[number].queue.rest_s <= clock.now_s:
                    scene.note_arrival(number)
        self.log.take(scene.new_collisions)

    def _lead(self, stream: Stream, until_s: float) -> None:
        """An ideal arm does as planned. So the scene goes first, and the clock stops at the very moment of its news."""
        self._sweep(self.plans.stretch(until_s), stops_for_news=True)
        stream.advance(self.scene.time_s)
        while self._machine.clock.now_s < self.scene.time_s:
            stream.advance(self.scene.time_s)

    def _follow(self, stream: Stream, until_s: float, is_moving: bool) -> None:
        """A simulated arm that strays from its set-points is checked afterwards, where it really was."""
        now_s = self._machine.clock.now_s
        if is_moving or self.scene.is_moving:
            until_s = min(until_s, tick_after(now_s) - TICK_S + (_SCAN_S if self._has_sensors else _CHECK_S))
        stream.advance(until_s)
        while self._measured:
            self._sweep(self._measured.pop(0))
        self.catch_up()

    def _note_measured(self, ticks: Ticks) -> None:
        self._measured.append(Stretch(ticks.times, [_where_links_were(arm) for arm in ticks.arms]))

    def _guard(self, stream: Stream, until_s: float, is_moving: bool) -> None:
        """A real arm is sent only set-points after which it can still brake short of any contact."""
        machine, scene = self._machine, self.scene
        until_s = min(until_s, machine.clock.now_s + _BRAKING_MARGIN_S)
        is_braking = machine.state.fault or not machine.arms[0].queue.override
        if self.is_checking and is_moving and not is_braking and (collision := scene.foresee(self._way_to_a_stop())):
            self.log.prevent(collision)
            return
        before = self.plans.stretch(until_s)
        stream.advance(until_s)
        now_s = machine.clock.now_s
        sent = before.times < now_s
        joints = [
            np.vstack([rows[sent], arm.motion.joints]) for rows, arm in zip(before.joints, machine.arms, strict=True)
        ]
        self._sweep(Stretch(np.append(before.times[sent], now_s), joints))

    def _way_to_a_stop(self) -> Stretch:
        """The plan for the next block and the margin, and then a hold."""
        [arm], brakes_s = self._machine.arms, self._machine.clock.now_s + 2 * _BRAKING_MARGIN_S
        self.plans.note(brakes_s)
        planned, tail = self.plans.stretch(brakes_s), arm.braking_tail(brakes_s)
        times = np.append(planned.times, brakes_s + TICK_S * np.arange(1, len(tail) + 1))
        return Stretch(times, [np.vstack([planned.joints[0], tail])])

    def try_move(self, arm: Arm, move: Move) -> tuple[Collision, Stretch] | None:
        """The first collision that a move from rest would bring, and the whole of that move."""
        if not self.is_checking:
            return None
        self.catch_up()
        trial = MotionQueue(arm.robot, arm.queue.end_joints)
        trial.advance(self.scene.time_s)
        trial.append([move])
        times = np.append(np.arange(trial.now_s, trial.rest_s, TICK_S), trial.rest_s)
        joints = [np.tile(own, (len(times), 1)) for own in self.scene.joints]
        joints[arm.number - 1] = trial.sample(times).positions
        with self.plans.supposing(arm.number - 1, trial.rest_s, trial.end_joints):
            collision = self.scene.foresee(way := Stretch(times, joints))
        return collision and (collision, way)

    def _sweep(self, stretch: Stretch, stops_for_news: bool = False) -> None:
        scene, start_s = self.scene, self.scene.time_s
        scene.advance(stretch, stops_for_news)
        if not (self.clearances.has_listeners and self.is_checking):
            return
        marks = np.floor(stretch.times / _PLOT_S)
        chosen = np.append(not start_s, np.diff(marks) > 0) & (stretch.times <= scene.time_s)
        if chosen.any():
            rows = scene.space.coordinates(stretch.times[chosen], [each[chosen] for each in stretch.joints])
            self.clearances.emit((stretch.times[chosen], scene.space.world.clearances(rows)))


def _where_links_were(arm: ArmTicks) -> Array:
    """Behind elastic transmissions, the links are not where the encoders say."""
    if arm.feedback is None:
        return arm.setpoints.positions
    joints, channels = arm.feedback.positions.copy(), arm.feedback.channels
    for index, unit in enumerate(arm.robot.units):
        if f"link{index + 1}" in channels:
            joints[:, index] = channels[f"link{index + 1}"] * unit
    return joints
