"""How the formatter spells each word of a statement, and whether it puts a blank before it."""

from collections.abc import Iterable, Iterator

from pdlang.language.syntax import nodes as s
from pdlang.language.syntax.statements import Word
from pdlang.language.types import TYPE_WORDS

_PLACE_WORDS = ("AT", "AFTER", "BEFORE")  # START, VIA or END follows
_NO_BLANK_BEFORE = frozenset(", ; ) ] } [ . .. ::".split())
_NO_BLANK_AFTER = frozenset("( [ { . .. &".split())
_TAKE_A_UNIT = ("WRITE", "READ", "FILE")  # which is no routine, so its bracket stands apart


class Spacing:
    """Most is told by the two words that meet. For the rest, it looks at the nodes."""

    def __init__(self, items: Iterable[s.Node]) -> None:
        self._capitalised: set[int] = set()  # where the keywords start that the grammar reads as names
        self._marker_ends: set[int] = set()
        self._label_ends: set[int] = set()
        self._initial_values: set[int] = set()  # where the types of variables end
        for item in items:
            if isinstance(item, s.Marker):
                self._marker_ends.add(item.range[1])
            elif isinstance(item, s.Label):
                self._label_ends.add(item.range[1])
            elif isinstance(item, s.Header):
                self._capitalised.update(name.range[0] for name, _ in item.attributes)
            elif isinstance(item, s.Declaration):
                types = (node for node in s.walk([item]) if isinstance(node, s.TypeName))
                self._capitalised.update(node.range[0] for node in types if node.name.upper() in TYPE_WORDS)
                if isinstance(item, s.Variables):
                    self._initial_values.add(item.type.range[1])

    def spell(self, words: list[Word]) -> Iterator[tuple[bool, str]]:
        """For each word of a statement: whether a blank goes before it, and its text."""
        before: Word | None = None
        is_sign = awaits_items = False
        depth = 0
        for word in words:
            text = word.text
            if before is None:
                blank = True
            elif text == "(" and (before.end in self._initial_values or (awaits_items and not depth)):
                blank, awaits_items = True, False
            else:
                blank = _would_merge(before, word) or not (is_sign or self._is_tight(before, word))
            if word.kind == "keyword" or word.start in self._capitalised or (before and before.keyword in _PLACE_WORDS):
                text = text.upper()
            yield blank, text
            awaits_items |= word.keyword in _TAKE_A_UNIT and not (before and before.keyword == "CLOSE")
            depth += (text == "[") - (text == "]")
            is_sign = text in ("+", "-") and not word.is_edge and not (before and before.ends_a_value)
            before = word

    def _is_tight(self, before: Word, word: Word) -> bool:
        if before.text == "," and word.text in (",", "}"):  # an empty slot of a JOINTPOS
            return False
        if word.text in _NO_BLANK_BEFORE or before.text in _NO_BLANK_AFTER or word.is_edge:
            return True
        if word.text == "(":
            return before.kind == "name" or before.keyword == "SCAN" or before.text == "]" or self._is_format(before)
        if word.text == ":":
            return word.end in self._marker_ends
        return self._is_format(before)

    def _is_format(self, word: Word) -> bool:
        return word.text == "::" and word.end not in self._label_ends


def _would_merge(before: Word, word: Word) -> bool:
    """Whether the two would be read as something else without a blank, as - - would start a comment."""
    if before.text == word.text == "-":
        return True
    if before.kind == "number" and word.text.startswith("."):
        return word.text == "." or not before.text.isdigit()
    return before.text.endswith((".", ":")) and word.text.startswith(before.text[-1])
