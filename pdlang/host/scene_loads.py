"""What the parts in an arm's grippers add to its payload."""

from pdlang.errors import RunError
from pdlang.robots.inertia import Body
from pdlang.robots.payload import check_payload
from pdlang.runtime.moves.arm import Arm
from pdlang.runtime.moves.settings import payload_of
from pdlang.scene.scene import Scene
from pdlang.scene.things import ArmFrame, Thing


class PartLoad:
    """Keeps `arm.carried`. A program may state the parts itself, by raising $TOOL_MASS, and they then count once."""

    def __init__(self, arm: Arm) -> None:
        self._arm, self._flange = arm, ArmFrame(arm.number - 1, "flange")
        self._parts: list[Thing] = []
        self._weighed = Body()
        self._empty_kg: float | None = None  # $TOOL_MASS when the arm last moved with no part

    def note_motion(self) -> None:
        if not self._parts:
            self._empty_kg = self._stated_kg

    def update(self, scene: Scene) -> None:
        """Raises if the arm is now overloaded."""
        arm, parts = self._arm, [each for each in scene.space.riders_of(self._flange) if each.mass]
        if not (parts or self._parts):
            return
        if parts != self._parts:
            self._parts, self._weighed = parts, scene.parts.load_on(self._flange.arm)
        added_kg = 0.0 if self._empty_kg is None else self._stated_kg - self._empty_kg
        before, arm.carried = arm.carried, self._weighed.lightened(added_kg)
        if arm.carried.mass > before.mass:
            self._check(scene)

    @property
    def _stated_kg(self) -> float:
        return float(self._arm.variables.values["TOOL_MASS"])

    def _check(self, scene: Scene) -> None:
        arm = self._arm
        try:
            check_payload(
                arm.robot, payload_of(arm.variables.values).joined(arm.carried), scene.bases[self._flange.arm]
            )
        except RunError as error:
            error.message = f"with {self._weighed.mass:g} kg of parts in its gripper, {error.message}"
            if self._stated_kg >= self._weighed.mass == arm.carried.mass:
                error.hint = f"{error.hint}\nif $TOOL_MASS includes the parts already, take out their mass_kg"
            raise
