"""What the page shows beside the picture. It is read on the service's thread, and shares nothing with it."""

import re
import time
from collections import Counter, deque
from functools import lru_cache
from typing import Any

from pdlang import Onlooker, Pose
from pdlang.errors import Diagnostic, Source, printable
from pdlang.language.syntax.tokens import code_tokens
from pdlang.report.packing import pose_numbers
from pdlang.teach.point_scope import NODE_TARGETS
from pdlang.teach.replies import Answer, Columns, Remark, Reply, ScreenText
from pdlang.teach.service import TeachingService
from pdlang.teach.snapshot import Snapshot

MOST_POINTS = 2000
_MOST_PORTS = 200
_MOST_MESSAGES = 200
_LONGEST_MESSAGE = 4000
_SURVEY_PERIOD_S = 0.5  # between looks at the points, unless something was said
_SURVEY_SHARE = 0.05  # of the thread's time, at most
_NUMBERED_PORT = re.compile(r"\$([A-Za-z]+)\s*\[\s*([0-9]{1,9})\s*\]")


class Panels:
    def __init__(self, service: TeachingService) -> None:
        self._service, self._onlooker = service, Onlooker(service.bench.controller)
        self._messages: deque[dict[str, Any]] = deque(maxlen=_MOST_MESSAGES)
        self._said = 0  # how many messages there have been
        self._is_line_open = False  # on the screen, after a WRITE without NL
        self._points: tuple[int, list[dict[str, Any]]] = 0, []  # with a number that changes when they do
        self._surveyed: tuple[object, float, float] = None, 0.0, 0.0  # in which state, when, and how long it took
        self._named_ports: tuple[object, dict[str, list[str]]] = None, {}
        service.replies.subscribe(self._note)

    def read(self, snapshot: Snapshot) -> dict[str, Any]:
        bench, arm = self._service.bench, snapshot.arm
        robot, frames = bench.jobs.arm.robot, self._onlooker.frames(arm.number - 1)
        self._survey_points(snapshot)
        source = snapshot.place.source if snapshot.place else bench.console.program.source
        return {
            "state": snapshot.state,
            "program": snapshot.program_file,
            "source": source if source.text else None,
            "line": snapshot.place.line if snapshot.place else 0,
            "breakpoints": [line for name, line in bench.debugger.breakpoints if name == source.name],
            "waitsFor": snapshot.waits_for,
            "watches": snapshot.watches,
            "isBusy": snapshot.is_busy,
            "isAtRest": snapshot.is_at_rest,
            "question": snapshot.question,
            "guidance": snapshot.guidance,
            "arm": arm.number,
            "position": arm.position,
            "flags": robot.kinematics.flag_names,
            "singularities": arm.singularities,
            "isOffPath": arm.is_off_path,
            "hands": arm.hands,
            "override": bench.controller.machine.interpreter.variables["GEN_OVR"],
            "frame": self._service.jog_frame,
            "userFrame": pose_numbers(frames.get("UFRAME", Pose())),
            "points": self._points,
            "unsaved": snapshot.unsaved_points + len(snapshot.unsaved_frames),
            "ports": self._ports(snapshot),
            "messages": tuple(self._messages),
        }

    def _survey_points(self, snapshot: Snapshot) -> None:
        state, began_s = (self._said, snapshot.is_busy, snapshot.state, snapshot.unsaved_points), time.monotonic()
        earlier_state, earlier_s, cost_s = self._surveyed
        if began_s < earlier_s + max(cost_s / _SURVEY_SHARE, _SURVEY_PERIOD_S if state == earlier_state else 0.0):
            return
        taught, began_cpu_s = self._service.bench.points, time.thread_time()
        rows = [{"label": label, "value": "", "note": "not taught"} for label in taught.missing()]
        for each in taught.listing():
            notes = {"unsaved": not each.is_saved, "other frames": each.frames_differ, "computed": each.is_computed}
            rows.append({"label": each.label, "value": each.value, "note": ", ".join(filter(notes.get, notes))})
        _name_by_node(rows)
        # In the order of their declarations, so that a row does not move when it is taught.
        order = {name.upper(): number for number, name in enumerate(snapshot.point_names)}
        rows.sort(key=lambda row: (order.get(re.split(r"[.\[]", row["label"])[0].upper(), 0), _indices(row["label"])))
        if rows != self._points[1]:
            self._points = self._points[0] + 1, rows
        self._surveyed = state, began_s, time.thread_time() - began_cpu_s

    def _ports(self, snapshot: Snapshot) -> list[dict[str, Any]]:
        """Those that the program names, and those that have changed."""
        controller, source = self._service.bench.controller, self._service.bench.console.program.source
        key = source, len(controller.machine.interpreter.linker.programs)
        if key != self._named_ports[0]:
            self._named_ports = key, {name: [] for name in _numbered_ports(source)} | self._onlooker.port_names()
        aliases, forced = self._named_ports[1], {port.name for port in snapshot.ports if port.is_forced}
        names = dict.fromkeys([*aliases, *(port.name for port in snapshot.ports)])
        known = [name for name in names if name in controller.ports][:_MOST_PORTS]
        return [
            {
                "name": name,
                "aliases": aliases.get(name, []),
                "value": controller.ports[name],
                "isForced": name in forced,
            }
            | {"isInput": controller.machine.ports[name[1:].partition("[")[0]].is_input}
            for name in sorted(known, key=lambda name: (name.partition("[")[0], _indices(name)))
        ]

    def _note(self, reply: Reply) -> None:
        """A message that grows keeps its `id`, and gets a new `number`."""
        was_open, self._is_line_open = self._is_line_open, False
        match reply:
            case ScreenText():
                kind, text, self._is_line_open = "screen", reply.text, not reply.text.endswith("\n")
            case Answer() | Remark():
                kind, text = "answer" if isinstance(reply, Answer) else "remark", reply.text
            case Columns():
                kind, text = "answer", "\n".join("  ".join(row) for row in reply.rows)
            case Diagnostic():
                kind, text = reply.severity, str(reply).removeprefix("pdlang: ")
            case _:
                return
        if not text:
            self._is_line_open = was_open
            return
        self._said += 1
        goes_on = was_open and kind == "screen"
        earlier: dict[str, Any] = self._messages.pop() if goes_on else {"id": self._said, "text": ""}
        text = (earlier["text"] + printable(text))[-_LONGEST_MESSAGE:]
        self._messages.append({"id": earlier["id"], "number": self._said, "kind": kind, "text": text})


def _name_by_node(rows: list[dict[str, Any]]) -> None:
    """A node's only target stands for the node, so that deleting it leaves no hole in the path."""
    targets = [(row["label"].rpartition(".")[0], row) for row in rows if row["label"].endswith(NODE_TARGETS)]
    counts = Counter(node for node, _ in targets)
    for node, row in targets:
        if counts[node] == 1:
            row["label"] = node


def _indices(label: str) -> list[int]:
    return [int(number) for number in re.findall(r"(?<=[\[, ])[0-9]+", label)]


@lru_cache(maxsize=1)
def _numbered_ports(source: Source) -> list[str]:
    lines = (line for line in source.quotable_text.split("\n") if _NUMBERED_PORT.search(line))
    code = ("".join(token.text for token in code_tokens(line) if token.text[:1] not in "'\"") for line in lines)
    return [f"${bank.upper()}[{int(number)}]" for text in code for bank, number in _NUMBERED_PORT.findall(text)]
