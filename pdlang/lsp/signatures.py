"""The parameters of the call that is being typed."""

import re

from lsprotocol import types as lsp

from pdlang.lsp.completion import words_before
from pdlang.lsp.descriptions import describe
from pdlang.project.meanings import meaning_of
from pdlang.project.scopes import Scopes


def signature_help(scopes: Scopes, line: int, before: str) -> lsp.SignatureHelp | None:
    """`before` is the line up to the cursor."""
    words = words_before(before)
    opened: list[list[int]] = []  # for each open bracket, the number of its word and the commas in it so far
    for number, word in enumerate(words):
        if word.kind == "stray" and word.text in "'\"":  # the rest is in a string
            break
        if word.text in ("(", "[", "{"):
            opened.append([number, 0])
        elif word.text in (")", "]", "}") and opened:
            opened.pop()
        elif word.text == "," and opened:
            opened[-1][1] += 1
    for number, commas in reversed(opened):
        is_call = number and words[number].text == "(" and words[0].keyword != "ROUTINE"
        meaning = meaning_of(scopes, words, number - 1, line) if is_call else None
        if meaning and meaning.kind in ("routine", "built-in"):
            forms = [_signature(code, prose, commas) for code, prose in describe(meaning)]
            active = next(
                (n for n, form in enumerate(forms) if (form.active_parameter or 0) < len(form.parameters or ())), 0
            )
            return lsp.SignatureHelp(forms, active, forms[active].active_parameter)
    return None


def _signature(code: str, prose: str, commas: int) -> lsp.SignatureInformation:
    label = code.removeprefix("ROUTINE ").partition(" EXPORTED FROM ")[0]
    start, end = label.find("(") + 1, label.rfind(")")
    spans = [found.span() for found in re.compile(r"[^;\s][^;]*").finditer(label, start, end)] if start else []
    repeats = bool(spans) and "..." in label[spans[-1][0] :]
    active = min(commas, len(spans) - 1) if repeats else commas
    return lsp.SignatureInformation(label, prose or None, [lsp.ParameterInformation(span) for span in spans], active)
