"""The commands that start with a colon. Each function turns its arguments into a command for the teaching service."""

import re
from collections.abc import Sequence

from pdlang.language.types import TARGET_KINDS
from pdlang.pendant.forms import form, misuse, number
from pdlang.pendant.help import Help
from pdlang.pendant.route import ShowRoute
from pdlang.teach.commands import debugging, frames, general, moving, paths, points, ports, running, undoing
from pdlang.teach.service import PendantCommand

_LABEL = re.compile(r"\w+\s*(?:[.\[].*)?")
_WHOLE_LABEL = r"\w++(?:\s*+\.\s*+\$?\w++|\s*+\[[^][]*+\])*+"
_TWO_LABELS = re.compile(rf"({_WHOLE_LABEL})\s+({_WHOLE_LABEL})")
_LABEL_AND_NUMBER = re.compile(rf"({_WHOLE_LABEL})(?:\s+([0-9]{{1,9}}))?")
_TWO_LABELS_AND_MARGIN = re.compile(rf"{_TWO_LABELS.pattern}(?:\s+(\S+?)\s*(?:mm)?)?")
_FRAME_WORDS = {"tool": "TOOL", "frame": "UFRAME", "uframe": "UFRAME", "user": "UFRAME", "base": "BASE"}
_RUN_LIMIT = re.compile(r"(?P<cycles>0*[1-9][0-9]{0,8})|(?P<seconds>[0-9]{1,9}(\.[0-9]+)?)\s*s|")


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


@form("Points", ":teach NAME [jointpos]")
def _teach(text: str) -> PendantCommand:
    """Give a point the place where the arm stands.

    NAME may be a part of a variable: slot[2], grid[1, 2], bin.above or seam.NODE[3]. A new name becomes
    a POSITION, or an XTNDPOS if the arm has auxiliary axes, or a JOINTPOS if you say so.
    """
    if not text:
        raise misuse("teach", "the point needs a name")
    return points.Teach(*_with_last_word(text, TARGET_KINDS))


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
    label, options = _with_move_options(text)
    if not _LABEL.fullmatch(label):
        raise misuse("goto")
    return moving.GoTo(label, "LINEAR" in options, "TAUGHT" in options)


@form("Points", ":delete NAME")
def _delete(text: str) -> PendantCommand:
    """Delete a point, a node, or all the points of a variable.

    The nodes after a deleted one close up.
    """
    if not _LABEL.fullmatch(text):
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


@form("Paths", ":append [PATH]")
def _append(text: str) -> PendantCommand:
    """Teach a new last node; alone, of the current path."""
    return paths.AppendNode(text)


@form("Paths", ":insert [NODE]")
def _insert(text: str) -> PendantCommand:
    """Teach a new node; alone, after the current one.

    :insert seam.NODE[2] makes a new node 2, and the later ones move up by one.
    The current node is the one that you last went to or taught.
    """
    return paths.InsertNode(text)


@form("Paths", ":forward [joint|linear] [taught]")
def _forward(text: str) -> PendantCommand:
    """Move to the next node, at jog speed.

    It moves in a line, unless the node is a JOINTPOS or its $MOVE_TYPE is JOINT. taught is as for :goto.
    """
    return _step_to_node("forward", text, 1)


@form("Paths", ":back [joint|linear] [taught]")
def _back(text: str) -> PendantCommand:
    """Move to the node before, at jog speed."""
    return _step_to_node("back", text, -1)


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
    if not _LABEL.fullmatch(text):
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


@form("Running", ":run [CYCLES|SECONDS s]")
def _run(text: str) -> PendantCommand:
    """Start the program, or let it go on.

    :run 3 stops after three rounds of CYCLE, and :run 1.5 s holds after that time.
    If a statement has failed, the program starts again from the top. A program that you have
    edited is loaded again when it starts; if it is still active, :stop it first.
    """
    limit = _RUN_LIMIT.fullmatch(text)
    if limit is None:
        raise misuse("run")
    cycles, seconds = limit["cycles"], limit["seconds"]
    return running.Run(int(cycles) if cycles else None, float(seconds) if seconds else None)


@form("Running", ":hold")
def _hold(_: str) -> PendantCommand:
    """Brake on the path and hold the program, as Ctrl-C does."""
    return running.Hold()


@form("Running", ":start")
def _start(_: str) -> PendantCommand:
    """Go on after a hold or a breakpoint. Also :continue.

    An arm that you have jogged first goes back to where it left the path, by a joint move at jog speed.
    After a fault of the drives, this allows motion again.
    """
    return running.Start()


@form("Running", ":stop")
def _stop(_: str) -> PendantCommand:
    """Brake and end the program, so that :run starts it from the top."""
    return running.Stop()


@form("Running", ":load FILE")
def _load(text: str) -> PendantCommand:
    """Load another program, with its points."""
    if not text:
        raise misuse("load")
    return running.LoadProgram(points.program_named(text))


@form("Debugging", ":step")
def _step(_: str) -> PendantCommand:
    """Run one statement, and go into a routine that it calls.

    The first :step stops before the program's first statement. Each MOVEFLY ends on its point.
    """
    return debugging.StepProgram()


@form("Debugging", ":next")
def _next(_: str) -> PendantCommand:
    """Step over: run one statement, with all that it calls."""
    return debugging.StepProgram(depth=0)


@form("Debugging", ":out")
def _out(_: str) -> PendantCommand:
    """Run until this routine returns."""
    return debugging.StepProgram(depth=-1)


@form("Debugging", ":skip")
def _skip(_: str) -> PendantCommand:
    """Leave out the statement that failed, and stop at the next."""
    return debugging.Skip()


@form("Debugging", ":break [LINE]")
def _break(text: str) -> PendantCommand:
    """Stop before a line; alone, list the breakpoints.

    LINE may also be FILE:LINE or the name of a routine.
    """
    return debugging.AddBreakpoint(text) if text else debugging.ListBreakpoints()


@form("Debugging", ":clear [LINE]")
def _clear(text: str) -> PendantCommand:
    """Remove a breakpoint, or all of them."""
    return debugging.ClearBreakpoints(text)


@form("Debugging", ":watch EXPRESSION")
def _watch(text: str) -> PendantCommand:
    """Keep a value in the status bar, and show it at each stop."""
    return debugging.AddWatch(text)


@form("Debugging", ":unwatch [EXPRESSION]")
def _unwatch(text: str) -> PendantCommand:
    """Remove a watch, or all of them."""
    return debugging.RemoveWatches(text)


@form("Debugging", ":stack")
def _stack(_: str) -> PendantCommand:
    """Show the calls that lead here, and this routine's variables."""
    return debugging.ShowStack()


@form("Debugging", ":source [LINE]")
def _source(text: str) -> PendantCommand:
    """Show the program's lines around where it stands."""
    return debugging.ShowSource(text)


@form("Ports", ":set NAME=VALUE")
def _set(text: str) -> PendantCommand:
    """Set a port, even an input, or a variable: :set DIN[1]=ON."""
    return ports.Assign(*_name_and_value("set", text))


@form("Ports", ":force PORT=VALUE")
def _force(text: str) -> PendantCommand:
    """Keep a port at a value, whatever is written to it."""
    return ports.Force(*_name_and_value("force", text))


@form("Ports", ":release [PORT]")
def _release(text: str) -> PendantCommand:
    """End the forcing of a port, or of all."""
    return ports.Release(text)


@form("Ports", ":ports")
def _ports(_: str) -> PendantCommand:
    """List the ports that have changed or are forced."""
    return ports.ListPorts()


@form("Ports", ":type TEXT")
def _type(text: str) -> PendantCommand:
    """Give a line to a program that READs from the keyboard."""
    return ports.TypeLine(text)


@form("General", ":help [NAME|all]")
def _help(text: str) -> PendantCommand:
    """Explain a command, a built-in or a $variable: :help POS."""
    return Help(text)


@form("General", ":quit")
def _quit(_: str) -> PendantCommand:
    """Brake and leave. It asks if there are unsaved points."""
    return general.Quit()


def _with_last_word(text: str, choices: Sequence[str]) -> tuple[str, str]:
    """Split off the last word, in capitals, if it is one of the choices."""
    match text.rsplit(maxsplit=1):
        case [rest, last] if last.upper() in choices:
            return rest, last.upper()
    return text, ""


def _with_move_options(text: str) -> tuple[str, set[str]]:
    """They may stand in either order."""
    text, last = _with_last_word(text, ("JOINT", "LINEAR", "TAUGHT"))
    text, first = _with_last_word(text, ("JOINT", "LINEAR") if last == "TAUGHT" else ("TAUGHT",))
    return text, {first, last}


def _step_to_node(name: str, text: str, direction: int) -> PendantCommand:
    rest, options = _with_move_options(f"{name} {text}".strip())
    if rest != name:
        raise misuse(name)
    is_linear = "LINEAR" in options if options & {"JOINT", "LINEAR"} else None
    return paths.StepNode(direction, is_linear, "TAUGHT" in options)


def _frame_named(word: str) -> str:
    """The name of its $variable, or nothing."""
    return _FRAME_WORDS.get(word.lower().removeprefix("$"), "")


def _name_and_value(command: str, text: str) -> tuple[str, str]:
    name, _, value = text.partition("=")
    name, value = name.removesuffix(":").strip(), value.strip()
    if not (name and value):
        raise misuse(command)
    return name, value
