"""The chain of a positioner, as the carrier of a user frame."""

from pdlang.errors import RunError
from pdlang.geometry.frames import MOST_CARRIER_LINKS, CarrierLink
from pdlang.robots.robot import Robot


def positioner_links(robot: Robot, axis: int) -> tuple[CarrierLink, ...]:
    """From the world to the plate that this axis moves."""
    if not robot.arm_axes < axis <= len(robot.axes):
        others = range(robot.arm_axes + 1, len(robot.axes) + 1)
        hint = (
            f"the auxiliary axes are {', '.join(map(str, others))}" if others else "add [[auxiliary]] to the cell file"
        )
        raise RunError(f"axis {axis} is no auxiliary axis", hint)
    links: list[CarrierLink] = []
    index = axis - 1
    while True:
        own = robot.axes[index]
        if own.joint is None:
            hint = "add at = [x, y, z] to its [[auxiliary]] table" if own.rail is None else "it carries the arm"
            raise RunError(f"axis {index + 1} is no positioner: the cell does not say where it is", hint)
        links.insert(0, CarrierLink(own.joint.origin, index, own.slides))
        if not own.on:
            return tuple(links)
        if not own.on.startswith("aux") or len(links) == MOST_CARRIER_LINKS:
            raise RunError(f"a positioner stands in the world and has {MOST_CARRIER_LINKS} axes at most")
        index = robot.arm_axes + int(own.on.removeprefix("aux")) - 1
