"""The entries of a $variable that is a table of records, such as $ON_POS_TBL."""

from collections.abc import Callable
from typing import Any

from pdlang.errors import RunError
from pdlang.language.system_variables import SystemVariable, system_variables


class TableEntry(list[Any]):
    """Programs index it like any record. The runtime reads its fields by name, with `get`."""

    def __init__(self, table: str, **start_values: Any) -> None:
        """`start_values` are for the fields that have none in system_variables.txt."""
        self._fields: tuple[SystemVariable, ...] = system_variables()[table].fields
        self._indexes = {field.name: index for index, field in enumerate(self._fields)}
        self.on_change: Callable[[], None] | None = None  # not called for a POSITION or an array: those change in place
        super().__init__(start_values.get(field.name, field.start) for field in self._fields)

    def __setitem__(self, index: Any, value: Any) -> None:
        field = self._fields[index]
        if objection := f"{field.name} is read-only" if "r" in field.traits else field.objection(value):
            raise RunError(objection)
        super().__setitem__(index, value)
        if self.on_change:
            self.on_change()

    def get(self, name: str) -> Any:
        return self[self._indexes[name]]

    def put(self, name: str, value: Any) -> None:
        """For the runtime, which may also write a read-only field."""
        super().__setitem__(self._indexes[name], value)
