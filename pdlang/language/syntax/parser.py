"""Parse PDL2 line by line, so that every line with a mistake is reported."""

import contextlib
import re
import sys
from collections.abc import Iterator
from functools import cache
from importlib.resources import files
from itertools import islice
from typing import Any

import platformdirs
from lark import Lark, Token, UnexpectedToken

from pdlang.errors import Place, Source
from pdlang.language.findings import Findings
from pdlang.language.limits import MAX_LINES, MAX_NESTING, MAX_TOKENS
from pdlang.language.syntax import nodes as s
from pdlang.language.syntax.building import UNPLACED, Builder, at
from pdlang.language.syntax.lines import is_used_as_name, lacking_closer, logical_lines, mark_conditions
from pdlang.language.syntax.messages import explain
from pdlang.language.syntax.nesting import BLOCK_WORDS
from pdlang.language.syntax.plain_moves import PlainMoves

_FRAMES_PER_LEVEL = 16
_COUNTED_TERMINALS = ("IGNORED", "POSITION", "JOINTS", "NAME", "SYSTEM_NAME", "REAL", "INTEGER", "STRING")


@cache
def _parser() -> Lark:
    # Loading the tables is ten times as fast as building them. Without a cache folder, lark builds them.
    tables: str | bool = False
    with contextlib.suppress(OSError):
        tables = str(platformdirs.user_cache_path("pdlang", ensure_exists=True) / "grammar.lark.cache")
    grammar = files("pdlang.grammar").joinpath("pdl.lark").read_text("utf-8")
    starts = ["line", "expr", "between_lines"]
    return Lark(
        grammar,
        parser="lalr",
        lexer="basic",
        start=starts,
        g_regex_flags=re.IGNORECASE,
        transformer=Builder(),
        cache=tables,
    )


@cache
def _spellings() -> dict[str, str]:
    """The text of each keyword and symbol, by the name of its terminal."""
    return {t.name: t.pattern.value for t in _parser().terminals if t.pattern.type == "str"}


@cache
def keywords() -> frozenset[str]:
    return frozenset(name for name, spelling in _spellings().items() if name == spelling)


@cache
def statement_words() -> frozenset[str]:
    """The keywords that a line may start with."""
    return keywords().intersection(_parser().parse_interactive(start="line").choices())


def lex(text: str) -> Iterator[Token]:
    """Without blanks and comments. It never fails: a stray character is a token too."""
    # Lark.lex would build its lexer again for each call.
    tokens: Iterator[Token] = _parser().parse_interactive(text, "line").lexer_thread.lex(None)
    return tokens


def parse_lines(findings: Findings, doubtful_names: set[str] | None = None, text: str | None = None) -> list[s.Node]:
    """What each line holds, before the lines are paired into blocks.

    `doubtful_names` gets the names on lines that do not parse, and that may have been meant to declare them.
    `text` stands in for that of the source.
    """
    return list(_items(findings, set() if doubtful_names is None else doubtful_names, text))


def settle_keywords(line: list[Token]) -> Place | None:
    """Retype the keywords of a logical line that are used as names, up to any mistake. Returns the place of that."""
    findings = Findings(Source(""))
    _parse(line, "line", findings)
    return next((mistake.place for mistake in findings.in_order()), None)


def parse_expression(findings: Findings) -> s.Expression:
    tokens = [token for line in logical_lines(_tokens(findings), findings) for token in line]
    expression: s.Expression | None = _parse(tokens, "expr", findings) if tokens else None
    if not tokens:
        findings.error((1, 1), "an expression is missing")
    return expression or s.Mistake((1, 1))


def _tokens(findings: Findings, text: str | None = None) -> Iterator[Token]:
    text = text or findings.source.text
    if text.count("\n") > MAX_LINES:
        findings.give_up((0, 0), f"the file is over the limit of {MAX_LINES:,} lines", "split it")
    if "\0" in text:
        findings.give_up((0, 0), "this is a binary file", "pdlang reads the .pdl source, not a translated .cod")
    if len(text) > MAX_TOKENS and _has_too_many_tokens(text):
        findings.give_up((0, 0), f"the file is over the limit of {MAX_TOKENS:,} names, numbers and symbols", "split it")
    # The tree is walked by recursion, which must reach the stated limit. Python's limit is only ever raised.
    sys.setrecursionlimit(max(sys.getrecursionlimit(), 1000 + _FRAMES_PER_LEVEL * MAX_NESTING))
    return lex(text)


def _has_too_many_tokens(text: str) -> bool:
    """Counts without building tokens, which is several times as fast as the lexer."""
    blank, *long_tokens = (_parser().get_terminal(name).pattern.to_regexp() for name in _COUNTED_TERMINALS)
    token = re.compile(rf"(?:{blank}|\n)*+(?:{'|'.join(long_tokens)}|[:<>+-]=|.|\Z)", re.IGNORECASE)
    return any(islice(token.finditer(text), MAX_TOKENS, None))


def _items(findings: Findings, doubtful: set[str], text: str | None) -> Iterator[s.Node]:
    plain_moves = PlainMoves()
    for line in logical_lines(_tokens(findings, text), findings):
        start = at(line[0])
        nodes = plain_moves.parse(line) or plain_moves.noted(line, _parse(line, "line", findings))
        if nodes is None:
            if _may_declare(line):
                doubtful.update(token.upper() for token in line if token.isidentifier())
            if line[0].type in BLOCK_WORDS:
                yield s.Marker(start, line[0].type, broken=True, range=(line[0].start_pos or 0, line[-1].end_pos or 0))
            continue
        if lacking := lacking_closer(line, text or findings.source.text):
            verb, closer = lacking
            hint = f"a line that ends in a comma runs on until {closer}"
            findings.error(at(verb), f"this {verb.type} lacks its {closer}", hint)
        rest = line[0].start_pos or 0, line[-1].end_pos or 0  # what the openers of the line leave of it
        for node in nodes:
            if node.at == UNPLACED:
                node.at = start
            if isinstance(node, s.Marker | s.Label):
                later = (token.start_pos or 0 for token in line if (token.start_pos or 0) >= node.range[1])
                rest = next(later, rest[1]), rest[1]
            else:
                node.range = rest
            if isinstance(node, s.CallStatement):
                node.call.range = rest
            yield s.CallStatement(node.at, node, range=rest) if isinstance(node, s.Call) else node


def _may_declare(line: list[Token]) -> bool:
    return line[0].type in ("ROUTINE", "VAR", "CONST", "TYPE", "NAME") and ":=" not in line


def _parse(line: list[Token], start: str, findings: Findings) -> Any:
    parser, words = _parser().parse_interactive(start=start), keywords()
    has_condition = mark_conditions(line)
    try:
        for index, token in enumerate(line):
            if token.type in words and is_used_as_name(line, index, parser.choices(), has_condition):
                token.type = "NAME"
            parser.feed_token(token)
        return parser.feed_eof(line[-1])
    except UnexpectedToken as error:
        findings.error(*explain(line, error.token, parser.accepts(), _spellings()))
        return None
