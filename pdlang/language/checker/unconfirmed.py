"""Point out real names whose form or meaning no public source confirms, for `check --portable`."""

from collections.abc import Iterator

from pdlang.errors import Diagnostic, Place
from pdlang.language.builtins import Builtin
from pdlang.language.checker.walking import nodes_of, settings_in
from pdlang.language.findings import At
from pdlang.language.symbols import Invocation, SystemUse, Unit
from pdlang.language.syntax import nodes as s
from pdlang.language.system_variables import find_system_variable

ADVICE = "check it against the controller's manual"

_ORIGINS = {"recalled": "recalled", "own": "pdlang's own"}


def unconfirmed_forms(unit: Unit) -> list[Diagnostic]:
    """One warning for each name, at its first place."""
    first: dict[str, At] = {}
    for at, name, origin in sorted(_names_in(nodes_of(unit))):
        if origin:
            first.setdefault(f"the form of {name} is {_ORIGINS[origin]}: {ADVICE}", at)
    return [Diagnostic("warning", message, Place(unit.source, *at)) for message, at in first.items()]


def _names_in(nodes: list[s.Node]) -> Iterator[tuple[At, str, str]]:
    for node in nodes:
        match node:
            case Invocation(callee=Builtin() as builtin):
                yield node.at, builtin.name, builtin.origin
            case SystemUse(variable=variable):
                yield node.at, f"${variable.name}", variable.origin
    for at, name, _ in settings_in(nodes):
        if setting := find_system_variable(name):
            yield at, f"${setting.name}", setting.origin
