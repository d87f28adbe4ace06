"""See how neural networks learn. With no command, this opens the window."""

import builtins
import gc
import sys
from argparse import ArgumentParser, Namespace
from contextlib import ExitStack
from importlib import import_module

from simulator.base.errors import StudioError
from simulator.opening import locate
from widgets import display


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "source",
        nargs="?",
        metavar="LESSON|FILE",
        help="a lesson, an experiment, a saved run, a table or pictures",
    )


def main(arguments: Namespace) -> int:
    if arguments.source and sys.__stderr__:  # with no console, the window says what is wrong with it
        locate(arguments.source)
    if obstacle := display.obstacle():
        raise StudioError(obstacle)
    gc.disable()  # from here on the window collects garbage itself
    _load_qt()
    _load_pyqtgraph()
    from widgets.shell.application import launch  # it loads Qt, so only after the checks above

    return launch(arguments.source)


def _load_qt() -> None:
    """Import Qt without its import hook, which slows every later import to serve `from __feature__`."""
    plain_import = builtins.__import__
    import PySide6.QtCore  # noqa: F401

    builtins.__import__ = plain_import


def _load_pyqtgraph() -> None:
    """Import pyqtgraph without its copy of Qt's modules, for which PySide would set up each of their classes.

    It gets the modules themselves, which meanwhile list no names to copy.
    """
    modules = {name: import_module(f"PySide6.{name}") for name in ("QtCore", "QtGui", "QtWidgets")}
    with ExitStack() as undo:
        for name, module in modules.items():
            sys.modules[f"pyqtgraph.Qt.{name}"] = module
            undo.callback(vars(module).update, __dir__=module.__dir__)
            vars(module).update(__dir__=list)
        import pyqtgraph  # noqa: F401
