"""The colon commands that calibrate and keep tools and user frames."""

from pdlang.pendant.colon_commands.arguments import LABEL
from pdlang.pendant.forms import form, misuse, number
from pdlang.teach.commands import frames
from pdlang.teach.service import PendantCommand

_FRAME_WORDS = {"tool": "TOOL", "frame": "UFRAME", "uframe": "UFRAME", "user": "UFRAME", "base": "BASE"}


@form("Frames", ":calibrate tool|frame [NAME]")
def _calibrate(text: str) -> PendantCommand:
    """Find $TOOL or $UFRAME by touching points, step by step.

    :save then keeps it in the cell file or, with a NAME, as that point.
    :calibrate cancel gives up the calibration, or takes back a result that is not yet saved.
    """
    word, *into = text.split(maxsplit=1) or [""]
    if text.lower() == "cancel":
        return frames.CancelCalibration()
    if (frame := _frame_named(word)) not in ("TOOL", "UFRAME"):
        raise misuse("calibrate")
    return frames.Calibrate(frame, "".join(into))


@form("Frames", ":touch [NUMBER]")
def _touch(text: str) -> PendantCommand:
    """Note where the arm stands, for the calibration.

    With a NUMBER, it replaces that touch.
    """
    if text and not (text.isdecimal() and number("touch", text) >= 1):
        raise misuse("touch")
    return frames.Touch(round(number("touch", text or "0")))


@form("Frames", ":keep tool|frame|base")
def _keep(text: str) -> PendantCommand:
    """Write $TOOL, $UFRAME or $BASE, as it is now, to the cell file."""
    if not (frame := _frame_named(text)):
        raise misuse("keep")
    return frames.KeepFrame(frame)


@form("Frames", ":use NAME")
def _use(text: str) -> PendantCommand:
    """Put in force the frames in which a point was taught."""
    if not LABEL.fullmatch(text):
        raise misuse("use")
    return frames.UseFrames(text)


@form("Frames", ":reframe [NAME] stay|follow")
def _reframe(text: str) -> PendantCommand:
    """Carry points over to the frames in force.

    With stay, a point gets new numbers, and the arm goes where it went before. With follow, it keeps its
    numbers, and so moves with the new frame. Without a NAME, it is for all that were taught in other frames.
    """
    *label, how = text.rsplit(maxsplit=1) or [""]
    if how.lower() not in ("stay", "follow"):
        raise misuse("reframe")
    return frames.Reframe("".join(label), stays=how.lower() == "stay")


def _frame_named(word: str) -> str:
    """The name of its $variable, or nothing."""
    return _FRAME_WORDS.get(word.lower().removeprefix("$"), "")
