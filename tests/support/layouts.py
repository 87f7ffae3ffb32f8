"""Programs of random syntax in random layouts, and what a formatter must keep of any program."""

import random
import re

from msgspec import Struct

from pdlang.errors import Source
from pdlang.language.findings import Findings
from pdlang.language.syntax import nodes as s
from pdlang.language.syntax.formatter import formatted
from pdlang.language.syntax.tree import parse_program
from pdlang.language.types import SIMPLE, Type

# Words are separated by blanks, and a word in <> stands for one of the forms under its name. ~ ends a line.
FORMS = {
    "name": "a | Bb | step | Arm | c_1",
    "place": "<name> | <name> [ <value> , <value> ] | $Tool . x | <name> . NODE [ 1 ] . $Main_Pos | $DOUT [ <value> ]",
    "atom": """1 | 2. | .5 | 1e-3 | 0x1F | 'it''s -- È🙂' | "a;  b" | <place> | f ( <value> , <value> ) | g ( )
        | ( <value> ) | POS ( 1 , -2. , +3 , 4e1 , 5 , 6 , 'W  T1:1' ) | { 1 , -2 } | { , <value> , , } | ( 1 ) . x""",
    "signed": "<atom> | <atom> | <atom> | - <place> | - - <place> | + - <place> | NOT <atom>",
    "operator": "+ | - | * | / | ** | : | # | @ | DIV | MOD | AND | OR | XOR | SHL",
    "value": "<signed> | <signed> | <signed> | <signed> <operator> <signed>",
    "test": "<value> | <value> <= <value> | <value> <> <value> | <value> = <value>",
    "event": "$DIN [ 1 ] + | $DIN [ 2 ] - OR a > 1 | AT END | TIME 5 AFTER START | ERRORNUM = 3 BY other | START",
    "action": """<place> := <value> | <place> -= <value> | f ( <value> ) | f | DELAY <value> | OPEN HAND 1 FOR ARM [ 2 ]
        | PULSE $DOUT [ 1 ] FOR 5 ADVANCE | ACTIVATE one , two | CANCEL ALL FOR ALL | DISABLE CONDITION [ 1 ]""",
    "statement": """<action> | <action> ; <action> | <action> ; | RETURN ( <value> ) | WAIT FOR <event>
        | top :: <action>
        | WRITE ( <value> :: 8 :: - 2 , NL ) | READ a [ ( 1 ) ] ( b ) | WRITE 1 ( ) | a := <value> \\ ~ + <place>
        | OPEN FILE a ( 'f' , 'r' ) , ~ WITH $FL_BINARY = TRUE , ~ ENDOPEN | MOVE ALONG a [ 1 .. <value> ]
        | MOVE ALONG a [ 1. .. ] | MOVEFLY ARM [ 1 ] LINEAR NEAR <place> BY <value> ADVANCE TIL <event>
        | MOVE TO <place> , ~ WITH $LIN_SPD = <value> , ~ CONDITION [ 1 ] , ~ ENDMOVE
        | MOVE RELATIVE <name> IN TOOL ~ SYNCMOVE ARM [ 2 ] AWAY 5
        | IF <test> THEN ~ <block> ELSE ~ <block> ENDIF | IF <test> THEN <action> ; ENDIF
        | WHILE <test> DO ~ <block> ENDWHILE | REPEAT ~ <block> UNTIL <test>
        | FOR <name> := <value> DOWNTO <value> STEP - 1 DO ~ <block> ENDFOR
        | TRY ~ <block> CATCH ( 1 ) : ~ <block> ENDTRY
        | SELECT <value> OF ~ CASE ( 1 , 2 ) : <action> ~ CASE ( 3 ) : ~ <block> ELSE : ~ <block> ENDSELECT
        | CONDITION [ 1 ] NODISABLE SCAN ( 2 ) : ~ WHEN <event> DO ~ <action> ~ ENDCONDITION""",
    "block": " | <statement> ~ | <statement> ~ <statement> ~",
    "type": "INTEGER | STRING [ 8 ] | ARRAY [ 2 , 3 ] OF POSITION | PATH OF Knot | JOINTPOS FOR ARM [ 2 ]",
    "declaration": """CONST ~ <name> = <value> | VAR <name> , b : <type> NOSAVE ~ c : REAL ( - 1 ) | IMPORT 'lib'
        | TYPE Knot = NODEDEF ~ $MAIN_POS , $Seg_Wait ~ b : <type> ~ ENDNODEDEF | TYPE ~ r = RECORD ; ENDRECORD
        | ROUTINE h ( a : ARRAY [ * , * ] OF REAL ; b : BOOLEAN ( ) ) : <type> EXPORTED FROM other GLOBAL
        | ROUTINE f ~ VAR b : <type> ~ BEGIN ~ <block> END f""",
    "program": """PROGRAM demo NOHOLD , & PA , STACK = 9 ~ <declaration> ~ <declaration> ~ <declaration> ~
        BEGIN ~ <block> CYCLE ~ <block> <block> <block> END demo ~""",
}
KEEP_THEIR_CASE = ("NL", "NODE", "POS", "TRUE", "TOOL", "START")  # names, though in capitals
LINE_ENDS = ["\n"] * 6 + ["--a  'b\n", "\n\n", "\n--  c\n", "\n-- d\n\n"]


def random_words(dice, form="program", depth=0):
    choices = FORMS[form].split("|")
    for word in dice.choice(choices[:1] if depth > 12 else choices).split():
        if word[1:-1] in FORMS:
            yield from random_words(dice, word[1:-1], depth + 1)
        else:
            yield word


def random_program(seed, layout):
    """One seed gives the same words, lines and comments in every layout."""
    dice, spacing, text, before = random.Random(seed), random.Random(layout), "", ""
    # The words of a string with blanks in it are joined again.
    for word in re.findall(r"""'(?:[^']|'')*'|"[^"]*"|\S+""", " ".join(random_words(dice))):
        if word == "~":
            word = "\n" if before == "\\" else dice.choice(LINE_ENDS)
        elif word.isalpha() and word.isupper() and word not in KEEP_THEIR_CASE:
            word = spacing.choice([word, word.lower(), word.title()])
        may_touch = any(each in ("(", ")", "[", "]", "{", "}", ",", ";") for each in (before, word))
        text += spacing.choice([""] * 3 * may_touch + [" ", "   ", "\t"]) + word
        before = word
    return text


def tree_of(text):
    """Without columns and offsets, and with the keywords that the grammar reads as names in capitals."""

    def plain(part):
        if isinstance(part, Struct) and not isinstance(part, Type):
            fields = {name: plain(getattr(part, name)) for name in part.__struct_fields__ if name != "range"}
            fields |= {name: fields[name][0] for name in ("at", "end") if name in fields}
            if isinstance(part, s.TypeName) and part.name.upper() in ("ARRAY", "PATH", *SIMPLE):
                fields["name"] = part.name.upper()
            if isinstance(part, s.Header):
                fields["attributes"] = [(name.text.upper(), plain(value)) for name, value in part.attributes]
            return type(part).__name__, fields
        return [plain(each) for each in part] if isinstance(part, list | tuple) else part

    findings = Findings(Source("demo", text))
    tree = parse_program(findings)
    findings.raise_errors()
    return plain([tree.header, tree.declarations, tree.body]), [each.text.rstrip() for each in tree.comments]


def assert_only_the_layout_changes(text):
    new = formatted(text)
    assert tree_of(new) == tree_of(text), text
    assert re.sub(r"[^\S\r\n]", "", new).upper() == re.sub(r"[^\S\r\n]", "", text).upper(), text
    assert formatted(new) == new, text
    return new


def assert_one_layout(seed):
    new = assert_only_the_layout_changes(random_program(seed, 0))
    assert formatted(random_program(seed, 1)) == new
