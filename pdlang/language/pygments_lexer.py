"""Colours for PDL2 in Pygments, and so in Sphinx, MkDocs and Jupyter."""

from collections.abc import Iterator
from typing import Any, ClassVar

from pygments import token
from pygments.lexer import Lexer

_TOKEN_TYPES = {
    "keyword": token.Keyword,
    "type": token.Keyword.Type,
    "built-in": token.Name.Builtin,
    "constant": token.Name.Constant,
    "name": token.Name,
    "variable": token.Name.Variable.Global,
    "number": token.Number,
    "string": token.String,
    "symbol": token.Operator,
    "comment": token.Comment.Single,
    "blank": token.Whitespace,
    "stray": token.Error,
}
_PUNCTUATION = frozenset("()[]{},;.")


class Pdl2Lexer(Lexer):
    """It uses pdlang's own parser, so a keyword that serves as a name is coloured as a name."""

    name = "PDL2"
    aliases: ClassVar = ["pdl2", "pdl"]
    filenames: ClassVar = ["*.pdl", "*.PDL"]
    mimetypes: ClassVar = ["text/x-pdl2"]

    def get_tokens_unprocessed(self, text: str) -> Iterator[tuple[int, Any, str]]:
        # Pygments imports every plug-in to look for any lexer, so the parser waits until here.
        from pdlang.language.glossary import predefined_names
        from pdlang.language.syntax.statements import statements
        from pdlang.language.syntax.tokens import tokenise

        def between(start: int, end: int) -> Iterator[tuple[int, Any, str]]:
            if text[start:end].isspace():
                yield start, token.Whitespace, text[start:end]
            elif start < end:
                for each in tokenise(text[start:end]):
                    yield start + each.start, typed(each.kind, each.text), each.text

        def typed(kind: str, spelling: str) -> Any:
            if kind == "name":
                kind = predefined_names().get(spelling.upper(), kind)
            return token.Punctuation if spelling in _PUNCTUATION else _TOKEN_TYPES.get(kind, token.Text)

        end = 0
        for word in (word for statement in statements(text) for word in statement):
            yield from between(end, word.start)
            yield word.start, typed(word.kind, word.text), word.text
            end = word.end
        yield from between(end, len(text))
