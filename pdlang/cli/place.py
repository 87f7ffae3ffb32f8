"""`pdlang place`."""

import argparse
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

import pdlang
from pdlang.cli.studies import add_study_arguments, make_study, print_json
from pdlang.cli.terminal import say
from pdlang.errors import counted, printable
from pdlang.layout.maps import page, text_map
from pdlang.layout.placement import Progress
from pdlang.teach.replies import some

_LINES_OF_PROGRESS = 5  # where there is no terminal


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("programs", nargs="+", metavar="PROGRAM", help="a .pdl file; all of them start at once")
    for name in "xyz":
        add(f"--{name}", nargs=2, type=float, metavar=("LOW", "HIGH"), help=f"the range of the base's {name}, in mm")
    add("--turn", nargs=2, type=float, metavar=("LOW", "HIGH"), help="and of its turn about the world's Z, in degrees")
    add("--joint-margin", type=float, default=0.0, metavar="DEGREES", help="keep this far from each axis limit")
    add("--clearance", type=float, default=0.0, metavar="MM", help="keep this far from the bodies of the cell")
    add("--arm", type=int, default=1, metavar="N", help="the arm to place (default 1)")
    add("--trials", type=int, metavar="N", help="places to try (default 500; 1,500 for three ranges, 4,500 for four)")
    add("--workers", type=int, metavar="N", help="processes to use (default: one for each core)")
    add("--map", type=Path, metavar="FILE.html", help="write the map as a page")
    add_study_arguments(parser)


def main(arguments: argparse.Namespace) -> int:
    study = make_study(arguments, arguments.programs, arguments.robot)
    with ExitStack() as files:
        output = arguments.map and files.enter_context(study.open_output(arguments.map))
        with _showing_progress() as progress:
            search = study.place(
                *(arguments.x, arguments.y, arguments.z, arguments.turn),
                joint_margin_deg=arguments.joint_margin,
                clearance_mm=arguments.clearance,
                arm=arguments.arm,
                trials=arguments.trials,
                workers=arguments.workers,
                progress=progress,
            )
        verdict = "\n".join(_verdict(search))
        if arguments.json:
            print_json(search.summary())
            say(verdict)
        else:
            print(printable(f"{text_map(search)}\n\n{verdict}"))
        if output:
            output.write(page(search, f"Where the arm of {Path(arguments.programs[0]).name} should stand", verdict))
    return 0 if search.best else 1


def _verdict(search: pdlang.BaseSearch) -> Iterator[str]:
    best, present, tried = search.best, search.present, counted(len(search.trials), "place")
    what = "The mean cycle" if search.has_cycle else "The run"
    if best is None:
        yield f"None of {tried} works."
        if len(search.conflict) == 1:
            yield f"{search.conflict[0]} fails at every one."
        else:
            yield f"These conflict, as one or another fails at every place: {some(search.conflict)}."
        for name in search.conflict:
            own = [trial for trial in search.trials if name in trial.culprits]
            example = next((f", as in '{each.message}'" for each in own if each.message.startswith(f"{name}:")), "")
            yield f"  {name} fails at {len(own):,}{example}"
        return
    yield f"base = [{', '.join(f'{number:.15g}' for number in best.base)}]"
    yield f"{what} takes {best.time_s:.3f} s there, the least of {tried}."
    if present.time_s is None:
        yield f"Where the cell has the arm now, it fails. {present.message}"
    else:
        yield f"Where the cell has the arm now, it takes {present.time_s:.3f} s."
    if margin := best.joint_margin:
        yield f"The least margin to a limit is {margin}; --joint-margin asks for more."
    if best.clearance_mm is not None:
        yield f"The least clearance is {best.clearance_mm:.1f} mm; --clearance asks for more."
    if search.moving_points:
        yield f"These are given as joints, so they move with the base: {some(search.moving_points)}."


@contextmanager
def _showing_progress() -> Iterator[Progress]:
    def words(best: pdlang.Trial | None) -> str:
        return f"the best takes {best.time_s:.3f} s" if best else ""

    def tell(done: int, total: int, best: pdlang.Trial | None) -> None:
        if done % max(total // _LINES_OF_PROGRESS, 1) == 0:
            say("; ".join(filter(None, (f"{done:,} of {total:,} places", words(best)))))

    if not sys.stderr.isatty():
        yield tell
        return
    from rich import progress
    from rich.console import Console

    columns = progress.BarColumn(), progress.MofNCompleteColumn(), progress.TextColumn("places  {task.description}")
    with progress.Progress(*columns, console=Console(stderr=True), transient=True) as bar:
        task = bar.add_task("", total=None)
        yield lambda done, total, best: bar.update(task, completed=done, total=total, description=words(best))
