"""Commands for a client that has a pointer: put the arm somewhere, and jog while a button is held."""

import time

from pdlang.robots.kinematics import Joints
from pdlang.teach.service import PendantCommand, TeachingService, Waits

_LAPSE_S = 0.5
_WHOLE_WAY = {"mm": 5000.0, "degrees": 720.0}
_HALF_TURN = 179.0  # of the tool, in degrees


class PlaceArm(PendantCommand, frozen=True):
    """At joints that a trial of the Placer has reached."""

    joints: Joints

    @property
    def is_move(self) -> bool:
        return True

    def carry_out(self, service: TeachingService) -> Waits:
        yield service.bench.placer.place(self.joints)


class HeldButton:
    """It counts as held while its client keeps saying so. Once it has lapsed, it stays let go. For any thread."""

    def __init__(self) -> None:
        self._until_s = time.monotonic() + _LAPSE_S
        self._is_let_go = False

    @property
    def is_held(self) -> bool:
        return not self._is_let_go and time.monotonic() < self._until_s

    def keep(self) -> None:
        if self.is_held:
            self._until_s = time.monotonic() + _LAPSE_S

    def let_go(self) -> None:
        self._is_let_go = True


class JogWhileHeld(PendantCommand, frozen=True):
    """Jog until the button is let go, or as far as the arm can."""

    axis: str
    is_forwards: bool
    frame: str
    button: HeldButton

    @property
    def is_move(self) -> bool:
        return True

    def carry_out(self, service: TeachingService) -> Waits:
        bench = service.bench
        if not self.button.is_held:
            return
        amount = _HALF_TURN if self.axis.startswith("r") else _WHOLE_WAY[bench.jogger.unit_of(self.axis)]
        job = bench.jogger.jog(self.axis, amount if self.is_forwards else -amount, self.frame, is_open_ended=True)
        yield lambda: job.is_over or not self.button.is_held
        if job.is_over:
            yield job  # with its error
        else:
            bench.jobs.cancel()
            yield lambda: bench.is_at_rest or bench.debugger.is_running
