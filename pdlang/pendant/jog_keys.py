"""Jogging with the arrow keys."""

from collections.abc import Callable

from prompt_toolkit.filters import Condition
from prompt_toolkit.key_binding import KeyBindings, KeyPressEvent

from pdlang import Jogger
from pdlang.pendant.status import Row

_STEPS = (0.1, 0.5, 1.0, 5.0, 10.0, 50.0)


class JogKeys:
    """`send` takes a :jog command. While `is_active`, no key types any text."""

    def __init__(self, jogger: Jogger, send: Callable[[str], None]) -> None:
        self.is_active = False
        self._jogger, self._send = jogger, send
        self._frames = ("joint", *jogger.frames)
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
            event.current_buffer.insert_text(":teach " if event.data == "t" else ":")

        return bindings

    def prompt(self) -> Row:
        row: Row = [("class:prompt", f"jog {self._frames[self._frame]:5} ")]
        row += [("reverse bold" if axis == self._chosen else "", f" {axis} ") for axis in self._axes]
        row.append(("", f"  step {_STEPS[self._step]:g} {self._jogger.unit_of(self._chosen)}\n"))
        return [
            *row,
            ("class:comment nobold", "Left/Right move   Up/Down axis   Tab frame   +/- step   t teach   Enter done "),
        ]

    @property
    def _axes(self) -> list[str]:
        return self._jogger.cartesian_axes if self._frame else self._jogger.joint_axes

    @property
    def _chosen(self) -> str:
        return self._axes[self._axis % len(self._axes)]

    def _choose(self, axis: int = 0, frame: int = 0, step: int = 0) -> None:
        self._axis = (self._axis + axis) % len(self._axes)
        self._frame = (self._frame + frame) % len(self._frames)
        self._step = min(max(self._step + step, 0), len(_STEPS) - 1)

    def _jog(self, direction: int) -> None:
        frame = self._frames[self._frame] if self._frame else ""
        self._send(f":jog {self._chosen} {direction * _STEPS[self._step]:g} {frame}")

    def _leave(self) -> None:
        self.is_active = False
