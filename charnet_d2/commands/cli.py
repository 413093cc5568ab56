"""The `charnet` command. Each sub-command is a module of `charnet_d2.commands`."""

import argparse
import io
import sys
from collections.abc import Iterable, Sequence
from importlib import import_module
from typing import NoReturn

from ..errors import exit_on_bad_input, printable, uninterrupted

# A command's module imports what is slow inside `run`, so that --help is quick.
COMMANDS = {name: name for name in ("spot", "eval", "synth", "label", "browse", "export")} | {"eval": "evaluate"}


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        super().error(printable(message))  # A file whose name starts with a dash is quoted in it.


class _Version(argparse.Action):
    def __call__(self, parser: argparse.ArgumentParser, *_: object, **__: object) -> None:
        from importlib.metadata import version  # Too slow to import for each command.

        print(parser.prog, version("charnet_d2"))
        parser.exit()


def build_parser(names: Iterable[str] = COMMANDS) -> argparse.ArgumentParser:
    parser = _Parser(
        prog="charnet", description="Find and read text in pictures.", epilog="Example: charnet spot sign.jpg"
    )
    parser.add_argument("--version", action=_Version, nargs=0, help="show the version and exit")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    for name in names:
        module = import_module(f".{COMMANDS[name]}", __package__)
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
    argv = sys.argv[1:] if argv is None else argv
    with exit_on_bad_input():
        named = [name for name in argv[:1] if name in COMMANDS]  # The other commands need not be imported.
        with uninterrupted():
            parser = build_parser(named or COMMANDS)
        args = parser.parse_args(argv)
        if isinstance(sys.stdout, io.TextIOWrapper):  # A file's name or a word may not fit the stream's encoding.
            sys.stdout.reconfigure(errors="backslashreplace")
        return args.run(args)
