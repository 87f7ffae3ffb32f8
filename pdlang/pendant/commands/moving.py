"""Moving the arm."""

from typing import TYPE_CHECKING

from pdlang import PdlError
from pdlang.pendant.commands import Waits, command, misuse, number

if TYPE_CHECKING:
    from pdlang.pendant.session import Session


@command(":jog [AXIS AMOUNT [FRAME]]")
def jog(session: "Session", text: str) -> Waits:
    """Move by a step; alone, jog with the arrow keys.

    AXIS is j1, j2, ... for a joint, x, y or z along a frame, or rx, ry or rz about it.
    AMOUNT is in degrees or mm. FRAME is base, tool or user; :frame sets the default.
    :jog j1 10 turns the first axis, and :jog z -5 tool backs the tool off.
    """
    words = text.lower().split()
    if not words and not session.is_script:
        session.wants_jog_keys = True
        return
    if len(words) not in (2, 3):
        raise misuse("jog", "a jog needs an axis and an amount, as in :jog z -5")
    frame = words[2].replace("uframe", "user") if words[2:] else session.frame
    yield session.bench.jogger.jog(words[0], number("jog", words[1]), frame)


@command(":frame base|tool|user")
def frame(session: "Session", text: str) -> None:
    """Choose the frame of :jog x, y, z, rx, ry and rz."""
    if text.lower() not in session.bench.jogger.frames:
        raise misuse("frame", f"the frame is {session.frame}; name another")
    session.frame = text.lower()


@command(":where")
def where(session: "Session", _: str) -> None:
    """Show the joints, the pose and the frames in force."""
    console, status = session.bench.console, session.bench.status()
    rows = [(name, console.show(name)) for name in ("ARM_JNTP", "ARM_POS", "$TOOL", "$UFRAME", "$BASE")]
    near = f"; near a singularity: {', '.join(status.singularities)}" * bool(status.singularities)
    session.output.table([*rows, ("manipulability", f"{status.manipulability:.3g}{near}")])


@command(":override PERCENT", urgent=True)
def override(session: "Session", text: str) -> None:
    """Set $GEN_OVR, which scales all motion at once."""
    percent = number("override", text)
    if not 1 <= percent <= 100:
        raise PdlError(f"the override must be from 1 to 100, not {text}", hint=":hold stops the arm")
    session.bench.assign("$GEN_OVR", round(percent))


@command(":cap PERCENT", urgent=True)
def cap(session: "Session", text: str) -> None:
    """Set the speed cap, which no program can raise.

    A real arm starts with a cap of 10.
    """
    session.bench.controller.speed_cap = number("cap", text)


@command(":arm NUMBER")
def arm(session: "Session", text: str) -> None:
    """Choose the arm to jog, to teach and to move."""
    if not text.isdecimal():
        raise misuse("arm")
    session.bench.choose_arm(round(number("arm", text)))
