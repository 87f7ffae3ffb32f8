"""`pdlang check`: report the mistakes in programs, without running them."""

import argparse

import pdlang
from pdlang.cli.diagnostic_formats import as_annotation, as_json
from pdlang.cli.terminal import say, show
from pdlang.errors import counted
from pdlang.language.workspace import program_files


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("paths", nargs="+", metavar="PATH", help="a program, or a folder of .pdl files")
    parser.add_argument("--syntax", action="store_true", help="stop after parsing")
    parser.add_argument("--portable", action="store_true", help="also refuse what only pdlang accepts")
    output = parser.add_mutually_exclusive_group()
    output.add_argument("--json", action="store_true", help="write the findings to standard output as JSON")
    output.add_argument("--github", action="store_true", help="write them as annotations for GitHub Actions")


def main(arguments: argparse.Namespace) -> int:
    found = pdlang.check(*arguments.paths, syntax_only=arguments.syntax, portable=arguments.portable)
    if arguments.json:
        print(as_json(found))
    elif arguments.github:
        for each in found:
            print(as_annotation(each))
    else:
        show(*found)
    errors = sum(each.severity == "error" for each in found)
    files = counted(len(program_files(arguments.paths)), "file")
    say(f"Checked {files}: {counted(errors, 'error')}, {counted(len(found) - errors, 'warning')}.")
    return int(errors > 0)
