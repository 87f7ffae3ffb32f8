"""How numba compiles the servo loop, stores it, and tells the user of the wait."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any, TypeVar, cast

import numba
from numba.core import event
from numba.core.caching import FunctionCache

Function = TypeVar("Function", bound=Callable[..., Any])

# Nothing in the loop allocates, so it can do without numba's reference counts, which cost more than the arithmetic.
_OPTIONS: dict[str, Any] = {
    "_nrt": False,
    "no_cfunc_wrapper": True,
    "error_model": "numpy",
    "fastmath": {"contract", "arcp", "reassoc", "nsz"},
}


def inner(function: Function) -> Function:
    """Called only from compiled code, and stored as part of it."""
    options: dict[str, Any] = _OPTIONS | {"no_cpython_wrapper": True}
    return cast(Function, numba.njit(**options)(function))


def compiled(function: Function) -> Function:
    """Stored beside the source, or else in the user's cache folder, or else not at all."""
    dispatcher: Any = numba.njit(**_OPTIONS)(function)
    with suppress(RuntimeError):  # numba finds no folder to write to
        dispatcher._cache = _Store(function)  # type: ignore[no-untyped-call]
    return cast(Function, dispatcher)


class _Store(FunctionCache):
    def load_overload(self, sig: Any, target_context: Any) -> Any:
        """numba would first load all that it needs to compile, scipy included, which doubles the start of a run."""
        with suppress(OSError):
            return self._load_overload(sig, target_context)  # type: ignore[no-untyped-call]


class _FirstCompile(event.Listener):
    def __init__(self, notify: Callable[[str], None], message: str) -> None:
        self._notify = notify
        self._unsaid = [message]

    def on_start(self, event: event.Event) -> None:
        while self._unsaid:
            self._notify(self._unsaid.pop())

    def on_end(self, event: event.Event) -> None:
        """Nothing more to say."""


@contextmanager
def announcing_compilation(notify: Callable[[str], None], function: Any) -> Iterator[None]:
    """`function` is one of those that may be compiled meanwhile."""
    if isinstance(function._cache, _Store):
        later = "later runs use the stored result"
    else:
        later = "to store the result for later runs, set NUMBA_CACHE_DIR to a folder that can be written"
    listener = _FirstCompile(notify, f"compiling the servo loop, which takes some seconds; {later}")
    with event.install_listener("numba:compile", listener):
        yield
