"""Turn the hint of a diagnostic into edits, where it says exactly what to write."""

import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

from pdlang.errors import Diagnostic
from pdlang.language.syntax import nodes as s
from pdlang.language.syntax.formatter import INDENT
from pdlang.language.syntax.statements import Statement
from pdlang.lsp.diagnostics import underlined
from pdlang.project.buffers import Span
from pdlang.project.meanings import meaning_of, opener_before
from pdlang.project.program import Program
from pdlang.project.scopes import Region, Scopes, text_at

Edit = tuple[Span, str]

# A hint, what it objects to on its line, and what belongs there. Both may name the hint's groups, as {0}.
_SUBSTITUTIONS = [
    (r"assign with :=", r"(?<![:<>+=-])=(?!=)", ":="),
    (r"write = here;.*", r":=", "="),
    (r"compare with a single =", r"==", "="),
    (r"not equal is written <>", r"!=", "<>"),
    (r"a comment starts with --", r"//|#", "--"),
    (r"write \+= 1", r"\s*\+\+", " += 1"),
    (r"write AND", r"\s*&&\s*", " AND "),
    (r"write OR", r"\s*\|\|\s*", " OR "),
    (r"write a decimal point, not a comma", r"(?<=\d),(?=\d)", "."),
    (r"write END(\w+) as one word", r"\bEND\s+{0}", "END{0}"),
    (r"write END (\w+)", r"\bEND\b(?:[ \t]+\w+)?", "END {0}"),
    (r"write \w+ : \w+", r"=", ":"),
    (r"write (STRING|ARRAY)(\[\d+\]), for example", r"\b{0}\b(?:\[.*?\])?", "{0}{1}"),
    (r"write \$(\w+)(\[1\](?:\.TOOL)?), for example", r"\${0}\b", "${0}{1}"),
    (r"write \$(\w+) alone", r"\$\w+\[[^]]*\]\.\$?{0}\b", "${0}"),
    (r"write MOVE ALONG", r"\bTO\b", "ALONG"),
    (r"index it as (\w+)\[\.\.\.\]", r"\b({0})\s*\(([^()]*)\)", r"\1[\2]"),
    (r"add \.0 to make it a REAL", r"(?<![\w.])(\d{{10,}})\b", r"\1.0"),
    (r"its nodes are NODE\[i\], after a dot", r"\[", ".NODE["),
]
_TYPOGRAPHY = str.maketrans("\u2018\u2019\u201c\u201d\u2212\u2013", "''\"\"--") | {0x2014: "--"}
_STRING_OR_COMMENT = re.compile(r"""'[^']*'|"[^"]*"|--.*""")
_NO_OPENER = re.compile(r"this END\w+ has no \w+ before it")
_TYPES_OF_VALUES = {"TRUE": "BOOLEAN", "FALSE": "BOOLEAN", "ON": "BOOLEAN", "OFF": "BOOLEAN", "{": "JOINTPOS"}
_USUAL_TYPES = ("INTEGER", "REAL", "BOOLEAN", "POSITION")
_STRING_TYPE = "STRING[80]"


class Fix(NamedTuple):
    title: str
    edits: list[Edit]


class Fixes:
    """For one diagnostic."""

    def __init__(self, program: Program, scopes: Scopes, diagnostic: Diagnostic) -> None:
        self._program, self._scopes, self._buffer, self._hint = program, scopes, program.buffer, diagnostic.hint
        self._message, self._span = diagnostic.message, underlined(program.buffer, diagnostic)
        self._line = self._buffer.line_of(self._span[0]) + 1
        self._text, self._line_start = self._buffer.lines[self._line - 1], self._buffer.starts[self._line - 1]

    def __iter__(self) -> Iterator[Fix]:
        for hint, wrong, right in _SUBSTITUTIONS:
            if found := re.fullmatch(hint, self._hint):
                yield from self._substitute(wrong.format(*found.groups()), right.format(*found.groups()))
        others: dict[str, Callable[..., Iterator[Fix]]] = {
            r"did you mean (\S+)\?": self._respell,
            r"end it with (.) on the same line": self._close_string,
            r"a word processor changed it.*": self._retype,
            r"(?:close it with|a line that ends in a comma runs on until) (END.*)": self._close_block,
            r"expected .*?(\bTHEN|\bDO|\bOF|'[)\]]'|':'$).*": self._append,
            r"use ROUND or TRUNC.*": self._round,
            r"remove NOHOLD.*": self._allow_moves,
        }
        for hint, fix in others.items():
            if found := re.fullmatch(hint, self._hint):
                yield from fix(*found.groups())
        if found := re.fullmatch(r"(\w+) is not declared", self._message):
            yield from self._declare(found[1])

    def _substitute(self, wrong: str, right: str) -> Iterator[Fix]:
        """The match that is nearest to the place."""
        code = _STRING_OR_COMMENT.sub(lambda found: "\0" * len(found[0]), self._text)
        column = self._span[0] - self._line_start
        matches = list(re.finditer(wrong, code, re.IGNORECASE))
        later = [found for found in matches if found.end() > column]
        if found := next(iter(later or matches[::-1]), None):
            span = self._line_start + found.start(), self._line_start + found.end()
            yield Fix(self._hint[0].upper() + self._hint[1:], [(span, found.expand(right))])

    def _respell(self, name: str) -> Iterator[Fix]:
        span = self._span
        if self._message.startswith(("unexpected", "the line ends")):
            first = self._program.mentions_on(self._line)[0]
            is_second = (mention := self._program.mention_at(span[0])) and mention.number == 1
            span = first.span if is_second and first.word.kind == "name" else span  # the verb is misspelt
        yield Fix(f"Change {self._buffer.text[span[0] : span[1]]} to {name}", [(span, name)])

    def _close_string(self, quote: str) -> Iterator[Fix]:
        """Before the brackets that the line still has to close."""
        column = self._span[0] - self._line_start
        before = _STRING_OR_COMMENT.sub("", self._text[:column])
        closers = before.count("(") - before.count(")")
        tail = re.search(rf"(?:,\s*NL\s*)?\){{0,{max(closers, 0)}}}\s*$", self._text[column + 1 :], re.IGNORECASE)
        end = self._span[0] + 1 + (tail.start() if tail else 0)
        yield Fix(f"End the string with {quote}", [((end, end), quote)])

    def _retype(self) -> Iterator[Fix]:
        code = _STRING_OR_COMMENT.finditer(self._text)
        kept = {index for found in code for index in range(*found.span())}
        changed = ((index, old.translate(_TYPOGRAPHY)) for index, old in enumerate(self._text) if index not in kept)
        start = self._line_start
        edits = [((start + index, start + index + 1), new) for index, new in changed if new != self._text[index]]
        yield Fix("Use plain quotes and dashes", edits)

    def _close_block(self, closer: str) -> Iterator[Fix]:
        """In place of a closer of the wrong kind, or else after the lines that are indented under the opener."""
        if stray := self._stray_closer():
            yield Fix(f"Change {self._buffer.text[stray[0] : stray[1]]} to {closer}", [(stray, closer)])
            return
        lines, indent = self._buffer.lines, _indent_of(self._text)
        opener = self._program.mention_at(self._span[0])
        last = self._buffer.line_of(opener.base + opener.words[-1].start) if opener else self._line - 1
        for number in range(last + 1, len(lines)):
            words = lines[number].upper().replace(":", " ").split()
            goes_on = words[:1] in (["ELSE"], ["CASE"], ["WHEN"], ["CATCH"], ["CYCLE"])
            depth = len(_indent_of(lines[number]))
            if words and not words[0].startswith("--"):
                if depth < len(indent) + (not goes_on):
                    break
                last = number
        end = self._buffer.starts[last] + len(lines[last])
        yield Fix(f"Close it with {closer} after line {last + 1}", [((end, end), f"\n{indent}{closer}")])

    def _stray_closer(self) -> Span | None:
        """The next one in this routine that has no opener, if it is indented like this line."""
        for each in self._program.diagnostics:
            if each.place and each.place.line > self._line and _NO_OPENER.fullmatch(each.message):
                is_level = _indent_of(self._buffer.lines[each.place.line - 1]) == _indent_of(self._text)
                if is_level and self._scopes.routine_at(each.place.line) == self._scopes.routine_at(self._line):
                    return underlined(self._buffer, each)
        return None

    def _append(self, word: str) -> Iterator[Fix]:
        if self._message == "the line ends too early":
            end = self._span[1]
            yield Fix(f"Add {word}", [((end, end), word.strip("'") if "'" in word else f" {word}")])

    def _round(self) -> Iterator[Fix]:
        at = self._line, self._span[0] - self._line_start + 1
        nodes = s.walk(item for item in self._program.items if item.at[0] == self._line)
        if value := next((node for node in nodes if isinstance(node, s.Expression) and node.at == at), None):
            start, end = value.range
            for name in ("ROUND", "TRUNC"):
                yield Fix(f"Use {name}", [((start, start), f"{name}("), ((end, end), ")")])

    def _allow_moves(self) -> Iterator[Fix]:
        for name, _ in self._program.tree.header.attributes:
            if name.text.upper() == "NOHOLD":
                yield Fix("Change NOHOLD to HOLD", [(name.range, "HOLD")])

    def _declare(self, name: str) -> Iterator[Fix]:
        mention = self._program.mention_at(self._span[0])
        if mention is None or not self._scopes.is_among_statements(self._line):
            return
        words, number = mention.words, mention.number
        following = text_at(words, number + 1)
        if following in ("(", "[", ".") or len(words) == 1:
            return
        for type_ in self._types_for(mention.words, number):
            region = self._scopes.routine_at(self._line)
            is_taught = type_ == "POSITION" and following != ":="  # only a program's own variables are saved
            yield Fix(
                f"Declare {name} : {type_}", [self._declaration(f"{name} : {type_}", None if is_taught else region)]
            )

    def _types_for(self, words: Statement, number: int) -> tuple[str, ...]:
        before = words[number - 1].keyword if number else ""
        if before == "FOR" and text_at(words, number + 1) == ":=":
            return ("INTEGER",)
        if before in ("TO", "NEAR", "VIA") and words[0].keyword.startswith("MOVE"):
            return "POSITION", "JOINTPOS"
        if text_at(words, number + 1) != ":=" or number + 2 >= len(words):
            return _USUAL_TYPES
        value, last = words[number + 2], len(words) - 1
        is_one_term = number + 2 == last or opener_before(words, last) in (number + 2, number + 3)
        meaning = meaning_of(self._scopes, words, number + 2, self._line)
        kind = _TYPES_OF_VALUES.get(value.text.upper()) or (meaning.type.leaf.kind if meaning else value.kind.upper())
        if kind == "NUMBER":
            kind = "INTEGER" if value.text.isdigit() else "REAL"
        if (is_one_term or kind == "JOINTPOS") and kind in (*_USUAL_TYPES, "STRING", "JOINTPOS", "VECTOR", "XTNDPOS"):
            return (_STRING_TYPE if kind == "STRING" else kind,)
        return _USUAL_TYPES

    def _declaration(self, text: str, region: Region | None) -> Edit:
        """After the last variable above the first body, or else in a section of its own."""
        first_body = next((each.first for each in self._scopes.routines if each.begin), self._scopes.begin)
        first, last = (region.first, region.begin) if region else (0, first_body)
        items = (item for item in self._program.items if first < item.at[0] < last)
        variables = [n for n in items if isinstance(n, s.Variables) and not self._scopes.record_at(n.at[0])]
        if variables:
            line = self._buffer.line_of(variables[-1].range[1])
            end = self._buffer.starts[line] + len(self._buffer.lines[line])
            return (end, end), f"\n{_indent_of(self._buffer.lines[line]) or INDENT}{text}"
        while self._buffer.lines[last - 2].lstrip().startswith("--"):  # it belongs to what follows
            last -= 1
        start = self._buffer.offset_of(last, 1)
        return (start, start), f"VAR\n{INDENT}{text}\n"


def _indent_of(line: str) -> str:
    return line[: len(line) - len(line.lstrip())]
