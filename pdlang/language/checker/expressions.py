"""Check expressions, and build them anew with their types and with what their names mean."""

import math
from copy import copy

from pdlang.errors import did_you_mean
from pdlang.language.arithmetic import MAXINT, MININT
from pdlang.language.checker import operators, portability
from pdlang.language.checker.calls import Calls
from pdlang.language.checker.context import Context
from pdlang.language.checker.guesses import Guesses
from pdlang.language.constants import CONSTANTS
from pdlang.language.findings import At
from pdlang.language.limits import MAX_NESTING, MAX_STRING
from pdlang.language.symbols import (
    ConstantSymbol,
    Member,
    Narrowed,
    SystemUse,
    TypeSymbol,
    Variable,
    VariableUse,
    Widened,
    root_of,
)
from pdlang.language.syntax import nodes as s
from pdlang.language.system_variables import PER_ARM_TABLES, SystemVariable, find_system_variable, known_names
from pdlang.language.types import ANY, BOOLEAN, INTEGER, JOINTPOS, REAL, STRING, Type, a_or_an, accepts

_TYPE_OF = {bool: BOOLEAN, int: INTEGER, str: STRING}
_POINT_FIELDS = ("X", "Y", "Z", "A", "E", "R", "POS", "AUX")
WORD_EVENTS = ("START", "HOLD", "STOP", "RESUME", "POWERUP")
_PLACES = """AT START, AT VIA, AT END, TIME AFTER START, TIME BEFORE END, PERCENT AFTER START, PERCENT BEFORE END,
    DISTANCE AFTER START, DISTANCE BEFORE VIA, DISTANCE AFTER VIA, DISTANCE BEFORE END"""
PLACE_EVENTS = [" ".join(event.split()) for event in _PLACES.split(",")]


class Expressions:
    def __init__(self, context: Context) -> None:
        self.context = context
        self.error = context.error
        self.guesses = Guesses(context)
        self._depth = 0
        self._wants_constant = False
        self._in_condition = False

    @property
    def calls(self) -> Calls:
        """Not kept: that circle would hold each checked tree until a garbage collection, which an editor would feel."""
        return Calls(self)

    def check(self, node: s.Expression) -> s.Expression:
        if self._depth == MAX_NESTING:
            message = f"this expression nests deeper than the limit of {MAX_NESTING}"
            self.context.findings.give_up(node.at, message, "split it into several statements")
        self._depth += 1
        checked = self._build(node)
        self._depth -= 1
        return self._in_range(checked) if isinstance(checked, s.Literal) and checked.type.is_scalar else checked

    def expect(self, node: s.Expression, wanted: Type, what: str) -> s.Expression:
        return self.convert(self.check(node), wanted, what)

    def convert(self, node: s.Expression, wanted: Type, what: str) -> s.Expression:
        """A checked expression as a value of the wanted type."""
        if not accepts(wanted, self.guesses.settle(node, wanted).type):
            hint = _conversion_hint(wanted.kind, node.type.kind)
            return self.error(node.at, f"{what} must be {a_or_an(wanted)}, not {a_or_an(node.type)}", hint)
        if wanted.kind == "REAL" and node.type.kind == "INTEGER":
            if isinstance(node, s.Literal):
                return s.Literal(node.at, float(node.value), type=REAL)
            return Widened(node.at, node, type=REAL)
        is_untyped = node.type is ANY and not self.context.findings.errors and not isinstance(node, s.Mistake)
        return Narrowed(node.at, node, type=wanted) if is_untyped and wanted is not ANY else node

    def constant(self, node: s.Expression, what: str, wanted: Type = ANY) -> s.Literal | None:
        self._wants_constant = True
        value = self.expect(node, wanted, what)
        self._wants_constant = False
        if not isinstance(value, s.Literal | s.Mistake):
            self.error(node.at, f"{what} must be a constant")
        return value if isinstance(value, s.Literal) else None

    def condition(self, node: s.Expression) -> s.Expression:
        portability.check_joining(self.context, node)
        self._in_condition = True
        checked = self.expect(node, BOOLEAN, "a condition")
        self._in_condition = False
        portability.check_condition(self.context, checked)
        return checked

    def target(self, node: s.Expression) -> s.Expression:
        """Check something that is written to."""
        return self.written(self.check(node))

    def variable(self, node: s.Expression, wanted: Type, what: str) -> s.Expression:
        """Check something of the wanted type that is written to."""
        target = self.convert(self.target(node), wanted, what)
        return target.inner if isinstance(target, Narrowed) else target

    def written(self, node: s.Expression) -> s.Expression:
        root, context = root_of(node), self.context
        if isinstance(root, VariableUse):
            context.writes.note(root.variable)
        elif isinstance(root, SystemUse):
            name, traits = f"${root.variable.name}", root.variable.traits
            if "r" in traits:
                return self.error(node.at, f"{name} is read-only")
            if "i" in traits and context.unit.attributes.holdable:
                hint = "set it with --set, or from a NOHOLD plant program that the cell file names"
                return self.error(node.at, f"{name} is an input, which a program cannot assign", hint)
            if "i" in traits:
                context.unportable(node.at, f"{name} is an input, which only a plant program of pdlang can assign")
            context.routine.assigns_settings |= root.variable.shapes_moves
            context.unit.handlers_assign_settings |= root.variable.shapes_moves and context.in_handler
        elif node.type is not ANY or not context.findings.errors:
            return self.error(node.at, "only a variable can be written to")
        return node

    def system_variable(self, at: At, name: str) -> SystemVariable | None:
        variable = find_system_variable(name)
        if variable is None:
            known = (f"${known}" for known in known_names())
            self.error(at, f"there is no system variable {name}", did_you_mean("$" + name.lstrip("$"), known))
        else:
            portability.check_system_variable(self.context, at, variable)
        return variable

    def _build(self, node: s.Expression) -> s.Expression:
        match node:
            case s.Name():
                return self._name(node)
            case s.SystemName():
                return self._system_name(node.at, node.text)
            case s.Field():
                return self._field(node)
            case s.Index():
                return self._index(copy(node))
            case s.Call():
                return self.calls.check(node)
            case s.Binary() if operators.mixes_comparisons(node):
                hint = "put each comparison in brackets, as in (a > 1) AND (b < 2)"
                return self.error(node.at, "AND and OR bind tighter than comparisons", hint)
            case s.Binary():
                checked = s.Binary(node.at, node.operator, self.check(node.left), self.check(node.right))
                operators.warn_of_binding(self.context, node, checked)
                self.guesses.settle_operands(checked)
                return operators.binary(self.context, checked)
            case s.Unary(operator="-", operand=s.Literal(value=int() as value)):
                return s.Literal(node.at, -value, type=INTEGER)  # MININT can only be written negated
            case s.Unary():
                operand = self.guesses.settle(self.check(node.operand), BOOLEAN if node.operator == "NOT" else ANY)
                return operators.unary(self.context, s.Unary(node.at, node.operator, operand))
            case s.Bracketed():
                inner = self.check(node.inner)
                return s.Bracketed(node.at, inner, type=inner.type) if root_of(inner) else inner
            case s.JointList():
                slots = [slot and self.expect(slot, REAL, "a joint value") for slot in node.slots]
                if all(slot is None or isinstance(slot, s.Literal) for slot in slots):
                    return s.Literal(node.at, [getattr(slot, "value", None) for slot in slots], type=JOINTPOS)
                return s.JointList(node.at, slots, type=JOINTPOS)
            case s.Event():
                return self._event(copy(node))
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
        if isinstance(symbol, Variable) and not self.guesses.covers(key):
            portability.check_order(self.context, node.at, symbol)
            self.context.unit.used.add(symbol)
            return VariableUse(node.at, symbol, type=symbol.type)
        if isinstance(symbol, ConstantSymbol):
            portability.check_order(self.context, node.at, symbol)
            return s.Mistake(node.at) if symbol.type is ANY else s.Literal(node.at, symbol.value, type=symbol.type)
        if isinstance(symbol, TypeSymbol):
            return self.error(node.at, f"{node.text} is a type, not a value")
        if symbol is None and key in CONSTANTS:
            return s.Literal(node.at, CONSTANTS[key], type=_TYPE_OF[type(CONSTANTS[key])])
        if symbol is None and key in WORD_EVENTS and self._in_condition:
            return s.Event(node.at, key, type=BOOLEAN)
        if self.guesses.covers(key):
            return self.guesses.value(node, self._wants_constant)
        return self.calls.check(s.Call(node.at, node.text, []))

    def _system_name(self, at: At, name: str, arm: s.Expression | None = None) -> s.Expression:
        if name in PER_ARM_TABLES:
            return self.error(at, f"{name} needs an arm and a field", f"write {name}[1].TOOL, for example")
        variable = self.system_variable(at, name)
        if variable is None:
            return s.Mistake(at)
        if variable.owner in ("file", "node"):
            home = "the WITH of an OPEN FILE" if variable.owner == "file" else "the nodes of a PATH"
            return self.error(at, f"${variable.name} belongs in {home}")
        if arm and variable.owner in ("port", "controller"):
            return self.error(at, f"${variable.name} does not belong to an arm", f"write ${variable.name} alone")
        return SystemUse(at, variable, arm, type=variable.type)

    def _field(self, node: s.Field) -> s.Expression:
        name = node.name.text
        match node.base:
            case s.Index(base=s.SystemName(text=table), indexes=[arm]) if table in PER_ARM_TABLES:
                return self._system_name(node.name.at, name, self.expect(arm, INTEGER, "an arm"))
        base = self.guesses.refuse_parts(self.check(node.base))
        if base.type is ANY:
            if isinstance(root_of(base), SystemUse) and name.upper() not in (*_POINT_FIELDS, *known_names()):
                hint = did_you_mean(name, known_names())
                return self.error(node.name.at, f"no system variable has a field {name}", hint)
            return s.Index(node.at, base, [s.Literal(node.at, name.upper(), type=STRING)])
        if found := base.type.field(name):
            return Member(node.at, base, found[0], type=found[1])
        names = [field for field, _ in base.type.fields]
        hint = did_you_mean(name, names) or (f"its fields are {', '.join(names)}" if names else "")
        return self.error(node.name.at, f"{a_or_an(base.type)} has no field {name}", hint)

    def _index(self, node: s.Index) -> s.Expression:
        base = node.base = self.guesses.refuse_parts(self.check(node.base))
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
        if not self._in_condition:
            return self.error(node.at, f"{node.kind} is an event, which belongs after WHEN, WAIT FOR or TIL")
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
