"""The command line. A command is a module with `add_arguments(parser)` and `main(arguments)`."""

import argparse
import io
import os
import sys
from collections.abc import Mapping, Sequence
from importlib import import_module

from simulator.base.errors import StudioError
from simulator.base.version import name_and_version
from simulator.commands.interrupt import INTERRUPTED

BAD_INPUT = 2  # exit statuses
BROKEN_PIPE = 141
COMMANDS = {name: f"simulator.commands.{name}" for name in ("train", "check", "cv", "data", "lessons")}


def run(arguments: Sequence[str], window: str, others: Mapping[str, str]) -> int:
    """Run the command that `arguments` begin with, or else the module `window`. Returns the exit status."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")  # a column's name may be beyond the terminal's encoding
    commands = {**COMMANDS, **others}
    named = [name for name in arguments[:1] if name in commands]
    try:
        module = import_module(commands[named[0]] if named else window)
        parser = argparse.ArgumentParser(
            prog=" ".join(["backprop-studio", *named]),
            description=module.__doc__,
            formatter_class=argparse.RawDescriptionHelpFormatter,
        )
        parser.add_argument("--version", action="version", version=name_and_version())
        if not named and {"-h", "--help"} & set(arguments):
            lines = (f"  {name:10}{import_module(path).__doc__}" for name, path in commands.items())
            parser.epilog = "commands:\n" + "\n".join(lines)
        module.add_arguments(parser)
        return module.main(parser.parse_args(arguments[len(named) :])) or 0
    except StudioError as error:
        print(f"backprop-studio: {error}", file=sys.stderr)
        return BAD_INPUT
    except BrokenPipeError:  # whoever was reading has seen enough
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return BROKEN_PIPE
    except KeyboardInterrupt:
        print("Interrupted.", file=sys.stderr)
        return INTERRUPTED
