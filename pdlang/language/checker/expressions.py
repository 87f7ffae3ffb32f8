"""Check expressions, and rewrite their names as what they mean."""

import math

from pdlang.errors import did_you_mean
from pdlang.language import syntax as s
from pdlang.language.arithmetic import MAXINT, MININT
from pdlang.language.builtins import Builtin, Parameter, forms_of
from pdlang.language.checker import operators
from pdlang.language.checker.context import Context
from pdlang.language.constants import CONSTANTS, UNSIMULATED_PREFIXES
from pdlang.language.limits import MAX_NESTING, MAX_STRING
from pdlang.language.symbols import (
    ConstantSymbol,
    Invocation,
    Member,
    Reference,
    RoutineSymbol,
    SystemUse,
    Variable,
    VariableUse,
    Widened,
)
from pdlang.language.system_variables import PER_ARM_TABLES, SystemVariable, find_system_variable, system_variables
from pdlang.language.types import ANY, BOOLEAN, INTEGER, JOINTPOS, REAL, STRING, Type, a_or_an, accepts, matches

_TYPE_OF = {bool: BOOLEAN, int: INTEGER, str: STRING}
_WORD_EVENTS = ("START", "HOLD", "STOP", "RESUME", "POWERUP")
_PLACES = """AT START, AT VIA, AT END, TIME AFTER START, TIME BEFORE END, PERCENT AFTER START, PERCENT BEFORE END,
    DISTANCE AFTER START, DISTANCE BEFORE VIA, DISTANCE AFTER VIA, DISTANCE BEFORE END"""
PLACE_EVENTS = [" ".join(event.split()) for event in _PLACES.split(",")]


def root_of(node: s.Expression) -> VariableUse | SystemUse | None:
    """The variable that an expression is, or is a part of."""
    while isinstance(node, Member | s.Index):
        node = node.base
    return node if isinstance(node, VariableUse | SystemUse) else None


class Expressions:
    def __init__(self, context: Context) -> None:
        self.context = context
        self.error = context.error
        self._depth = 0
        self._in_condition = False

    def check(self, node: s.Expression) -> s.Expression:
        if self._depth == MAX_NESTING:
            message = f"this expression nests deeper than the limit of {MAX_NESTING}"
            self.context.findings.give_up(node.at, message, "split it into several statements")
        self._depth += 1
        checked = self._rewrite(node)
        self._depth -= 1
        return self._in_range(checked) if isinstance(checked, s.Literal) and checked.type.is_scalar else checked

    def expect(self, node: s.Expression, wanted: Type, what: str) -> s.Expression:
        return self.convert(self.check(node), wanted, what)

    def convert(self, node: s.Expression, wanted: Type, what: str) -> s.Expression:
        """A checked expression as a value of the wanted type."""
        if not accepts(wanted, node.type):
            hint = _conversion_hint(wanted.kind, node.type.kind)
            return self.error(node.at, f"{what} must be {a_or_an(wanted)}, not {a_or_an(node.type)}", hint)
        if wanted.kind == "REAL" and node.type.kind == "INTEGER":
            if isinstance(node, s.Literal):
                return s.Literal(node.at, float(node.value), type=REAL)
            return Widened(node.at, node, type=REAL)
        return node

    def constant(self, node: s.Expression, what: str, wanted: Type = ANY) -> s.Literal | None:
        value = self.expect(node, wanted, what)
        if not isinstance(value, s.Literal) and value.type is not ANY:
            self.error(node.at, f"{what} must be a constant")
        return value if isinstance(value, s.Literal) else None

    def condition(self, node: s.Expression) -> s.Expression:
        self._in_condition = True
        checked = self.expect(node, BOOLEAN, "a condition")
        self._in_condition = False
        return checked

    def target(self, node: s.Expression) -> s.Expression:
        """Check something that is written to."""
        return self.written(self.check(node))

    def written(self, node: s.Expression) -> s.Expression:
        root, context = root_of(node), self.context
        if isinstance(root, VariableUse):
            context.unit.assigned.add(root.variable.key)
        elif isinstance(root, SystemUse):
            name, traits = f"${root.variable.name}", root.variable.traits
            if "r" in traits:
                return self.error(node.at, f"{name} is read-only")
            if "i" in traits and context.unit.attributes.holdable:
                hint = "set it with --set, or from a NOHOLD plant program that the cell file names"
                return self.error(node.at, f"{name} is an input, which a program cannot assign", hint)
            context.routine.assigns_settings |= root.variable.shapes_moves
            context.unit.handlers_assign_settings |= root.variable.shapes_moves and context.in_handler
        elif node.type is not ANY:
            return self.error(node.at, "only a variable can be written to")
        return node

    def system_variable(self, at: s.At, name: str) -> SystemVariable | None:
        variable = find_system_variable(name)
        if variable is None:
            known = (f"${known}" for known in system_variables())
            self.error(at, f"there is no system variable {name}", did_you_mean("$" + name.lstrip("$"), known))
        return variable

    def call(self, node: s.Call, as_statement: bool = False) -> s.Expression:
        name, symbol = node.name, self.context.find(node.name)
        forms = forms_of(name.upper())
        arguments = [self.check(argument) for argument in node.arguments]
        if isinstance(symbol, RoutineSymbol) and not (forms and forms[0].topic == "Commands" and name.isupper()):
            return self._routine_call(node.at, symbol, arguments, as_statement)
        if forms:
            return self._builtin_call(node.at, forms, arguments, as_statement)
        if symbol is None and name.upper() not in CONSTANTS:
            return self.context.undeclared(node.at, name)
        is_array = isinstance(symbol, Variable) and symbol.type.kind in ("ARRAY", "JOINTPOS")
        return self.error(node.at, f"{name} is not a routine", f"index it as {name}[...]" if is_array else "")

    def _rewrite(self, node: s.Expression) -> s.Expression:
        match node:
            case s.Name():
                return self._name(node)
            case s.SystemName():
                return self._system_name(node.at, node.text)
            case s.Field():
                return self._field(node)
            case s.Index():
                return self._index(node)
            case s.Call():
                return self.call(node)
            case s.Binary() if operators.mixes_comparisons(node):
                hint = "put each comparison in brackets, as in (a > 1) AND (b < 2)"
                return self.error(node.at, "AND and OR bind tighter than comparisons", hint)
            case s.Binary():
                node.left, node.right = self.check(node.left), self.check(node.right)
                return operators.binary(self.context, node)
            case s.Unary(operator="-", operand=s.Literal(value=int() as value)):
                return s.Literal(node.at, -value, type=INTEGER)  # MININT has no positive twin
            case s.Unary():
                node.operand = self.check(node.operand)
                return operators.unary(self.context, node)
            case s.Bracketed():
                inner = self.check(node.inner)
                return s.Bracketed(node.at, inner, type=inner.type) if root_of(inner) else inner
            case s.JointList():
                slots = [slot and self.expect(slot, REAL, "a joint value") for slot in node.slots]
                if all(slot is None or isinstance(slot, s.Literal) for slot in slots):
                    return s.Literal(node.at, [getattr(slot, "value", None) for slot in slots], type=JOINTPOS)
                return s.JointList(node.at, slots, type=JOINTPOS)
            case s.Event():
                return self._event(node)
            case s.Formatted():
                return self.error(node.at, ":: formats only the items of WRITE, READ, ENCODE and DECODE")
            case s.NodeRange():
                return self.error(node.at, "a range of nodes belongs only after MOVE ALONG")
        return node

    def _in_range(self, node: s.Literal) -> s.Expression:
        if node.type is INTEGER and not MININT <= node.value <= MAXINT:
            return self.error(node.at, f"an INTEGER goes from {MININT} to {MAXINT}", "add .0 to make it a REAL")
        if node.type is REAL and not math.isfinite(node.value):
            return self.error(node.at, "this number is too large for a REAL")
        if node.type is STRING and len(node.value) > MAX_STRING:
            return self.error(node.at, f"this string is over the limit of {MAX_STRING} characters")
        return node

    def _name(self, node: s.Name) -> s.Expression:
        symbol, key = self.context.find(node.text), node.text.upper()
        if isinstance(symbol, Variable):
            return VariableUse(node.at, symbol, type=symbol.type)
        if isinstance(symbol, ConstantSymbol):
            return s.Mistake(node.at) if symbol.type is ANY else s.Literal(node.at, symbol.value, type=symbol.type)
        if symbol and not isinstance(symbol, RoutineSymbol):
            return self.error(node.at, f"{node.text} is a type, not a value")
        if symbol is None and key in CONSTANTS:
            return s.Literal(node.at, CONSTANTS[key], type=_TYPE_OF[type(CONSTANTS[key])])
        if symbol is None and key in _WORD_EVENTS and self._in_condition:
            return s.Event(node.at, key, type=BOOLEAN)
        if symbol is None and key.startswith(UNSIMULATED_PREFIXES) and not forms_of(key):
            return Invocation(node.at, Builtin(key, (), ANY), [])
        return self.call(s.Call(node.at, node.text, []))

    def _system_name(self, at: s.At, name: str, arm: s.Expression | None = None) -> s.Expression:
        if name in PER_ARM_TABLES:
            return self.error(at, f"{name} needs an arm and a field", f"write {name}[1].TOOL, for example")
        variable = self.system_variable(at, name)
        if variable is None:
            return s.Mistake(at)
        if variable.owner in ("file", "node"):
            home = "the WITH of an OPEN FILE" if variable.owner == "file" else "the nodes of a PATH"
            return self.error(at, f"${variable.name} belongs in {home}")
        return SystemUse(at, variable, arm, type=variable.type)

    def _field(self, node: s.Field) -> s.Expression:
        name = node.name.text
        match node.base:
            case s.Index(base=s.SystemName(text=table), indexes=[arm]) if table in PER_ARM_TABLES:
                return self._system_name(node.name.at, name, self.expect(arm, INTEGER, "an arm"))
        base = self.check(node.base)
        if base.type is ANY:
            return s.Index(node.at, base, [s.Literal(node.at, name.upper(), type=STRING)])
        if found := base.type.field(name):
            return Member(node.at, base, found[0], type=found[1])
        names = [field for field, _ in base.type.fields]
        hint = did_you_mean(name, names) or (f"its fields are {', '.join(names)}" if names else "")
        return self.error(node.name.at, f"{a_or_an(base.type)} has no field {name}", hint)

    def _index(self, node: s.Index) -> s.Expression:
        base = node.base = self.check(node.base)
        node.indexes = [self.expect(index, INTEGER, "an index") for index in node.indexes]
        if base.type is ANY:
            return node
        if base.type.kind not in ("ARRAY", "JOINTPOS"):
            hint = "its nodes are NODE[i], after a dot" if base.type.kind == "PATH" else ""
            return self.error(node.at, f"{a_or_an(base.type)} has no elements", hint)
        sizes = base.type.sizes or (None,)
        if len(node.indexes) != len(sizes):
            return self.error(node.at, f"{a_or_an(base.type)} takes {('one index', 'two indexes')[len(sizes) - 1]}")
        node.type = base.type.element or REAL
        return node

    def _event(self, node: s.Event) -> s.Expression:
        word = node.kind.split()[0]
        if word in ("AT", "TIME", "DISTANCE", "PERCENT") and node.kind not in PLACE_EVENTS:
            known = ", ".join(event for event in PLACE_EVENTS if event.startswith(word))
            return self.error(node.at, f"there is no event {node.kind}", f"there are {known}")
        if node.operand:
            wanted = {"RISES": BOOLEAN, "FALLS": BOOLEAN, "SEGMENT": Type("PATH")}.get(word, INTEGER)
            wanted = REAL if node.kind in PLACE_EVENTS else wanted
            what = "what has an edge" if wanted is BOOLEAN else f"the operand of {word}"
            node.operand = self.expect(node.operand, wanted, what)
            if wanted is BOOLEAN and not root_of(node.operand) and node.operand.type is not ANY:
                return self.error(node.at, "only a port or a variable has an edge")
        node.type = BOOLEAN
        return node

    def _routine_call(
        self, at: s.At, routine: RoutineSymbol, arguments: list[s.Expression], as_statement: bool
    ) -> s.Expression:
        self.context.routine.calls.add(routine)
        if self.context.in_handler:
            self.context.unit.handler_routines.add(routine)
        needed, most = sum(not p.optional for p in routine.parameters), len(routine.parameters)
        if not needed <= len(arguments) <= most:
            return self.error(at, _count_message(routine.name, needed, most, arguments), f"it is {routine}")
        if routine.result is None and not as_statement:
            return self.error(at, f"{routine.name} returns no value")
        passed: list[s.Expression] = []
        for parameter, argument in zip(routine.parameters, arguments, strict=False):
            root = root_of(argument)
            writable = isinstance(root, VariableUse) or (root and not {"r", "i"} & set(root.variable.traits))
            if writable and argument.type is not ANY and matches(parameter.type, argument.type):
                passed.append(Reference(argument.at, self.written(argument), type=argument.type))
            else:
                passed.append(self.convert(argument, parameter.type, f"{parameter.name} of {routine.name}"))
        return Invocation(at, routine, passed, type=routine.result or ANY)

    def _builtin_call(
        self, at: s.At, forms: list[Builtin], arguments: list[s.Expression], as_statement: bool
    ) -> s.Expression:
        name, usage = forms[0].name, "it is " + "\nor ".join(map(str, forms))
        forms = sorted(forms, key=lambda form: (form.result is None) != as_statement)
        fitting = [(form, found) for form in forms if (found := _parameters_for(form, arguments)) is not None]
        if not fitting:
            parameters = forms[0].parameters
            needed = sum(not (p.optional or p.repeats) for p in parameters)
            return self.error(at, _count_message(name, needed, len(parameters), arguments), usage)
        typed = (pair for pair in fitting if all(map(_wanted_type, pair[1], arguments)))
        form, parameters_used = next(typed, fitting[0])
        if form.result is None and not as_statement:
            return self.error(at, f"{name} returns no value", usage)
        passed: list[s.Expression] = []
        for parameter, argument in zip(parameters_used, arguments, strict=True):
            wanted = _wanted_type(parameter, argument) or parameter.types[0]
            what = f"the {parameter.name} of {name.split(' FOR')[0]}"
            if parameter.passing == "value" or (parameter.passing == "either" and not root_of(argument)):
                passed.append(self.convert(argument, wanted, what))
            elif not matches(wanted, argument.type):
                passed.append(self.error(argument.at, f"{what} must be {a_or_an(wanted)} variable", usage))
            else:
                target = self.written(argument) if parameter.passing == "variable" else argument
                passed.append(Reference(argument.at, target, type=argument.type))
        return Invocation(at, form, passed, type=form.result or ANY)


def _parameters_for(form: Builtin, arguments: list[s.Expression]) -> list[Parameter] | None:
    """The parameter that takes each argument, if their number fits."""
    fixed = [p for p in form.parameters if not p.repeats]
    extra = [p for p in form.parameters if p.repeats] * len(arguments)
    fits = sum(not p.optional for p in fixed) <= len(arguments) <= len(fixed) + len(extra)
    return [*fixed, *extra][: len(arguments)] if fits else None


def _wanted_type(parameter: Parameter, argument: s.Expression) -> Type | None:
    return next((wanted for wanted in parameter.types if accepts(wanted, argument.type)), None)


def _count_message(name: str, needed: int, most: int, arguments: list[s.Expression]) -> str:
    count = str(most) if needed == most else f"{needed} to {most}"
    return f"{name} takes {count} argument{'s' * (count != '1')}, not {len(arguments)}"


def _conversion_hint(wanted: str, given: str) -> str:
    return {
        ("INTEGER", "REAL"): "use ROUND or TRUNC; / always gives a REAL, and DIV an INTEGER",
        ("BOOLEAN", "INTEGER"): "use ON and OFF, or compare the number",
        ("POSITION", "JOINTPOS"): "convert it with JNTP_TO_POS",
        ("JOINTPOS", "POSITION"): "convert it with POS_TO_JNTP",
        ("POSITION", "XTNDPOS"): "take its field POS",
        ("VECTOR", "POSITION"): "take its location with POS_GET_LOC",
        ("STRING", "INTEGER"): "write it into a string with ENCODE",
    }.get((wanted, given), "")
