"""$WEAVE_TBL, and the weave that a move takes from it."""

from typing import Any, NamedTuple

from pdlang.errors import RunError
from pdlang.geometry.pose import DEGREE, MM
from pdlang.language.system_variables import system_variables
from pdlang.motion.weave import WaveShape, Weave, weave_of
from pdlang.runtime.refusals import RefusalError
from pdlang.runtime.vm.tables import TableEntry

ENTRIES = 10

_BY_LENGTH = 1  # of $WEAVE_MODALITY
_SIDES = ("LEFT", "RIGHT")


class NamedShape(NamedTuple):
    name: str  # of its entry
    shape: WaveShape

    def weave_at(self, speed: float) -> Weave:
        """For a tool that goes along its seam at this speed."""
        try:
            return weave_of(self.shape, speed)
        except RunError as error:
            raise RunError(f"{self.name}: at {speed:g} m/s {error.message}") from None


def weave_table() -> list[TableEntry]:
    return [TableEntry("WEAVE_TBL") for _ in range(ENTRIES)]


def shape_in_force(table: list[TableEntry], values: dict[str, Any]) -> NamedShape | None:
    """A weave with no amplitude is none."""
    if not (number := values["WEAVE_NUM"]):
        return None
    entry, name = table[number - 1], f"$WEAVE_TBL[{number}]"
    for field in system_variables()["WEAVE_TBL"].fields:
        if field.summary.startswith("Not supported") and entry.get(field.name):
            raise RefusalError(f"{name}.{field.name} is not supported", "leave it 0")
    left, right = (entry.get(f"WV_{side}_AMP") * MM * entry.get("WV_AMP_PER") / 100 for side in _SIDES)
    if not (left or right):
        return None
    pace = "WV_LENGTH_WAVE" if values["WEAVE_MODALITY"] == _BY_LENGTH else "WV_TRV_SPD"
    if not entry.get(pace):
        hint = "$WEAVE_MODALITY 0 paces the wave by WV_TRV_SPD, and 1 by WV_LENGTH_WAVE"
        raise RunError(f"{name}.{pace} is 0, so the weave has no pace", hint)
    left_s, centre_s, right_s = (entry.get(f"WV_{place}_DWL") / 1000 for place in ("LEFT", "CNTR", "RIGHT"))
    length, transverse_speed = (entry.get(pace) * MM, 0.0) if pace == "WV_LENGTH_WAVE" else (0.0, entry.get(pace))
    plane, is_smooth = entry.get("WV_PLANE") * DEGREE, entry.get("WV_SMOOTH")
    return NamedShape(
        name, WaveShape(left, right, (left_s, centre_s, right_s), plane, is_smooth, length, transverse_speed)
    )
