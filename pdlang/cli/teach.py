"""`pdlang teach`."""

import argparse
import sys
from contextlib import ExitStack
from functools import partial
from pathlib import Path

import pdlang
from pdlang.cli.options import add_controller_arguments, apply_setting, quiet_controller
from pdlang.cli.pictures import end_view, open_view
from pdlang.cli.terminal import say, show
from pdlang.text import decode_text


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "program", nargs="?", metavar="PROGRAM", help="a .pdl file to teach, run and debug, or a .lsv alone"
    )
    add_controller_arguments(parser)
    parser.add_argument("--view", action="store_true", help="teach and watch in a browser too")
    parser.epilog = "Piped lines run as a script, in virtual time. At the prompt, :help lists the commands."


def main(arguments: argparse.Namespace) -> int:
    script = None if sys.stdin.isatty() else pdlang.Source("<stdin>", decode_text(sys.stdin.buffer.read()).text)
    with ExitStack() as cleanup:
        try:
            bench = _workbench(arguments, arguments.program, script, cleanup)
        except pdlang.PdlError as error:
            if script or Path(arguments.program or "").suffix.lower() != ".pdl":
                raise  # the lines of a script were written for that program
            cleanup.close()
            program = Path(arguments.program)
            arguments.cell = arguments.cell or pdlang.Workbench.cell_of(program)
            bench = _workbench(arguments, None, script, cleanup)
            bench.expect(program)
            show(*error.diagnostics)
            say(f"You can teach points for {program} meanwhile. :run loads it when it is ready.")
        controller = bench.controller
        stop_showing = controller.diagnostics.subscribe(show)
        for setting in arguments.set:
            apply_setting(controller, setting)
        controller.step(0)  # a backend that cannot start says so now
        stop_showing()
        if script:
            return _follow_script(bench, script, arguments.view, cleanup)
        _converse(bench, arguments.view, cleanup)
    return 0


def _follow_script(bench: pdlang.Workbench, script: pdlang.Source, has_view: bool, cleanup: ExitStack) -> int:
    from pdlang.pendant.script import run_script

    view = cleanup.enter_context(open_view()) if has_view else None
    if view:
        view.start(bench.controller)
    return 0 if run_script(bench, script, partial(end_view, view) if view else None) else 1


def _converse(bench: pdlang.Workbench, has_view: bool, cleanup: ExitStack) -> None:
    from pdlang.pendant.terminal import Terminal
    from pdlang.teach.service import TeachingService
    from pdlang.teach.service_thread import ServiceThread

    service = TeachingService(bench)
    thread = ServiceThread(service)
    if has_view:
        from pdlang.browser.view import PendantView

        view = cleanup.enter_context(PendantView(service, thread))
        say(f"{'Teach in the picture' if view.takes_commands else 'Watch the arm'} at {view.url}")
        view.open_browser()
    Terminal(service, thread).run()


def _workbench(
    arguments: argparse.Namespace, program: str | None, script: pdlang.Source | None, cleanup: ExitStack
) -> pdlang.Workbench:
    controller = cleanup.enter_context(quiet_controller(arguments, debug=True, realtime=not script or arguments.view))
    stop_showing = controller.diagnostics.subscribe(show)
    bench = pdlang.Workbench(controller, program)
    stop_showing()
    return bench
