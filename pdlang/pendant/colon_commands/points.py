"""The colon commands that teach, change and save points."""

import re

from pdlang.language.types import TARGET_KINDS
from pdlang.pendant.colon_commands.arguments import LABEL, with_last_word, with_move_options
from pdlang.pendant.forms import form, misuse, number
from pdlang.pendant.route import ShowRoute
from pdlang.teach.commands import moving, points, undoing
from pdlang.teach.service import PendantCommand

_WHOLE_LABEL = r"\w++(?:\s*+\.\s*+\$?\w++|\s*+\[[^][]*+\])*+"
_TWO_LABELS = re.compile(rf"({_WHOLE_LABEL})\s+({_WHOLE_LABEL})")
_LABEL_AND_NUMBER = re.compile(rf"({_WHOLE_LABEL})(?:\s+([0-9]{{1,9}}))?")
_TWO_LABELS_AND_MARGIN = re.compile(rf"{_TWO_LABELS.pattern}(?:\s+(\S+?)\s*(?:mm)?)?")


@form("Points", ":teach NAME [jointpos]")
def _teach(text: str) -> PendantCommand:
    """Give a point the place where the arm stands.

    NAME may be a part of a variable: slot[2], grid[1, 2], bin.above or seam.NODE[3]. A new name becomes
    a POSITION, or an XTNDPOS if the arm has auxiliary axes, or a JOINTPOS if you say so.
    """
    if not text:
        raise misuse("teach", "the point needs a name")
    return points.Teach(*with_last_word(text, TARGET_KINDS))


@form("Points", ":points [NAME]")
def _points(text: str) -> PendantCommand:
    """List the points, and those that the program still lacks.

    With a NAME, only those of that array, record or path.
    """
    return points.ListPoints(text)


@form("Points", ":goto NAME [linear] [taught]")
def _goto(text: str) -> PendantCommand:
    """Move to a point at jog speed, by its joints or in a line.

    It uses the frames in force, as a program would. With taught, it uses those in which the point was taught.
    """
    label, options = with_move_options(text)
    if not LABEL.fullmatch(label):
        raise misuse("goto")
    return moving.GoTo(label, "LINEAR" in options, "TAUGHT" in options)


@form("Points", ":delete NAME")
def _delete(text: str) -> PendantCommand:
    """Delete a point, a node, or all the points of a variable.

    The nodes after a deleted one close up.
    """
    if not LABEL.fullmatch(text):
        raise misuse("delete")
    return points.Delete(text)


@form("Points", ":rename OLD NEW")
def _rename(text: str) -> PendantCommand:
    """Give the taught values of OLD to NEW, which must have none.

    The text of the program is not changed.
    """
    names = _TWO_LABELS.fullmatch(text)
    if names is None:
        raise misuse("rename")
    return points.Rename(names[1], names[2])


@form("Points", ":route FROM TO [MARGIN]")
def _route(text: str) -> PendantCommand:
    """Print the moves from one point to another, clear of everything.

    MARGIN is in mm, and 20 by default. Doors and parts count as they stand now. The arm does not move.
    """
    found = _TWO_LABELS_AND_MARGIN.fullmatch(text)
    if found is None:
        raise misuse("route")
    return ShowRoute(found[1], found[2], number("route", found[3]) if found[3] else None)


@form("Points", ":undo")
def _undo(_: str) -> PendantCommand:
    """Take back the last change to the points, or the last :touch."""
    return undoing.Undo()


@form("Points", ":redo")
def _redo(_: str) -> PendantCommand:
    """Make again the change that :undo has taken back."""
    return undoing.Redo()


@form("Points", ":save [NAME]")
def _save(text: str) -> PendantCommand:
    """Write the points to the program's .lsv, or to a new NAME.lsv.

    The earlier file is kept as .lsv.bak, and each value that is replaced goes into the :history.
    What others have saved meanwhile stays in the file. A calibrated frame goes into the cell file.
    """
    return points.Save(points.program_named(text) if text else None)


@form("Points", ":history [NAME]")
def _history(text: str) -> PendantCommand:
    """List the values that saves have replaced or deleted."""
    return points.ShowHistory(text)


@form("Points", ":restore NAME [NUMBER]")
def _restore(text: str) -> PendantCommand:
    """Bring back a value from the :history, by default the latest."""
    found = _LABEL_AND_NUMBER.fullmatch(text)
    if found is None:
        raise misuse("restore")
    return points.Restore(found[1], int(found[2] or 1))


@form("Points", ":reload")
def _reload(_: str) -> PendantCommand:
    """Read the points file again, keeping the unsaved points."""
    return points.Reload()


@form("Points", ":recover [discard]")
def _recover(text: str) -> PendantCommand:
    """Bring back the points that an earlier pendant left unsaved."""
    if text.lower() not in ("", "discard"):
        raise misuse("recover")
    return points.Recover(discard=bool(text))


@form("Points", ":record [NAME|clear]")
def _record(text: str) -> PendantCommand:
    """Turn what you have typed into the program NAME.pdl.

    Alone it shows that program so far, and with clear it starts it afresh. Statements that failed are
    left out. A run of jogs becomes one joint move, to the point that you taught there.
    """
    if text.lower() == "clear":
        return points.ClearRecording()
    return points.WriteRecording(points.program_named(text)) if text else points.ShowRecording()
