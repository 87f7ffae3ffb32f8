"""The status bar."""

from pathlib import Path

from prompt_toolkit.formatted_text import StyleAndTextTuples

from pdlang import ArmStatus, printable
from pdlang.pendant.commands.debugging import watched
from pdlang.pendant.commands.ports import port_value
from pdlang.pendant.session import Session

Row = StyleAndTextTuples

_MOST_PORTS = 24


def status_rows(session: Session) -> list[Row]:
    arm = session.bench.status()
    rows = [_program(session, arm), _joints(arm), _pose(arm), _signals(session, arm)]
    if session.watches:
        rows.append([part for name, value in watched(session) for part in field(name, value)])
    return rows


def field(label: str, value: str, style: str = "") -> Row:
    return [("class:label", f" {_one_line(label)} "), (f"class:value {style}", _one_line(value)), ("", " ")]


def _program(session: Session, arm: ArmStatus) -> Row:
    bench, debugger = session.bench, session.bench.debugger
    state = debugger.state
    row: Row = [(f"class:state class:{state}", f" {state.upper()} ")]
    if calls := debugger.stack():
        row += field(Path(calls[0].place.source.name).name, f"line {calls[0].place.line}")
    else:
        row += [("class:label", f" {_one_line(bench.program.name) if bench.program else 'no program'} ")]
    row += field("override", f"{arm.override}%")
    flags = {
        f"cap {arm.speed_cap}%": arm.speed_cap < 100,
        f"waits for {_one_line(debugger.waits_for)}": debugger.is_blocked,
        ":type answers": "keyboard" in debugger.waits_for,
        "off path": arm.is_off_path,
        "locked": arm.is_locked,
        f"{len(bench.points.unsaved)} unsaved": bool(bench.points.unsaved),
        "busy" + f" +{session.backlog}" * bool(session.backlog): session.is_busy,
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


def _signals(session: Session, arm: ArmStatus) -> Row:
    ports = session.bench.controller.ports
    row = field("config", f"'{arm.position[6]}'" if arm.position else "?")
    if arm.singularities:
        row += [("class:flag", f" near {arm.singularities[0]} singularity "), ("", " ")]
    row += field("manip", f"{arm.manipulability:.2g}") + field("hands", " ".join(arm.hands))
    forced = ports.forced
    names = list(dict.fromkeys([*forced, *(name for name, value in ports.changed().items() if value)]))
    for name in names[:_MOST_PORTS]:
        row += field(name, port_value(ports[name]) + " forced" * (name in forced), "class:port")
    return row + field("ports", f"+{len(names) - _MOST_PORTS}" if names else "all off") * (
        not 0 < len(names) <= _MOST_PORTS
    )


def _one_line(text: str) -> str:
    return printable(text[:200]).replace("\n", " ")
