"""Share trials among the cores. The answers come in the order of the questions, so their number changes no result."""

import signal
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Protocol

from pdlang.errors import PdlError
from pdlang.layout.simulation import Base
from pdlang.layout.trials import Demands, Judge, Trial
from pdlang.robots.ik.model import KERNELS as PLANNER_KERNELS
from pdlang.scene.collision.tables import KERNELS as COLLISION_KERNELS

_CHUNKS_PER_WORKER = 32
_IDLE_S = 60  # after which a worker ends, as it must if its parent was killed

_judge: Judge  # of a worker


class Trials(Protocol):
    def __call__(self, bases: Sequence[Base], cycles: int) -> Iterator[Trial | None]:
        """With no cycles nothing is run, and a place that is not refused gives None."""


@contextmanager
def sharing(judge: Judge, workers: int | None) -> Iterator[Trials]:
    """By default among all the cores that this process may use."""
    import loky

    count = workers or loky.cpu_count()
    if count == 1:
        yield lambda bases, cycles: (_answer(judge, base, cycles) for base in bases)
        return
    _compile(judge)  # once, so that the workers need only load the result
    threads = dict.fromkeys(("OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS", "MKL_NUM_THREADS"), "1")
    pool = loky.ProcessPoolExecutor(count, timeout=_IDLE_S, initializer=_start, initargs=(judge.demands,), env=threads)

    def trials(bases: Sequence[Base], cycles: int) -> Iterator[Trial | None]:
        size = 1 + len(bases) // (count * _CHUNKS_PER_WORKER)
        try:
            # Not `map`: at Ctrl-C it cancels its futures, and the pool then fails to end its workers.
            chunks = [pool.submit(_work, bases[first : first + size], cycles) for first in range(0, len(bases), size)]
            for chunk in chunks:
                yield from chunk.result()
        except loky.BrokenProcessPool as error:
            hint = "it may have run out of memory: ask for fewer workers"
            raise PdlError("a process of the search has ended unexpectedly", hint=hint) from error

    try:
        yield trials
    finally:
        pool.shutdown(kill_workers=True)


def _compile(judge: Judge) -> None:
    PLANNER_KERNELS.compile()
    if judge.simulation.controller.scene:
        COLLISION_KERNELS.compile()


def _start(demands: Demands) -> None:
    global _judge
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent hears Ctrl-C too, and ends its workers
    _compile(_judge := Judge(demands))


def _work(bases: Sequence[Base], cycles: int) -> list[Trial | None]:
    return [_answer(_judge, base, cycles) for base in bases]


def _answer(judge: Judge, base: Base, cycles: int) -> Trial | None:
    return judge.trial(base, cycles) if cycles else judge.refusal(base)
