import runpy

from pygments import token
from support.running import ROOT

from pdlang.language.pygments_lexer import Pdl2Lexer


def test_pygments_gets_every_character_and_tells_names_from_keywords():
    text = "for step := 1 TO 0x1F STEP 2 do  -- è\n  a := pos(1, -2., 3, 4, 5, 6, 'W'); $DOUT[1] := ON ?\nb : real\n"
    found = list(Pdl2Lexer().get_tokens(text))
    assert "".join(spelling for _, spelling in found) == text
    expected = {"for": token.Keyword, "step": token.Name, "STEP": token.Keyword, "0x1F": token.Number}
    expected |= {"-- è": token.Comment.Single, "pos": token.Name.Builtin, "2.": token.Number, "'W'": token.String}
    expected |= {"$DOUT": token.Name.Variable.Global, "ON": token.Name.Constant, "?": token.Error}
    expected |= {"real": token.Keyword.Type, ";": token.Punctuation, ":=": token.Operator}
    assert {spelling: kind for kind, spelling in found if spelling in expected} == expected


def test_the_textmate_grammar_is_that_of_the_tables():
    script = runpy.run_path(ROOT / "grammar/vscode/write_grammar.py")
    assert script["GRAMMAR"].read_text("utf-8") == script["grammar"](), "run grammar/vscode/write_grammar.py"
