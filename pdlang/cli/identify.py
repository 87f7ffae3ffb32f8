"""`pdlang identify`. Each model has a module, `identify_<model>`, with its own arguments."""

import argparse
import importlib

_MODELS = {
    "arx": "a linear model from one column to another, such as the vibration of a load",
    "dynamics": "the inertias, the friction and the tilt of the mounting, from torques or a base sensor",
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    models = parser.add_subparsers(metavar="MODEL", required=True)
    for name, summary in _MODELS.items():
        command = models.add_parser(name, help=summary, description=summary)
        module = importlib.import_module(f"pdlang.cli.identify_{name}")
        module.add_arguments(command)
        command.set_defaults(identify=module.main)


def main(arguments: argparse.Namespace) -> int:
    status: int = arguments.identify(arguments)
    return status
