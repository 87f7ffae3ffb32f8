"""`pdlang robots`."""

import argparse

import pdlang


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("robot", nargs="?", metavar="NAME|FILE", help="the arm to describe")


def main(arguments: argparse.Namespace) -> int:
    if arguments.robot:
        print(pdlang.printable(_description(pdlang.load_robot(arguments.robot))))
        return 0
    for name in pdlang.robot_names():
        print(f"{name:14} {pdlang.load_robot(name).description}")
    return 0


def _description(robot: pdlang.Robot) -> str:
    lines = [f"{robot.name}: {robot.description}", "", "axis  unit      from        to  speed/s  accel/s2      home"]
    for number, (axis, home) in enumerate(zip(robot.axes, robot.home, strict=True), 1):
        low, high, speed, acceleration, start = (value / axis.unit for value in (*axis[:4], home))
        unit = "mm" if axis.slides else "deg"
        lines.append(f"{number:4}  {unit:4} {low:9.6g} {high:9.6g} {speed:8.5g} {acceleration:9.5g} {start:9.6g}")
    lines += [f"{r.name} stays from {r.low / r.unit:g} to {r.high / r.unit:g}" for r in robot.coupled_ranges]
    x, y, z, a, e, r = (round(number, 2) + 0.0 for number in robot.flange(robot.home).to_mm_deg())
    lines += [
        "",
        "Tool limits: {:g} m/s, {:g} m/s2, {:g} rad/s, {:g} rad/s2".format(*robot.cartesian),
        f"Flange at home: POS({x:g}, {y:g}, {z:g}, {a:g}, {e:g}, {r:g}, '{robot.configuration(robot.home)}')",
        *[f"Published: {robot.published}"] * bool(robot.published),
        *[f"Estimated: {robot.estimated}"] * bool(robot.estimated),
    ]
    return "\n".join(lines)
