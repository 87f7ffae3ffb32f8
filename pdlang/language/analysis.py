"""All that can be told of a program from its text, whatever mistakes it has."""

from collections.abc import Callable
from typing import NamedTuple

from pdlang.errors import CheckError, Diagnostic, Source
from pdlang.language.checker.context import Importer
from pdlang.language.checker.units import ProgramChecker
from pdlang.language.findings import Findings
from pdlang.language.symbols import Unit
from pdlang.language.syntax.tree import SyntaxTree, parse_program

Parser = Callable[[Findings], SyntaxTree]


class Analysis(NamedTuple):
    tree: SyntaxTree  # as it was parsed
    unit: Unit  # the symbols and the checked bodies, as far as they could be told
    diagnostics: list[Diagnostic]

    def runnable(self) -> Unit:
        """Raises a CheckError that holds every mistake, if there is one."""
        if any(each.severity == "error" for each in self.diagnostics):
            raise CheckError(self.diagnostics)
        return self.unit


def analyse(
    source: Source, importer: Importer = lambda name: None, stub_missing: bool = False, parse: Parser = parse_program
) -> Analysis:
    """Never raises; past a limit, such as that on errors, it stops early. `stub_missing` allows an absent IMPORT."""
    findings = Findings(source)
    tree = SyntaxTree(source)
    checker = None
    try:
        tree = parse(findings)
        checker = ProgramChecker(tree, findings, importer, stub_missing)
        checker.check()
    except CheckError as error:
        return Analysis(tree, (checker or ProgramChecker(tree, findings, importer)).unit, list(error.diagnostics))
    return Analysis(tree, checker.unit, findings.in_order())


def outline(source: Source, importer: Importer, parse: Parser = parse_program) -> Unit:
    """A unit with only its symbols, which cannot run. Raises only if the text is no program at all."""
    findings = Findings(source)
    checker = ProgramChecker(parse(findings), findings, importer)
    checker.declare_only()
    return checker.unit


def check_syntax(source: Source) -> None:
    findings = Findings(source)
    parse_program(findings)
    findings.raise_errors()
