"""One source, two speeds: numerical code that runs as plain Python for a short job, and compiled for a long one.

A kernel is a plain function over numbers, tuples and arrays that numba can compile. An entry is a kernel that Python
calls; the kernels that it calls in turn are found from its code, and need no mark.

    KERNELS = Kernels("the planner")

    @KERNELS.entry
    def total(values: Floats, scale: float) -> float: ...

    total.run(values, 2.0)

An entry's annotations are its compiled signature: float, int, bool, a tuple of these, or a C-contiguous array written
as `Annotated[Array, dtype, dimensions]`. Records (structured dtypes) are the cheapest way to pass many values.

Both speeds give the same bits, so no result depends on when the switch comes. To keep that true, a kernel uses no `**`,
`math.hypot`, comprehension or numpy arithmetic on whole arrays. It never divides by zero, never takes the root of a
negative number, and never passes NaN to `min`, `max` or `math.floor`.
"""

import hashlib
import inspect
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from functools import cached_property
from pathlib import Path
from time import perf_counter
from types import FunctionType
from typing import Annotated, Any, Generic, ParamSpec, TypeAlias, TypeVar, get_args, get_origin

import numpy as np
from numpy.typing import NDArray

Floats: TypeAlias = Annotated[NDArray[Any], np.float64, 1]
Matrix: TypeAlias = Annotated[NDArray[Any], np.float64, 2]
Integers: TypeAlias = Annotated[NDArray[Any], np.int64, 1]
Record: TypeAlias = Any  # one element of an array with a structured dtype; writing to it writes to the array

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")

# Plain work goes on until it has cost about as much as the switch would.
_WORTH_LOADING_S = 0.3
_WORTH_COMPILING_S = 8.0

_notify: ContextVar[Callable[[str], None] | None] = ContextVar("notify", default=None)
_registered: set[FunctionType] = set()


@contextmanager
def announcing_compilation(notify: Callable[[str], None]) -> Iterator[None]:
    """Meanwhile, `notify` is told before the first wait for the compiler, of each set of kernels."""
    token = _notify.set(notify)
    try:
        yield
    finally:
        _notify.reset(token)


class Entry(Generic[Arguments, Result]):
    """Python calls `run`, which has the present speed. Other kernels cannot call an entry."""

    def __init__(self, function: Callable[Arguments, Result], run: Callable[Arguments, Result]) -> None:
        assert isinstance(function, FunctionType)
        self.function: FunctionType = function
        self.run = self.plain = run

    @cached_property
    def callees(self) -> list[FunctionType]:
        found = [self.function]
        for function in found:
            found += [each for each in _globals_of(function) if isinstance(each, FunctionType) and each not in found]
        return found[1:]

    @cached_property
    def fingerprint(self) -> str:
        """Of all the code and constants in it. numba itself would notice a change only in the entry's own file."""
        parts: list[object] = []
        for function in (self.function, *self.callees):
            code, values = function.__code__, _globals_of(function)
            parts += code.co_code, code.co_consts, code.co_names, function.__defaults__
            parts += [_constant(each) for each in values if not isinstance(each, FunctionType)]
        return hashlib.sha256(repr(parts).encode()).hexdigest()[:16]

    @cached_property
    def compiled(self) -> Callable[Arguments, Result]:
        import numba.extending

        for function in set(self.callees) - _registered:
            numba.extending.register_jitable(error_model="numpy")(function)
            _registered.add(function)
        named = FunctionType(self.function.__code__, self.function.__globals__)
        named.__qualname__ = f"{self.function.__name__}_{self.fingerprint}"  # numba names its stored files after this
        signature = tuple(_numba_type(each.annotation) for each in inspect.signature(self.function).parameters.values())
        try:
            dispatcher = numba.njit(cache=True, error_model="numpy")(named)
        except RuntimeError:  # numba has found no folder to write to
            dispatcher = numba.njit(error_model="numpy")(named)
        dispatcher.compile(signature)
        dispatcher.disable_compile()
        run: Callable[Arguments, Result] = dispatcher
        return run


class Kernels:
    """Entries that change their speed together. `purpose` names them to the user."""

    def __init__(self, purpose: str) -> None:
        self._purpose = purpose
        self._entries: list[Entry[..., Any]] = []
        self._plain_s = 0.0
        self._is_kept_plain = self._has_announced = False
        self.is_compiled = False  # every call runs compiled, though an entry may first have to be loaded

    def entry(self, function: Callable[Arguments, Result]) -> Entry[Arguments, Result]:
        def plain(*arguments: Arguments.args, **keywords: Arguments.kwargs) -> Any:
            self.expect(0.0)
            if self.is_compiled:
                self._load([entry])
                return entry.run(*arguments, **keywords)
            started_s = perf_counter()
            with np.errstate(all="ignore"):
                result = function(*arguments, **keywords)
            self._plain_s += perf_counter() - started_s
            return _python_value(result)

        self._entries.append(entry := Entry(function, plain))
        return entry

    def expect(self, plain_s: float) -> None:
        """Before a large job, which would take about this long as plain Python: switch now if that pays."""
        total_s = self._plain_s + plain_s
        if self.is_compiled or self._is_kept_plain or total_s < _WORTH_LOADING_S:
            return
        if self._was_compiled_before:
            self.is_compiled = True  # each entry is loaded at its first call, since most jobs need only some
        elif total_s > _WORTH_COMPILING_S:
            self.compile()

    def expect_long_job(self) -> None:
        """Its first work may as well load the stored kernels. A job that has none for them loads nothing."""
        self._plain_s = max(self._plain_s, _WORTH_LOADING_S)

    def compile(self) -> None:
        """Switch now, as a real-time run must before it starts."""
        missing = [entry for entry in self._entries if entry.run is entry.plain]
        if self.is_compiled and not missing:
            return
        self._load(missing)
        self.is_compiled = True
        with suppress(OSError):
            self._receipt.parent.mkdir(parents=True, exist_ok=True)
            self._receipt.touch()

    @contextmanager
    def kept_plain(self) -> Iterator[None]:
        """To compare the two speeds, or to debug a kernel."""
        was_compiled, self.is_compiled, self._is_kept_plain = self.is_compiled, False, True
        plain_s = self._plain_s  # what is spent meanwhile is no reason to switch afterwards
        for entry in self._entries:
            entry.run = entry.plain
        try:
            yield
        finally:
            self.is_compiled, self._is_kept_plain, self._plain_s = was_compiled, False, plain_s

    def _load(self, entries: list[Entry[..., Any]]) -> None:
        """From where numba has stored them, or else by compiling."""
        from numba.core import event

        kernels = self

        class Announcer(event.Listener):
            def on_start(self, event: event.Event) -> None:
                kernels._announce()

            def on_end(self, event: event.Event) -> None:
                """Nothing more to say."""

        with event.install_listener("numba:compile", Announcer()):
            for entry in entries:
                entry.run = entry.compiled

    def _announce(self) -> None:
        if (notify := _notify.get()) and not self._has_announced:
            self._has_announced = True
            notify(f"compiling {self._purpose}, which can take a minute; later runs use the stored result")

    @cached_property
    def _was_compiled_before(self) -> bool:
        return self._receipt.exists()

    @cached_property
    def _receipt(self) -> Path:
        """An empty file that says, without the cost of importing numba, that numba has stored these entries."""
        from platformdirs import user_cache_path

        files = sorted({Path(entry.function.__code__.co_filename) for entry in self._entries})
        identity = [(file, file.stat().st_mtime) for file in files], sorted(each.fingerprint for each in self._entries)
        return user_cache_path("pdlang") / "compiled" / hashlib.sha256(repr(identity).encode()).hexdigest()[:16]


def with_own_dtype(records: NDArray[Any], dtype: np.dtype[Any]) -> NDArray[Any]:
    """For records that an entry has made. Their dtype is a copy, which each later call would compare field by field."""
    return np.ndarray(len(records), dtype, records)


def _globals_of(function: FunctionType) -> list[object]:
    return [function.__globals__[name] for name in function.__code__.co_names if name in function.__globals__]


def _constant(value: object) -> object:
    return value.tobytes() if isinstance(value, np.ndarray) else value


def _numba_type(annotation: Any) -> Any:
    import numba

    if get_origin(annotation) is Annotated:
        _, dtype, dimensions = get_args(annotation)
        return numba.types.Array(numba.from_dtype(np.dtype(dtype)), dimensions, "C")
    if get_origin(annotation) is tuple:
        return numba.types.Tuple([_numba_type(each) for each in get_args(annotation)])  # type: ignore[no-untyped-call]
    return {float: numba.float64, int: numba.int64, bool: numba.boolean}[annotation]


def _python_value(result: object) -> object:
    """Plain kernels compute with numpy's scalars, where compiled ones return Python's."""
    if type(result) is tuple:
        return tuple(map(_python_value, result))
    return result.item() if isinstance(result, np.number | np.bool) else result
