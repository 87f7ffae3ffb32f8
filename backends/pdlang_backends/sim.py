"""The default backend: an arm that follows its set-points exactly."""

from pdlang.drives.protocols import ArmSetup, Block, Feedback
from pdlang.errors import UsageError
from pdlang.robots.kinematics import Joints


class SimArm:
    block_ticks = 5000
    is_ideal = True
    is_physical = False

    def __init__(self, setup: ArmSetup) -> None:
        if setup.control:
            raise UsageError("the sim backend has no axis controllers", hint="add --backend dynamic")
        self._joints = setup.joints

    def start(self) -> Joints:
        return self._joints

    def advance(self, block: Block) -> Feedback:
        return Feedback(block.positions)

    def close(self) -> None:
        """It holds nothing."""
