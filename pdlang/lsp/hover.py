"""What to show under the pointer. For a point, that is its value and the joints that reach it."""

import re
from collections.abc import Iterator

from pdlang.cell.point import Point
from pdlang.language.symbols import Variable
from pdlang.lsp.descriptions import Description, describe
from pdlang.lsp.robot_view import RobotView
from pdlang.project.destinations import Destination
from pdlang.project.meanings import meaning_of
from pdlang.project.program import Mention, Program
from pdlang.project.project import Project
from pdlang.project.reach import FrameValues, Reach, Target, out_of_reach, target_of
from pdlang.project.taught import holds_targets
from pdlang.runtime.moves.taught_frames import REMOTE_TOOL

_MOST_POINTS = 6
_SELECTOR = re.compile(r"(?:\s*\.\s*\$?\w+|\s*\[[\d\s,]+\])*")
_TAUGHT_FRAME = re.compile(r"\$(TOOL|UFRAME|BASE) := POS\(((?:\s*-?\d+(?:\.\d+)?\s*,){5}\s*-?\d+(?:\.\d+)?)\s*\)")


def hover(project: Project, program: Program, mention: Mention) -> list[Description]:
    meaning = meaning_of(project.scopes(program.path), mention.words, mention.number, mention.line)
    if meaning is None:
        return []
    if meaning.symbol:
        meaning = meaning._replace(symbol=project.original(meaning.symbol))
    found = describe(meaning)
    at = mention.line, mention.span[0] - program.buffer.starts[mention.line - 1] + 1
    symbol = project.scopes(program.path).find(meaning.name, mention.line) if meaning.kind == "variable" else None
    if isinstance(symbol, Variable) and symbol.owner:
        selector = _SELECTOR.match(program.buffer.lines[at[0] - 1], at[1] - 1 + len(symbol.name))
        found += _taught(RobotView(project, program.path), symbol, "".join(selector[0].split()) if selector else "", at)
    elif meaning.name == "POS":
        view = RobotView(project, program.path)
        for move in view.destinations.get(at, [])[:1]:
            if isinstance(move.point.target, Target) and 1 <= move.arm <= len(view.arms):
                found += _joints(view.arms[move.arm - 1], move.point.target, move)
    elif meaning.kind == "program" and (named := project.named(meaning.name, program)):
        found += [Description(f"PROGRAM {named.unit.name}", named.path.name)]
    return found


def _taught(view: RobotView, variable: Variable, selector: str, at: tuple[int, int]) -> Iterator[Description]:
    file, points = view.taught.file_of(variable), view.taught.points_of(variable)
    if file is None or any(record.place.source.is_private for record in file.records.values()):
        return
    if problem := view.taught.problem_of(variable):
        yield Description("", f"Its record cannot be used: {problem[1]}.")
        return
    if not points:
        if holds_targets(variable.type):
            is_fixed = view.taught.is_fixed(variable)
            yield Description("", "It is not taught." if is_fixed else "It is not taught, but may be assigned.")
        return
    prefix = (variable.name + selector).upper()
    chosen = [each for key, each in points.items() if key.startswith(prefix) or prefix.startswith(key)]
    remark = "" if view.taught.is_fixed(variable) else ", though it may be assigned another value"
    yield Description("", f"Taught in {file.found[0].name if file.found else file.path.name}{remark}:")
    for point in chosen[:_MOST_POINTS]:
        yield Description(f"{point.label} = {_value(point)}")
        target = target_of(point.kind, point.value, point.frames)
        moves = (each for each in view.destinations.get(at, []) if each.point.target == target) if target else iter(())
        move = next(moves, None)
        arm = move.arm if move else variable.type.leaf.arm or view.program_arm
        if target and 1 <= arm <= len(view.arms):
            yield from _joints(view.arms[arm - 1], target, move)
    if len(chosen) > _MOST_POINTS:
        yield Description("", f"And {len(chosen) - _MOST_POINTS:,} more.")
    elif not chosen:
        yield Description("", f"It has no value for {variable.name}{selector}.")


def _joints(arm: Reach, target: Target, move: Destination | None) -> Iterator[Description]:
    if move and move.frames:
        frames, which = move.frames, "the frames of this move"
    elif target.taught_frames:
        frames, which = _taught_frames(target.taught_frames, arm.frames), "the frames in which it was taught"
    else:
        frames, which = arm.frames, "the cell's frames" + (" (those of this move are not known)" if move else "")
    joints = arm.solve(target, frames)
    if isinstance(joints, str):
        yield Description("", f"{f'In {which}, it' if target.pose else 'It'} is {out_of_reach(arm, joints)}.")
    elif target.pose:
        yield Description("", f"The joints of {arm.robot.name}, in {which}:")
        yield Description("{" + ", ".join(f"{round(value, 2) + 0.0:g}" for value in joints) + "}")


def _taught_frames(statements: str, others: FrameValues) -> FrameValues:
    given = {name.lower(): tuple(map(float, text.split(","))) for name, text in _TAUGHT_FRAME.findall(statements)}
    base, tool, uframe = (given.get(name, getattr(others, name)) for name in ("base", "tool", "uframe"))
    return FrameValues(base, tool, uframe, REMOTE_TOOL in statements)


def _value(point: Point) -> str:
    def listed(parts: list[object]) -> str:
        return ", ".join(f"{part:.9g}" if isinstance(part, float) else repr(part) for part in parts)

    match point.kind:
        case "POSITION":
            return f"POS({listed(point.value)})"
        case "XTNDPOS":
            return f"POS({listed(point.value[0])}), {{{listed(point.value[1])}}}"
        case "JOINTPOS":
            return f"{{{listed(point.value)}}}"
        case "VECTOR":
            return f"VEC({listed(point.value)})"
    return str(point.value).upper() if point.kind == "BOOLEAN" else listed([point.value])
