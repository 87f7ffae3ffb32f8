"""Give a program its taught points, and explain the ones that it lacks."""

from pathlib import Path

from pdlang.errors import Diagnostic, PdlError, Place, RunError, Source, did_you_mean
from pdlang.host.conversion import from_python
from pdlang.host.lsv import Record, read_lsv, record_text
from pdlang.host.var_file import read_var
from pdlang.language.symbols import Unit, Variable
from pdlang.runtime.machine import Machine
from pdlang.runtime.values import Reference, UninitialisedError, is_blank
from pdlang.text import find_file, read_bytes, read_source

_MOST_LISTED = 30


def points_files(program: Path) -> list[Path]:
    """Those that exist beside a program. The first is the one that counts."""
    found = (find_file(program.parent, program.stem + suffix) for suffix in (".lsv", ".var"))
    return [path for path in found if path]


def read_points(path: Path) -> list[Record]:
    """A name that has two different records has none that can be trusted."""
    records: dict[str, Record] = {}
    is_text = path.suffix.lower() == ".lsv"
    for record in read_lsv(read_source(path)) if is_text else read_var(str(path), read_bytes(path)):
        earlier = records.setdefault(record.name.upper(), record)
        if earlier[2:6] != record[2:6]:
            problem = f"it is also on line {earlier.place.line}, with another value"
            records[record.name.upper()] = record._replace(problem=problem)
    return list(records.values())


class Points:
    def __init__(self, machine: Machine) -> None:
        self._machine = machine
        self._unreadable: dict[tuple[str, str], Record] = {}
        self._unused: list[str] = []

    def load(self, unit: Unit, program: Path) -> None:
        files, tell = points_files(program), self._machine.diagnostics.emit
        if len(files) > 1:
            used = Place(Source(str(files[0])))
            tell(Diagnostic("note", f"the points come from here, not from {files[1].name}", used))
        for record in read_points(files[0]) if files else []:
            variable = unit.symbols.get(record.name.upper())
            if isinstance(variable, Variable) and not record.problem:
                record = self._assign(variable, record)
            elif not record.problem:
                self._unused.append(record.name)
            if record.problem:
                self._unreadable[unit.name.upper(), record.name.upper()] = record
                tell(record.warning)

    def missing(self, unit: Unit) -> list[Variable]:
        """The points of a program that are neither taught nor ever assigned."""
        linker, computed = self._machine.linker, self._computed()
        points = (v for v in unit.variables if v.type.leaf.is_geometric and v.type.leaf.kind != "VECTOR")
        return [v for v in points if v in unit.used and v.key not in computed and is_blank(linker.cell(v)[0])]

    def explain(self, error: RunError) -> None:
        """Reword the error of a point that has no value."""
        variable = error.variable if isinstance(error, UninitialisedError) else None
        if variable is None or not variable.owner:
            return
        if record := self._unreadable.get(variable.key):
            error.message = f"{variable.name} has no value, because its record cannot be read: {record.problem}"
            error.hint = f"mend it at {record.place}, or teach it again"
            return
        program = self._machine.linker.programs.get(variable.key[0])
        if program is None or variable.type.leaf.kind not in ("POSITION", "JOINTPOS", "XTNDPOS"):
            return
        missing = [variable, *(other for other in self.missing(program.unit) if other.key != variable.key)]
        others = ", ".join(other.name for other in missing[1:_MOST_LISTED]) + ", ..." * (len(missing) > _MOST_LISTED)
        if variable.key not in self._computed():
            error.message = f"the point {variable.name} was never taught" + f"; nor were {others}" * bool(others)
        file, near = Path(program.unit.source.name), did_you_mean(variable.name, self._unused)
        error.hint = "\n".join(
            [
                *[f"the points file has a name that the program does not declare: {near}"] * bool(near),
                f"teach it with `pdlang teach {file}`: jog the arm, then `:teach {variable.name}` and `:save`",
                f"or paste this into {file.with_suffix('.lsv')}, and change the numbers from where the arm is now:",
                *(self._sample(other) for other in missing[:_MOST_LISTED] if other.type.is_geometric),
            ]
        )

    def _computed(self) -> set[tuple[str, str]]:
        return {key for program in self._machine.linker.programs.values() for key in program.unit.computed}

    def _assign(self, variable: Variable, record: Record) -> Record:
        type_ = variable.type
        if (type_.leaf.kind, type_.kind == "ARRAY") != (record.kind, record.is_array):
            return record._replace(
                problem=f"it holds {'ARRAY OF ' * record.is_array}{record.kind}, but is declared as {type_}"
            )
        try:
            from_python(Reference(self._machine.linker.cell(variable), 0, type_), record.value)
        except PdlError as error:
            return record._replace(problem=error.message)
        return record

    def _sample(self, variable: Variable) -> str:
        arm = self._machine.arms[min(variable.type.arm or 1, len(self._machine.arms)) - 1]
        joints = list(arm.robot.to_display(arm.joints))
        position = arm.position_at(arm.joints)
        value = {"JOINTPOS": joints, "POSITION": position}.get(
            variable.type.kind, [position, joints[arm.robot.arm_axes :]]
        )
        return record_text(variable.name, variable.type.kind, value, arm.number)
