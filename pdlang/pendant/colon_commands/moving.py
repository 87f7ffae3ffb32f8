"""The colon commands that jog the arm and set its speed."""

from pdlang.pendant.forms import form, misuse, number
from pdlang.teach.commands import moving
from pdlang.teach.service import PendantCommand


@form("Moving", ":jog [AXIS AMOUNT [FRAME]]")
def _jog(text: str) -> PendantCommand:
    """Move by a step; alone, jog with the arrow keys.

    AXIS is j1, j2, ... for a joint, x, y or z along a frame, or rx, ry or rz about it.
    AMOUNT is in degrees or mm. FRAME is base, tool or user; :frame sets the default.
    :jog j1 10 turns the first axis, and :jog z -5 tool backs the tool off.
    """
    words = text.lower().split()
    if len(words) not in (2, 3):
        raise misuse("jog", "a jog needs an axis and an amount, as in :jog z -5")
    return moving.Jog(words[0], number("jog", words[1]), words[2].replace("uframe", "user") if words[2:] else None)


@form("Moving", ":frame base|tool|user")
def _frame(text: str) -> PendantCommand:
    """Choose the frame of :jog x, y, z, rx, ry and rz."""
    return moving.ChooseFrame(text.lower())


@form("Moving", ":where")
def _where(_: str) -> PendantCommand:
    """Show the joints, the pose and the frames in force."""
    return moving.ShowWhere()


@form("Moving", ":override PERCENT")
def _override(text: str) -> PendantCommand:
    """Set $GEN_OVR, which scales all motion at once."""
    return moving.SetOverride(number("override", text))


@form("Moving", ":cap PERCENT")
def _cap(text: str) -> PendantCommand:
    """Set the speed cap, which no program can raise.

    A real arm starts with a cap of 10.
    """
    return moving.SetSpeedCap(number("cap", text))


@form("Moving", ":arm NUMBER")
def _arm(text: str) -> PendantCommand:
    """Choose the arm to jog, to teach and to move."""
    if not text.isdecimal():
        raise misuse("arm")
    return moving.ChooseArm(round(number("arm", text)))
