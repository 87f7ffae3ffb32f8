"""Warn of what a real controller accepts, and `run` would refuse or leave without effect."""

from collections.abc import Iterator

from pdlang.errors import Diagnostic, Place
from pdlang.language.builtins import Builtin
from pdlang.language.checker.walking import nodes_of, settings_in, targets_in
from pdlang.language.device_names import device_and_path, is_standard
from pdlang.language.findings import At
from pdlang.language.symbols import Invocation, SystemUse, Unit, root_of
from pdlang.language.syntax import nodes as s
from pdlang.language.system_variables import NODE_SETTINGS
from pdlang.language.types import ANY
from pdlang.language.unsimulated import (
    SERIAL_CODE,
    TCP_CODES,
    Effect,
    is_neutral,
    supported_command,
    unsimulated_builtins,
    unsimulated_variables,
    unsupported_choice,
)

Findings = Iterator[tuple[At, str]]

_FIXED = ("STRK_END_N", "STRK_END_P", "A_ALONG_1D", "A_ALONG_2D", "CNTRL_INIT")
_POSE_ELEMENTS = range(19, 31)  # of $C_AREAL_1D
_SLIDING_ROW = 2  # of $A_ALONG_2D


def unsupported_uses(unit: Unit) -> list[Diagnostic]:
    """Each message once, at its first place."""
    nodes = nodes_of(unit)
    first: dict[str, At] = {}
    for at, message in sorted([*_statements(nodes), *_settings(nodes), *_readings(nodes)]):
        first.setdefault(message, at)
    return [Diagnostic("warning", message, Place(unit.source, *at)) for message, at in first.items()]


def _statements(nodes: list[s.Node]) -> Findings:
    windows = {window for node in nodes if (window := _created_window(node))}
    for node in nodes:
        if what := _unsupported_statement(node, windows):
            yield node.at, f"{what} is not supported, so a run stops here"


def _created_window(node: s.Node) -> str:
    match node:
        case Invocation(callee=Builtin(name="WIN_CREATE"), arguments=[s.Literal(value=name), *_]):
            return device_and_path(name)[0]
    return ""


def _unsupported_statement(node: s.Node, windows: set[str]) -> str:
    match node:
        case Invocation(callee=Builtin(name=name)) if name in unsimulated_builtins():
            return name
        case Invocation(callee=Builtin(name="DV_CNTRL" | "DV4_CNTRL"), arguments=[s.Literal(value=code), *_]):
            return "" if code in (*TCP_CODES, SERIAL_CODE) else f"DV_CNTRL code {code}"
        case Invocation(callee=Builtin(name="SYS_CALL"), arguments=[s.Literal(value=command), *_]):
            return "" if supported_command(command) else f"SYS_CALL('{command}')"
        case s.OpenFile(device=s.Literal(value=name)):
            device, _ = device_and_path(name)
            return "" if is_standard(device) or device in windows else f"the device {device}:"
        case s.Handler(scan=s.Literal(value=scans)) if scans > 1:
            return f"SCAN({scans})"
        case s.Move(sync=s.Move() as other) if "ALONG" in (node.kind, other.kind):
            return "SYNCMOVE with MOVE ALONG"
        case s.Transfer(kind="READ" | "DECODE") if any(item.type is ANY for item in node.items):
            return f"{node.kind} into a variable that is not simulated"
    return ""


def _settings(nodes: list[s.Node]) -> Findings:
    for at, field, value in settings_in(nodes):
        name, literal = NODE_SETTINGS.get(field, field), value.value if isinstance(value, s.Literal) else None
        feature = unsimulated_variables().get(name)
        if choice := unsupported_choice(name, literal):
            yield at, f"${field} = {choice} is not supported, so a run stops at {Effect.CARTESIAN.refused}"
        elif name in _FIXED:
            yield at, f"changing ${name} is not supported, and may stop a run"
        elif feature is None or feature.effect is Effect.REGISTER or is_neutral(name, literal):
            continue
        elif feature.effect is Effect.NONE:
            yield at, f"${name} has no effect here"
        else:
            yield at, f"${name} is not supported: unless it is off, a run stops at {feature.effect.refused}"


def _readings(nodes: list[s.Node]) -> Findings:
    written = {root for target in targets_in(nodes) if isinstance(root := root_of(target), SystemUse)}
    assigned = {root.variable.name for root in written}
    for node in nodes:
        if isinstance(node, SystemUse) and node.variable.name == "MTR_CURR":
            yield node.at, "$MTR_CURR is not simulated: it is written as 0, and a run stops at any use but a copy"
        elif node not in written and (what := _unknown_value(node, assigned)):
            yield node.at, f"reading {what} is not supported: only a real controller knows its value"


def _unknown_value(node: s.Node, assigned: set[str]) -> str:
    match node:
        case SystemUse(variable=variable) if feature := unsimulated_variables().get(variable.name):
            is_kept = feature.effect is Effect.REGISTER or variable.name in assigned
            return f"${variable.name}" if feature.is_live or not is_kept else ""
        case s.Index(base=SystemUse(variable=variable), indexes=[s.Literal(value=index), *_]):
            if variable.name == "C_AREAL_1D" and index not in _POSE_ELEMENTS:
                return f"$C_AREAL_1D[{index}]"
            if variable.name == "A_ALONG_2D" and index != _SLIDING_ROW and variable.name not in assigned:
                return f"row {index} of $A_ALONG_2D"
    return ""
