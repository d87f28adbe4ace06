"""Backprop Studio: the window, or a command."""

import sys

from simulator import cli


def main() -> int:
    return cli.run(sys.argv[1:], window="widgets.commands.window", others={})


if __name__ == "__main__":
    sys.exit(main())
