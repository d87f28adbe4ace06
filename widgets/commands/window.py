"""See how neural networks learn. With no command, this opens the window."""

from argparse import ArgumentParser, Namespace

from simulator.errors import StudioError
from simulator.opening import locate
from widgets import display


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "source", nargs="?", metavar="LESSON|FILE", help="a lesson, an experiment, a saved run or a table"
    )


def main(arguments: Namespace) -> int:
    if arguments.source:
        locate(arguments.source)
    if obstacle := display.obstacle():
        raise StudioError(obstacle)
    from widgets.application import launch  # loads Qt

    return launch(arguments.source)
