"""`pdlang robots`: list the built-in arms, or describe one."""

import argparse
from pathlib import Path

import pdlang
from pdlang.errors import printable
from pdlang.outputs import open_output
from pdlang.robots.catalogue import robot_names, urdf_of_xacro


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("robot", nargs="?", metavar="NAME|FILE", help="the arm to describe")
    parser.add_argument("--write-urdf", type=Path, metavar="FILE.urdf", help="expand the xacro file into this one")


def main(arguments: argparse.Namespace) -> int:
    if arguments.write_urdf:
        return _write_urdf(arguments.robot, arguments.write_urdf)
    if arguments.robot:
        print(printable(_description(pdlang.load_robot(arguments.robot))))
        return 0
    for robot in map(pdlang.load_robot, robot_names()):
        print(f"{robot.name:14} {_payload(robot):>7} {_reach(robot):>9}  {robot.description}")
    return 0


def _write_urdf(xacro: str | None, path: Path) -> int:
    if xacro is None:
        raise pdlang.UsageError("--write-urdf needs a xacro file", hint=f"pdlang robots arm.xacro --write-urdf {path}")
    if path.exists():
        raise pdlang.UsageError(f"{path} exists already", hint="delete it first, or choose another name")
    text = urdf_of_xacro(xacro, path.parent)
    with open_output(path, suffix=".urdf") as output:
        output.write(text)
    return 0


def _payload(robot: pdlang.Robot) -> str:
    return "not stated" if robot.rated_payload is None else f"{robot.rated_payload:g} kg"


def _reach(robot: pdlang.Robot) -> str:
    return "not stated" if robot.rated_reach is None else f"{robot.rated_reach * 1000:g} mm"


def _description(robot: pdlang.Robot) -> str:
    title = ": ".join(filter(None, (robot.name, robot.description)))
    lines = [title, "", "axis  unit      from        to  speed/s  accel/s2      home"]
    for number, (axis, home) in enumerate(zip(robot.axes, robot.home, strict=True), 1):
        low, high, speed, acceleration, start = (value / axis.unit for value in (*axis[:4], home))
        unit = "mm" if axis.slides else "deg"
        figures = f"{low:9.6g} {high:9.6g} {speed:8.5g} {acceleration:9.5g} {start:9.6g}"
        lines.append(f"{number:4}  {unit:4} {figures}  {_role(robot, number - 1)}".rstrip())
    lines += [f"{r.name} stays from {r.low / r.unit:g} to {r.high / r.unit:g}" for r in robot.coupled_ranges]
    numbers = ", ".join(f"{round(number, 3) + 0.0:.10g}" for number in robot.flange(robot.home).to_mm_deg())
    lines += [
        "",
        f"Rated payload: {_payload(robot)}",
        f"Reach: {_reach(robot)}",
        f"Inverse kinematics: {robot.kinematics.method}",
        f"Inertias: {'given' if robot.dynamics else 'none'}",
        f"Links: {', '.join(link.name for link in robot.links)}",
        f"Shapes: {_shapes(robot)}",
        "Tool limits: {:g} m/s, {:g} m/s2, {:g} rad/s, {:g} rad/s2".format(*robot.cartesian),
        f"Flange at home: POS({numbers}, '{robot.configuration(robot.home)}')",
        *([f"Published: {robot.published}"] if robot.published else []),
        *([f"Estimated: {robot.estimated}"] if robot.estimated else []),
    ]
    return "\n".join(lines)


def _shapes(robot: pdlang.Robot) -> str:
    if fault := robot.linkage.fault:
        return f"they cannot be read: {fault.place}: {fault.message}"
    return robot.shape_source or "none, so its links are not checked for collisions"


def _role(robot: pdlang.Robot, index: int) -> str:
    if index >= robot.arm_axes:
        return f"AUX[{index - robot.arm_axes + 1}]" + (", a rail" if index in robot.rails else "")
    return "spare: held in moves to a POSITION" if index in robot.kinematics.held_axes else ""
