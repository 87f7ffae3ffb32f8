"""Axis controllers that drive a rigid-body arm, in one compiled loop."""

from pdlang.drives.protocols import ArmSetup
from pdlang.servo.arm import ServoArm
from pdlang.servo.plant import CompiledPlant


class DynamicArm(ServoArm):
    def __init__(self, setup: ArmSetup) -> None:
        super().__init__(setup, CompiledPlant)
