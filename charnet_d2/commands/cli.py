"""The `charnet` command. Each sub-command is a module of `charnet_d2.commands`."""

import argparse
import io
import sys
from collections.abc import Sequence
from importlib import import_module

from ..errors import exit_on_bad_input

# A command's module imports what is slow inside `run`, so that the others start quickly.
COMMANDS = {name: name for name in ("spot", "eval", "synth", "label", "browse", "export")} | {"eval": "evaluate"}


def build_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="charnet", description="Find and read text in pictures.", epilog="Example: charnet spot sign.jpg"
    )
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    for name, module_name in COMMANDS.items():
        module = import_module(f".{module_name}", __package__)
        summary, _, example = str(module.__doc__).partition("\n\n")
        command = commands.add_parser(
            name,
            help=summary,
            description=summary,
            epilog=example,
            formatter_class=argparse.RawDescriptionHelpFormatter,
        )
        module.add_arguments(command)
        command.set_defaults(run=module.run)
    return parser


def main(argv: Sequence[str] | None = None) -> int:
    args = build_parser().parse_args(argv)
    if isinstance(sys.stdout, io.TextIOWrapper):  # A file's name or a word may not fit the stream's encoding.
        sys.stdout.reconfigure(errors="backslashreplace")
    with exit_on_bad_input():
        return args.run(args)
