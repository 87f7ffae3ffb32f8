"""What the scene tells those who watch it. Like the machine's signals, these outlast a reset."""

from typing import TYPE_CHECKING

from pdlang.geometry.algebra import Array
from pdlang.runtime.signals import Signal

if TYPE_CHECKING:  # a cell without things starts sooner without
    from pdlang.scene.things import Collision, Placement


class SceneSignals:
    def __init__(self) -> None:
        self.placed: Signal[Placement] = Signal()
        self.collided: Signal[Collision] = Signal()
        self.clearances: Signal[tuple[Array, Array]] = Signal()  # times, and metres; worked out only for listeners
