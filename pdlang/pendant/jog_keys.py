"""Jogging with the arrow keys."""

from collections.abc import Callable

from prompt_toolkit.filters import Condition
from prompt_toolkit.key_binding import KeyBindings, KeyPressEvent

from pdlang.pendant.status import Row
from pdlang.teach.commands.moving import Jog
from pdlang.teach.jogger import Jogger
from pdlang.teach.service import Request
from pdlang.teach.service_thread import ServiceThread

_STEPS = (0.1, 0.5, 1.0, 5.0, 10.0, 50.0)


class JogKeys:
    """While `is_active`, no key types any text."""

    def __init__(self, service: ServiceThread) -> None:
        self.is_active = False
        self._service = service
        self._frames = ("joint", *Jogger.frames)
        self._frame = self._axis = 0
        self._step = _STEPS.index(1.0)

    def bindings(self) -> KeyBindings:
        actions: dict[tuple[str, ...], Callable[[], None]] = {
            ("<any>", "<bracketed-paste>", "backspace"): lambda: None,
            ("left",): lambda: self._jog(-1),
            ("right",): lambda: self._jog(1),
            ("up",): lambda: self._choose(axis=-1),
            ("down",): lambda: self._choose(axis=1),
            ("tab",): lambda: self._choose(frame=1),
            ("s-tab",): lambda: self._choose(frame=-1),
            ("+", "="): lambda: self._choose(step=1),
            ("-",): lambda: self._choose(step=-1),
            ("escape", "enter", "q", "c-d"): self._leave,
        }
        bindings, is_active = KeyBindings(), Condition(lambda: self.is_active)
        for keys, action in actions.items():
            for key in keys:
                bindings.add(key, filter=is_active, eager=key != "<any>")(lambda _, action=action: action())

        @bindings.add(":", filter=is_active)
        @bindings.add("t", filter=is_active)
        def start_command(event: KeyPressEvent) -> None:
            self._leave()
            event.current_buffer.insert_text(":" if event.data == ":" else self._teaching)

        return bindings

    def prompt(self) -> Row:
        row: Row = [("class:prompt", f"jog {self._frames[self._frame]:5} ")]
        row += [("reverse bold" if axis == self._chosen else "", f" {axis} ") for axis in self._axes]
        row.append(("", f"  step {_STEPS[self._step]:g} {self._service.snapshot.axis_units[self._chosen]}\n"))
        return [
            *row,
            ("class:comment nobold", "Left/Right move   Up/Down axis   Tab frame   +/- step   t teach   Enter done "),
        ]

    @property
    def _teaching(self) -> str:
        return ":touch" if self._service.snapshot.guidance else ":teach "

    @property
    def _axes(self) -> list[str]:
        wants_joints = self._frames[self._frame] == "joint"
        return [axis for axis in self._service.snapshot.axis_units if axis.startswith("j") == wants_joints]

    @property
    def _chosen(self) -> str:
        return self._axes[self._axis % len(self._axes)]

    def _choose(self, axis: int = 0, frame: int = 0, step: int = 0) -> None:
        self._axis = (self._axis + axis) % len(self._axes)
        self._frame = (self._frame + frame) % len(self._frames)
        self._step = min(max(self._step + step, 0), len(_STEPS) - 1)

    def _jog(self, direction: int) -> None:
        jog = Jog(self._chosen, direction * _STEPS[self._step], self._frames[self._frame] if self._frame else None)
        self._service.submit_unless_backlog(Request(jog, f":jog {jog.axis} {jog.amount:g}"))

    def _leave(self) -> None:
        self.is_active = False
