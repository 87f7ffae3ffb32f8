"""The screen. Every window writes to it, one line after another."""

from collections.abc import Callable

from pdlang.errors import RunError
from pdlang.language.device_names import STANDARD_WINDOW, device_and_path, is_standard

MOST_WINDOWS = 256


class Screen:
    def __init__(self, emit: Callable[[str], None]) -> None:
        self._emit = emit
        self._line_is_open = False
        self._own_windows: set[str] = set()

    def show(self, text: str) -> None:
        self._line_is_open = not text.endswith("\n") if text else self._line_is_open
        self._emit(text)

    def end_line(self) -> None:
        """Text that a real screen would show elsewhere starts on a line of its own."""
        if self._line_is_open:
            self.show("\n")

    def has_window(self, name: str) -> bool:
        device, path = device_and_path(name)
        return not path and (device in self._own_windows or STANDARD_WINDOW.fullmatch(device) is not None)

    def add_window(self, name: str) -> None:
        if self.has_window(name):
            return
        device, path = device_and_path(name)
        if path or is_standard(device):
            raise RunError(f"'{name}' cannot be the name of a window", "write it like 'MENU:'")
        if len(self._own_windows) >= MOST_WINDOWS:
            raise RunError(f"there are {MOST_WINDOWS} windows, which is the limit", "delete some with WIN_DEL")
        self._own_windows.add(device)

    def delete_window(self, name: str) -> None:
        self._own_windows.discard(device_and_path(name)[0])
