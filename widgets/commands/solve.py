"""Write a worked solution, or question sheets with their key, as PDF, LaTeX or Markdown."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from simulator.base.wording import counted
from simulator.commands import terminal
from simulator.export.solution.limits import MOST_SHEETS, MOST_UPDATES
from simulator.storage.overwriting import check_destination
from widgets.solutions import FORMATS, check_path, solve


def add_arguments(parser: ArgumentParser) -> None:
    terminal.add_source(parser)
    parser.add_argument("out", metavar="OUT", type=Path, help=f"a file that ends in {', '.join(FORMATS)}")
    parser.add_argument(
        "--updates", type=int, default=1, metavar="N", help=f"how many to work through, up to {MOST_UPDATES}"
    )
    parser.add_argument(
        "--variants",
        type=int,
        metavar="N",
        help=f"write N question sheets with other round numbers, up to {MOST_SHEETS}, then their answer key",
    )


def main(arguments: Namespace) -> None:
    out = arguments.out.expanduser()
    check_path(out)
    check_destination(out, [arguments.source])
    run = terminal.open_source(arguments.source)
    with terminal.progress_bar("Solving") as progress:
        solve(run, out, updates=arguments.updates, variants=arguments.variants, progress=progress)
    if arguments.variants is None:
        print(f"Wrote {out}, from update {run.update + 1:,}.")
    else:
        print(f"Wrote {out}: {counted(arguments.variants, 'question sheet')}, then the answer key.")
