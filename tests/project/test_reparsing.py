import random

import pytest
from support.running import ROOT

from pdlang.errors import CheckError, Source
from pdlang.language.findings import Findings
from pdlang.language.syntax.tree import parse_program
from pdlang.project import reparsing

INSERTIONS = [*"\n\n\n,;\\('", "", "", "\nWITH ", ",\n$X = 1", "\n-- a\n", "\nENDMOVE\n", "MOVE TO a,\n", "\nEND\n"]


def outcome(parse, text):
    findings = Findings(Source("demo", text))
    try:
        tree = parse(findings)
    except CheckError:
        return None
    mistakes = [(each.place[1:], each.message, each.hint) for each in findings.in_order()]
    return repr([tree.header, tree.declarations, tree.body]), tree.doubtful_names, mistakes


def test_after_any_edit_the_tree_is_that_of_a_fresh_parse(monkeypatch):
    monkeypatch.setattr(reparsing, "_LINES_PER_PIECE", 1)  # so that every edit is beside a cut
    dice, compared = random.Random(1), 0
    for name in ("tests/spec/moves/frames.pdl", "programs/pack.pdl", "tests/spec/builtins/paths.pdl"):
        text, reparser = (ROOT / name).read_text("utf-8"), reparsing.Reparser()
        for _ in range(25):
            start = dice.choice([dice.randrange(len(text)), text.find("\n", dice.randrange(len(text) - 1))])
            text = text[:start] + dice.choice(INSERTIONS) + text[start + dice.choice([0, 0, 1, 7]) :]
            again = outcome(reparser.parse, text)
            if fresh := outcome(parse_program, text):
                compared += 1
                assert again == fresh, text
    assert compared > 40


@pytest.mark.parametrize(("old", "new"), [("DELAY 2", "WITH $X = 2"), ("TO a", "TO a \\"), ("TO a", "TO a,")])
def test_an_edit_that_joins_two_lines(monkeypatch, old, new):
    monkeypatch.setattr(reparsing, "_LINES_PER_PIECE", 1)
    text, reparser = "PROGRAM demo\nBEGIN\nMOVE TO a\nDELAY 2\nEND demo", reparsing.Reparser()
    for each in (text, text.replace(old, new), text):
        assert outcome(reparser.parse, each) == outcome(parse_program, each)


def test_a_keystroke_parses_only_the_pieces_around_it():
    text, reparser = (
        "PROGRAM demo\nBEGIN\n" + "".join(f"DELAY {n}\n" for n in range(500)) + "END demo",
        reparsing.Reparser(),
    )
    outcome(reparser.parse, text)
    before = set(reparser.pieces)
    outcome(reparser.parse, text.replace("DELAY 250", "\nDELAY 2500"))
    assert 0 < sum(piece.line_count for piece in reparser.pieces if piece not in before) < 50
