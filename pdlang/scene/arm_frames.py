"""The frames of an arm on which things can ride: its links, its flange and its auxiliary axes."""

from collections.abc import Sequence

from pdlang.errors import PdlError
from pdlang.geometry.algebra import Number
from pdlang.geometry.pose import IDENTITY, Pose
from pdlang.robots.robot import Axis, Robot
from pdlang.scene.things import ArmFrame


def prefixed(arm: int, name: str) -> str:
    """The name by which a cell knows a frame or a link."""
    return f"arm{arm + 1}.{name}" if arm else name


def auxiliary_axes(robot: Robot) -> dict[str, tuple[int, Axis]]:
    """By the name of its frame, each auxiliary axis with its index among all the axes."""
    indices = range(robot.arm_axes, len(robot.axes))
    return {f"aux{number}": (index, robot.axes[index]) for number, index in enumerate(indices, 1)}


def frame_names(robots: Sequence[Robot]) -> list[str]:
    return [
        prefixed(arm, name)
        for arm, robot in enumerate(robots)
        for name in ("flange", *(link.name for link in robot.links), *auxiliary_axes(robot))
    ]


def find_arm_frame(robots: Sequence[Robot], name: str) -> ArmFrame | None:
    """As in "flange", "link3" or "arm2.aux1". A link is given its own name, by whichever it was asked for."""
    arm = int(name.startswith("arm2."))
    if arm >= len(robots):
        raise PdlError(f"there is no {name}: this cell has no second arm")
    robot, name = robots[arm], name.removeprefix(f"arm{arm + 1}.")
    if auxiliary := auxiliary_axes(robot).get(name):
        if not (auxiliary[1].rail or auxiliary[1].joint):
            hint = "add at = [x, y, z] to its [[auxiliary]] table: it then moves about or along that frame's Z axis"
            raise PdlError(f"the cell does not say where {name} is", hint=hint)
        return ArmFrame(arm, name)
    if name == "flange":
        return ArmFrame(arm, name)
    index = robot.link_index(name)
    return None if index is None else ArmFrame(arm, robot.links[index].name)


def arm_frames(robot: Robot, joints: Sequence[Number], base_in_world: Pose = IDENTITY) -> dict[str, Pose]:
    """Every frame by its name, in the world. `joints` may hold one array for each axis."""
    in_base = dict(zip((link.name for link in robot.links), robot.link_frames(joints), strict=True))
    frames = {name: base_in_world @ pose for name, pose in (in_base | {"flange": robot.flange(joints)}).items()}
    for name, (index, axis) in auxiliary_axes(robot).items():
        if axis.rail:
            frames[name] = base_in_world @ robot.mount(joints)
        elif axis.joint:
            frames[name] = (frames[axis.on] if axis.on else IDENTITY) @ axis.joint.moved(joints[index])
    return frames
