"""`pdlang route`."""

import argparse

from pdlang.cli.studies import add_study_arguments, make_study, print_json
from pdlang.layout.router import DEFAULT_MARGIN_MM, DEFAULT_TIME_LIMIT_S


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("programs", nargs="+", metavar="PROGRAM", help="a .pdl file; all of them start at once")
    add("start", metavar="FROM", help="a point of the program, such as pick or 'slot[3]'")
    add("goal", metavar="TO", help="another")
    add("--margin", type=float, default=DEFAULT_MARGIN_MM, metavar="MM", help="from everything (default %(default)g)")
    limit = "give up after this long (default %(default)g)"
    add("--time-limit", type=float, default=DEFAULT_TIME_LIMIT_S, metavar="SECONDS", help=limit)
    add_study_arguments(parser)


def main(arguments: argparse.Namespace) -> int:
    study = make_study(arguments, arguments.programs, arguments.robot)
    route = study.route(arguments.start, arguments.goal, arguments.margin, arguments.time_limit)
    if arguments.json:
        print_json(route.summary())
    else:
        print(route)
    return 0
