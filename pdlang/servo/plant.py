"""The simulated arm, as the axis controllers meet it, and pdlang's own engine for it."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import lru_cache
from typing import Any, Protocol

import numpy as np
from numba.core import event

from pdlang.geometry.algebra import Array
from pdlang.robots.dynamics import Dynamics
from pdlang.servo.controllers import Controllers
from pdlang.servo.kernel import simulate
from pdlang.servo.records import STATE, Bodies


class Plant(Protocol):
    """An engine that moves an arm under torques. An axis of finite stiffness has a motor position of its own.

    It is made from the arm and from `springs`, which take the place of drives on the last axes.
    """

    def carry(self, dynamics: Dynamics) -> None:
        """Become this arm, which differs from the last in its payload. The motion goes on."""

    def rest_at(self, motors: Array, links: Array) -> None: ...

    def run(self, controllers: Controllers, setpoints: Array, sway: Array, log: Array) -> int:
        """As kernel.simulate."""


class CompiledPlant:
    def __init__(self, dynamics: Dynamics, springs: Sequence[float] = ()) -> None:
        count = len(dynamics.axes)
        self._springs = np.pad(np.array(springs), (count - len(springs), 0))
        self.states = np.zeros(count, STATE)
        self._work = np.zeros((2, count, count))
        self._bodies_of = lru_cache(maxsize=16)(Bodies.of)
        self.carry(dynamics)

    def carry(self, dynamics: Dynamics) -> None:
        bodies = self._bodies_of(dynamics)
        bodies.joints["spring"] = self._springs
        self._bodies = tuple(bodies)

    def rest_at(self, motors: Array, links: Array) -> None:
        self.states[:] = 0
        self.states["motor"], self.states["position"] = motors, links

    def run(self, controllers: Controllers, setpoints: Array, sway: Array, log: Array) -> int:
        model: Any = tuple(controllers.bodies)
        plant: Any = self._bodies
        timing = controllers.steps_per_tick, controllers.tick_s
        loops = controllers.law_number, controllers.loops
        return simulate(*loops, model, plant, self.states, self._work, setpoints, sway, *timing, log)


class _FirstCompile(event.Listener):
    def __init__(self, notify: Callable[[str], None]) -> None:
        self._notify = notify
        self._has_spoken = False

    def on_start(self, event: event.Event) -> None:
        if not self._has_spoken:
            self._notify("compiling the servo loop, which takes some seconds; later runs use the stored result")
        self._has_spoken = True

    def on_end(self, event: event.Event) -> None:
        """Nothing more to say."""


@contextmanager
def announcing_compilation(notify: Callable[[str], None]) -> Iterator[None]:
    with event.install_listener("numba:compile", _FirstCompile(notify)):
        yield
