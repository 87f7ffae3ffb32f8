"""Each program's working folder. It only completes names: the sandbox judges them when a file is opened."""

import re

from pdlang.errors import RunError
from pdlang.language.device_names import DISKS, device_and_path
from pdlang.language.limits import MAX_STRING
from pdlang.runtime.vm.task import Task

_ABSOLUTE = re.compile(r"[/\\]|.:")


class WorkingFolders:
    def __init__(self) -> None:
        self._parts: dict[Task, list[str]] = {}

    def of(self, task: Task) -> str:
        return _spelt(self._parts.get(task, []))

    def change(self, task: Task, name: str) -> None:
        device, path = device_and_path(name)
        if device not in DISKS or (not device and _ABSOLUTE.match(path)):
            raise RunError(f"{name} is not a folder of UD:", "write it like 'UD:\\\\data', or 'data'")
        parts = [] if device else list(self._parts.get(task, []))
        for part in re.split(r"[/\\]", path):
            if part == ".." and not parts:
                raise RunError(f"{name} lies outside the programs' folder", "--files FOLDER names that folder")
            if part == "..":
                parts.pop()
            elif part not in ("", "."):
                parts.append(part)
        if len(_spelt(parts)) > MAX_STRING:
            raise RunError(f"the name of the folder is over the limit of {MAX_STRING} characters")
        self._parts[task] = parts

    def completed(self, task: Task, name: str) -> str:
        """A name that starts with a device stays as it is."""
        device, path = device_and_path(name)
        parts = self._parts.get(task)
        return _spelt([*parts, path]) if parts and path and not (device or _ABSOLUTE.match(path)) else name

    def forget(self, task: Task) -> None:
        self._parts.pop(task, None)


def _spelt(parts: list[str]) -> str:
    return "\\".join(["UD:", *parts])
