"""The syntax tree of a program, together with its text."""

from collections.abc import Iterator
from functools import cached_property

from pdlang.errors import Source
from pdlang.language.findings import Findings
from pdlang.language.syntax import nodes as s
from pdlang.language.syntax.nesting import Nesting
from pdlang.language.syntax.parser import parse_lines
from pdlang.language.syntax.series import fold_series
from pdlang.language.syntax.tokens import Token, tokenise


class SyntaxTree:
    """Nothing changes it once it is parsed. A line with a mistake has no node, but it keeps its tokens."""

    def __init__(self, source: Source) -> None:
        self.source = source
        self.header = s.Header((1, 1), "", [])
        self.declarations: list[s.Declaration] = []
        self.body: s.Block = []
        self.doubtful_names: set[str] = set()  # on lines that did not parse, so perhaps declared there

    @cached_property
    def tokens(self) -> list[Token]:
        """Made when they are first wanted, since a run needs none."""
        return list(tokenise(self.source.text))

    @property
    def comments(self) -> list[Token]:
        return [token for token in self.tokens if token.kind == "comment"]

    def nodes(self) -> Iterator[s.Node]:
        """Each before its parts."""
        return s.walk([self.header, *self.declarations, self.body])


def parse_program(findings: Findings) -> SyntaxTree:
    tree = SyntaxTree(findings.source)
    return _nested(tree, parse_lines(findings, tree.doubtful_names), findings)


def parse_to_run(findings: Findings) -> SyntaxTree:
    """Quicker for a generated program, but a long series of like moves has no node for each line."""
    tree, (text, folded) = SyntaxTree(findings.source), fold_series(findings.source.text)
    lines = parse_lines(findings, tree.doubtful_names, text)
    for node in lines if folded else ():
        if isinstance(node, s.Move):
            node.more_points = folded.get(node.at[0])
    return _nested(tree, lines, findings)


def _nested(tree: SyntaxTree, lines: list[s.Node], findings: Findings) -> SyntaxTree:
    tree.header, tree.declarations, tree.body = Nesting(lines, findings).program()
    return tree
