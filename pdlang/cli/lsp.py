"""`pdlang lsp`: the language server, which an editor starts."""

import argparse


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--stdio", action="store_true", help="accepted because editors pass it; there is no other way")


def main(_: argparse.Namespace) -> int:
    from pdlang.lsp.server import serve  # slow to import, and --help needs none of it

    return serve()
