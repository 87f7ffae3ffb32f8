"""`pdlang reach`."""

import argparse
from dataclasses import asdict
from pathlib import Path

import pdlang
from pdlang.cli.studies import add_study_arguments, make_study, print_json, print_table
from pdlang.cli.terminal import say, show
from pdlang.errors import counted

_MOST_OTHER_TARGETS = 20  # of more, only those that fail are listed


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("programs", nargs="+", metavar="PROGRAM", help="a .pdl file; all of them start at once")
    add_study_arguments(parser, robots="NAME|FILE|all")


def main(arguments: argparse.Namespace) -> int:
    if (arguments.robot or "").lower() == "all":
        return _compare(make_study(arguments, arguments.programs, None), arguments.json)
    table = make_study(arguments, arguments.programs, arguments.robot).reach()
    if arguments.json:
        print_json(table.summary())
    else:
        _print_points(table, Path(arguments.programs[0]))
    if table.given_inputs:
        say(f"To go on, the run was given {', '.join(table.given_inputs)}, for which it would have waited for ever.")
    if table.error:
        show(*table.error.diagnostics)
        say("The run ended there. Points that it did not come to were judged from the text of the program.")
    return 0 if table.is_ok else 1


def _print_points(table: pdlang.ReachTable, program: Path) -> None:
    everything = [*table.points, *table.other_targets]
    are_few = len(table.other_targets) <= _MOST_OTHER_TARGETS
    shown = [*table.points, *(each for each in table.other_targets if each.fails or are_few)]
    if shown:
        has_arms = any(each.arm > 1 for each in everything)
        rows = [(each.name, str(each.arm) if has_arms else "", _line(each, program), *_cells(each)) for each in shown]
        print_table([("point", "arm", "line", "to a limit", "to a singularity", "clearance", "verdict"), *rows])
    failing = sum(each.fails for each in everything)
    what = counted(len(table.points), "point")
    what += f" and {counted(len(table.other_targets), 'other target')}" if table.other_targets else ""
    say(f"{what}: {failing or 'none'} {'fail' if failing > 1 else 'fails'}.")
    if table.collisions:
        say("The arm collides on its way, as the warnings say. `pdlang route` finds a way round.")


def _line(point: pdlang.PointReach, program: Path) -> str:
    """With its file, if that is not the first program."""
    file = Path(point.file or program).name
    return str(point.line or "") if file == program.name else f"{file}:{point.line}"


def _cells(point: pdlang.PointReach) -> tuple[str, ...]:
    margin = singularity = clearance = ""
    if point.joint_margin_deg is not None:
        margin = f"{point.joint_margin_deg:5.1f} {point.joint_margin_unit}, {point.limiting_axis}"
    if point.singularity_deg is not None:
        singularity = f"{point.singularity_deg:4.1f} deg, {point.singularity}"
    if point.nearest:
        clearance = f"{point.clearance_mm:4.0f} mm, {point.nearest[1]}"
    verdict = "ok"
    if point.problem:
        verdict = f"FAILS: {point.problem}" if point.fails else "-"
    if point.fails and point.other_configuration is not None:
        verdict += f"; it would work with the configuration '{point.other_configuration}'"
    if point.remark:
        verdict += f" ({point.remark})"
    return margin, singularity, clearance, verdict


def _compare(study: pdlang.LayoutStudy, as_json: bool) -> int:
    verdicts = study.robots()
    if as_json:
        print_json({"robots": list(map(asdict, verdicts))})
    else:
        print_table([("robot", "payload", "time", "verdict"), *map(_robot_cells, verdicts)])
        say("Each stands where the cell has its arm, and takes the configurations that were taught.")
    return 0 if any(each.can_do_it for each in verdicts) else 1


def _robot_cells(robot: pdlang.RobotVerdict) -> tuple[str, ...]:
    payload = "" if robot.rated_payload_kg is None else f"{robot.rated_payload_kg:4g} kg"
    if robot.time_s is None:
        return robot.name, payload, "", (f"line {robot.line}: " if robot.line else "") + str(robot.problem)
    start = f", with start = [{', '.join(f'{value:g}' for value in robot.start)}]" if robot.start else ""
    return robot.name, payload, f"{robot.time_s:.3f} s", f"ok{start}"
