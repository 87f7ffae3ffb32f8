"""Where the $variables of the controller, of an arm and of a program are kept."""

from collections.abc import Callable
from typing import Any

from pdlang.errors import RunError
from pdlang.language.system_variables import system_variables


def check_allowed(name: str, value: Any) -> None:
    if (variable := system_variables().get(name)) and (objection := variable.objection(value)):
        raise RunError(objection)


class Store:
    """The variables of one owner, by name without the $."""

    def __init__(self, owner: str, warn: Callable[[str], None], **values: Any) -> None:
        self.values = {v.name: v.start for v in system_variables().values() if v.owner == owner} | values
        self.computed: dict[str, Callable[[], Any]] = {}
        self.on_change: dict[str, Callable[[], None]] = {}
        self._warn = warn

    def __getitem__(self, name: str) -> Any:
        value = self.computed[name]() if name in self.computed else self.values[name]
        if value is None:
            raise RunError(f"${name} is not supported")
        return value

    def __setitem__(self, name: str, value: Any) -> None:
        check_allowed(name, value)
        variable = system_variables()[name]
        if "x" in variable.traits and value != variable.start:
            self._warn(f"${name} has no effect here")
        self.values[name] = value
        if name in self.on_change:
            self.on_change[name]()


class Unsimulated:
    """Variables that only a real controller gives a meaning. They keep what is assigned, at any index."""

    def __init__(self, warn: Callable[[str], None], name: str = "") -> None:
        self.name = name
        self._warn = warn
        self._parts: dict[Any, Any] = {}

    def __getitem__(self, key: Any) -> Any:
        if key not in self._parts:
            self._parts[key] = Unsimulated(self._warn, self.name or key)
        return self._parts[key]

    def __setitem__(self, key: Any, value: Any) -> None:
        self._warn(f"${self.name or key} has no effect here")
        self._parts[key] = value


def simulated(value: Any) -> Any:
    if isinstance(value, Unsimulated):
        raise RunError(f"reading ${value.name} is not supported: only a real controller knows its value")
    return value
