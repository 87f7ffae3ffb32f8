"""`pdlang teach`."""

import argparse
import sys
from contextlib import ExitStack

import pdlang
from pdlang.cli.options import add_controller_arguments, apply_setting, quiet_controller
from pdlang.cli.pictures import open_view
from pdlang.cli.terminal import show


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "program", nargs="?", metavar="PROGRAM", help="a .pdl file to teach, run and debug, or a .lsv alone"
    )
    add_controller_arguments(parser)
    parser.add_argument("--view", action="store_true", help="show the arm live in a browser")
    parser.epilog = "Piped lines run as a script, in virtual time. At the prompt, :help lists the commands."


def main(arguments: argparse.Namespace) -> int:
    script = None if sys.stdin.isatty() else pdlang.read_script("<stdin>", sys.stdin.buffer.read())
    with ExitStack() as cleanup:
        realtime = script is None or arguments.view
        controller = cleanup.enter_context(quiet_controller(arguments, debug=True, realtime=realtime))
        stop_showing = controller.diagnostics.subscribe(show)
        bench = pdlang.Workbench(controller, arguments.program)
        for setting in arguments.set:
            apply_setting(controller, setting)
        controller.step(0)  # a backend that cannot start says so now
        stop_showing()
        if arguments.view:
            cleanup.enter_context(open_view() if script else open_view(wait_s=0)).start(controller)
        if script:
            from pdlang.pendant.script import run_script

            return 0 if run_script(bench, script) else 1
        from pdlang.pendant.terminal import Terminal

        Terminal(bench).run()
    return 0
