"""The status bar."""

from pathlib import Path

from prompt_toolkit.formatted_text import StyleAndTextTuples

from pdlang.errors import printable
from pdlang.teach.snapshot import Snapshot
from pdlang.teach.workbench import ArmStatus

Row = StyleAndTextTuples

_MOST_PORTS = 24


def status_rows(snapshot: Snapshot) -> list[Row]:
    rows = [_program(snapshot), _joints(snapshot.arm), _pose(snapshot.arm), _signals(snapshot)]
    if snapshot.watches:
        rows.append([part for name, value in snapshot.watches for part in field(name, value)])
    if snapshot.guidance:
        rows.append([("class:flag", f" {snapshot.guidance} ")])
    return rows


def field(label: str, value: str, style: str = "") -> Row:
    return [("class:label", f" {_one_line(label)} "), (f"class:value {style}", _one_line(value)), ("", " ")]


def _program(snapshot: Snapshot) -> Row:
    arm = snapshot.arm
    row: Row = [(f"class:state class:{snapshot.state}", f" {snapshot.state.upper()} ")]
    if snapshot.place:
        row += field(Path(snapshot.place.source.name).name, f"line {snapshot.place.line}")
    else:
        row += [("class:label", f" {_one_line(snapshot.program_file or 'no program')} ")]
    row += field("override", f"{arm.override}%")
    flags = {
        f"cap {arm.speed_cap}%": arm.speed_cap < 100,
        f"waits for {_one_line(snapshot.waits_for)}": bool(snapshot.waits_for),
        ":type answers": "keyboard" in snapshot.waits_for,
        "off path": arm.is_off_path,
        "locked": arm.is_locked,
        f"{snapshot.unsaved_points} unsaved": bool(snapshot.unsaved_points),
        f"{' '.join(snapshot.unsaved_frames)} unsaved": bool(snapshot.unsaved_frames),
        f"busy +{snapshot.backlog}" if snapshot.backlog else "busy": snapshot.is_busy,
    }
    for text in filter(flags.get, flags):
        row += [("class:flag", f" {text} "), ("", " ")]
    return row + field(f"arm {arm.number}", arm.robot)


def _joints(arm: ArmStatus) -> Row:
    return [part for number, value in enumerate(arm.joints, 1) for part in field(f"j{number}", f"{value:z7.2f}")]


def _pose(arm: ArmStatus) -> Row:
    if arm.position is None:
        return field("pose", "unknown, because a frame has no value")
    values = (field(f"{name:>2}", f"{value:z7.2f}") for name, value in zip("xyzaer", arm.position, strict=False))
    return [part for value in values for part in value]


def _signals(snapshot: Snapshot) -> Row:
    arm = snapshot.arm
    row = field("config", f"'{arm.position[6]}'" if arm.position else "?")
    if arm.singularities:
        row += [("class:flag", f" near {arm.singularities[0]} singularity "), ("", " ")]
    if snapshot.node:
        row += field("node", snapshot.node)
    row += field("manip", f"{arm.manipulability:.2g}") + field("hands", " ".join(arm.hands))
    ports = [port for port in snapshot.ports if port.is_forced or port.value]
    for port in sorted(ports, key=lambda port: not port.is_forced)[:_MOST_PORTS]:
        row += field(port.name, f"{port.spelt} forced" if port.is_forced else port.spelt, "class:port")
    if not ports:
        row += field("ports", "all off")
    elif len(ports) > _MOST_PORTS:
        row += field("ports", f"+{len(ports) - _MOST_PORTS}")
    return row


def _one_line(text: str) -> str:
    return printable(text[:200]).replace("\n", " ")
