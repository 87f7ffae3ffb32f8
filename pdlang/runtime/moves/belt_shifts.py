"""$CONV_SHIFT and $CONV_SPD."""

from pdlang.errors import RunError
from pdlang.geometry.pose import MM
from pdlang.runtime.host import Belt
from pdlang.runtime.vm.interpreter import Interpreter


class BeltShifts:
    def __init__(self, interpreter: Interpreter) -> None:
        self._host, self._clock = interpreter.host, interpreter.clock
        self._zeros: dict[int, float] = {}
        interpreter.variables.computed |= {"CONV_SHIFT": self._shifts, "CONV_SPD": self._speeds}

    def belt(self, number: int) -> Belt:
        belts = self._host.belts
        if not 1 <= number <= len(belts):
            hint = "" if belts else "add a [[conveyor]] to the cell file"
            raise RunError(f"there is no conveyor {number}: this cell has {len(belts) or 'none'}", hint)
        return belts[number - 1]

    def zero_of(self, number: int) -> float:
        """The belt's travel at which its shift is zero."""
        return self._zeros.get(number, 0.0)

    def set_zero(self, number: int) -> None:
        self._zeros[number] = self.belt(number).motion.travel_by(self._clock.now_s)

    def _shifts(self) -> list[float]:
        now_s, motions = self._clock.now_s, [belt.motion for belt in self._host.belts]
        if not all(motion.is_still_from(now_s) for motion in motions):
            self._clock.note_change()
        return [(motion.travel_by(now_s) - self.zero_of(number)) / MM for number, motion in enumerate(motions, 1)]

    def _speeds(self) -> list[float]:
        now_s, motions = self._clock.now_s, [belt.motion for belt in self._host.belts]
        if any(motion.speed_at(now_s) != motion.end_speed for motion in motions):
            self._clock.note_change()
        return [motion.speed_at(now_s) for motion in motions]
