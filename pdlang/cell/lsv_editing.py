"""Put points into the tree of a .lsv file. Every node that they do not concern keeps its text."""

import re
from collections.abc import Iterable, Sequence

from pdlang.cell.lsv import PART_MARK, Node, Note, Record
from pdlang.cell.lsv_values import FLAGS, QUOTED, WORDS, record_text, value_text
from pdlang.cell.point import Point

_LINE_END = re.compile(r"\r\n?|\n")
_COMMENT_OR_WORD = re.compile(rf"{QUOTED}|--[^\r\n]*|\w+")
_BLANK_REST_OF_LINE = re.compile(r"\A[ \t]*(?:\r\n?|\n)")
_END_OF_FILE = "\x1a"  # as DOS marks it


def with_points(nodes: Sequence[Node], points: Iterable[Point]) -> str:
    """The text of the file, with these points changed, added or (if they have no value) taken out."""
    groups: dict[str, list[Point]] = {}  # by the name of their record
    for point in points:
        groups.setdefault((point.name + point.part).upper(), []).append(point)
    labels = {point.key for group in groups.values() for point in group}
    names = set(groups)
    line_end = next((found[0] for node in nodes if (found := _LINE_END.search(node.text))), "\n")
    texts, at_line_start, follows_removal = [], True, False
    for node in nodes:
        text = _BLANK_REST_OF_LINE.sub("", node.text) if follows_removal else node.text
        follows_removal = follows_removal and not node.text
        if isinstance(node, Note) and node.name.upper() in labels:
            text = ""
        elif isinstance(node, Record) and node.name.upper() in names:
            text = _changed_record(node, groups.pop(node.name.upper(), []))
            follows_removal = not node.text.endswith(("\r", "\n")) and (not text or text.endswith("\n"))
            follows_removal &= at_line_start
            text = _LINE_END.sub(line_end, text if at_line_start else f"\n{text}")
        texts.append(text)
        at_line_start = text.endswith(("\r", "\n")) if text else at_line_start
    whole = "".join(texts)
    body = whole.rstrip(_END_OF_FILE)
    added = "".join(f"{record}\n" for group in groups.values() if (record := _new_record(group)))
    if added and body and not body.endswith(("\r", "\n")):
        added = f"\n{added}"
    return body + added.replace("\n", line_end) + whole[len(body) :]


def _changed_record(old: Record, group: list[Point]) -> str:
    """`group` is empty for the second record of a name."""
    is_part = old.text.lstrip().startswith("--")
    size = len(old.value) if old.is_array else 0
    if not group or old.problem or (old.kind, size) != (group[0].kind, group[0].size):
        # What is not understood, has another type or stands there twice is kept as a comment.
        kept = "".join(f"-- replaced: {line}\n" for line in old.text.splitlines())
        new = _new_record(group, old) if group else ""
        return kept + (f"{new}\n" if new and is_part else new)
    if is_part:
        return f"{new}\n" if (new := _new_record(group)) else ""
    if _is_emptied(old, group):
        return _comments(old.text)
    if old.is_array:
        return _changed_array(old, group)
    [point] = group
    words = _COMMENT_OR_WORD.findall(old.text)[1:]
    flags = " ".join(word for word in words if word.upper() in FLAGS) or "Priv"
    return _comments(old.text) + _notes(group) + record_text(old.name, point.kind, point.value, point.arm, flags)


def _is_emptied(old: Record, group: list[Point]) -> bool:
    values = dict(enumerate(old.value, 1)) if old.is_array else {}
    return all(value is None for value in (values | {point.index: point.value for point in group}).values())


def _changed_array(old: Record, group: list[Point]) -> str:
    texts, comments, done = [], [], 0
    for point in sorted(group, key=lambda point: point.index):
        start, end = old.spans[point.index - 1]
        texts += [old.text[done:start], value_text(point.kind, point.value)]
        comments.append(_comments(old.text[start:end]))
        done = end
    return "".join([*comments, _notes(group), *texts, old.text[done:]])


def _new_record(group: list[Point], old: Record | None = None) -> str:
    """With its notes. An array of another length keeps the elements of `old` that still fit."""
    first = group[0]
    if first.size:
        earlier = old.value if old and old.is_array and old.kind == first.kind else []
        values = dict(enumerate(earlier, 1)) | {point.index: point.value for point in group}
        elements = (value_text(first.kind, values.get(index)) for index in range(1, first.size + 1))
        return _notes(group) + "\n ".join([f"{first.name} A{WORDS[first.kind]}[{first.size}] Priv", *elements])
    if first.value is None:
        return ""
    if first.part:
        value = value_text(first.kind, first.value).replace("\n", " ")
        return f"{_notes(group)}{PART_MARK} {first.label} {WORDS[first.kind]} {value}"
    return _notes(group) + record_text(first.name, first.kind, first.value, first.arm)


def _notes(group: list[Point]) -> str:
    return "".join(f"-- {point.label} was taught with {point.frames}\n" for point in group if point.frames)


def _comments(text: str) -> str:
    return "".join(f"{found}\n" for found in _COMMENT_OR_WORD.findall(text) if found.startswith("--"))
