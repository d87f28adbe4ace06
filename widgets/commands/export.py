"""Write a figure, an animation, a table, weights or a script, by OUT's extension."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from simulator import export
from simulator.base.errors import StudioError
from simulator.commands import terminal
from simulator.export.numpy_code.script import write_numpy_script
from simulator.run import Run
from simulator.storage.experiment_file import save_experiment
from simulator.storage.overwriting import check_destination, source_files
from widgets.figure_style import SCREEN_TYPE, FigureStyle
from widgets.figures import FRAMES, MOST_FRAMES, PASS_GRAINS, film_of, require_qt_libraries

FIGURES = (".png", ".svg", ".pdf", ".gif")
FORMATS = (*FIGURES, ".csv", ".safetensors", ".py", ".bprun", ".toml")
# The extensions that each option means something to.
_APPLIES = {
    **dict.fromkeys(("panel", "size", "type_size", "dark"), FIGURES),
    **dict.fromkeys(("csv", "predict", "sheet"), (".csv",)),
    **dict.fromkeys(("frames", "animate"), (".gif",)),
    **dict.fromkeys(("replace", "numpy"), (".py",)),
    **dict.fromkeys(("epochs", "weights"), FORMATS[:-1]),  # all but .toml
}


def add_arguments(parser: ArgumentParser) -> None:
    terminal.add_source(parser)
    parser.add_argument("out", metavar="OUT", type=Path, help=f"a file that ends in {', '.join(FORMATS)}")
    parser.add_argument(
        "--epochs",
        type=int,
        help="train this many more first; by default an untrained experiment trains to its own count",
    )
    parser.add_argument(
        "--weights", type=Path, metavar="FILE", help="load these safetensors, and do not train"
    )
    parser.add_argument(
        "--activation",
        type=_activations,
        metavar="NAME",
        help="of --weights made elsewhere: such as relu, or one for each hidden layer: relu,tanh",
    )
    parser.add_argument(
        "--replace", action="store_true", default=None, help="replace the data and weights beside a script"
    )
    parser.add_argument(
        "--numpy",
        action="store_true",
        default=None,
        help="write a script in NumPy alone, with its backward pass written out, and not in PyTorch",
    )
    figures = parser.add_argument_group("figures")
    figures.add_argument("--panel", help="such as network, boundary or loss; by default the whole window")
    figures.add_argument(
        "--size", metavar="WIDTHxHEIGHT", help="in pixels, or in cm, mm or in: 800x600, 8.5x6cm"
    )
    figures.add_argument(
        "--type-size", type=float, metavar="POINTS", help=f"of axis titles; {SCREEN_TYPE:g} by default"
    )
    figures.add_argument("--dark", action="store_true", default=None, help="use the dark theme")
    figures.add_argument(
        "--animate",
        choices=("timeline", *PASS_GRAINS),
        help="what a GIF shows: the timeline, by default, or one backprop pass in steps of this size",
    )
    figures.add_argument("--frames", type=int, help=f"of a GIF of the timeline; {FRAMES} by default")
    tables = parser.add_argument_group("CSV")
    which = tables.add_mutually_exclusive_group()
    which.add_argument("--csv", choices=list(export.SHEETS), help="what to write; history by default")
    which.add_argument(
        "--predict", type=Path, metavar="PATH", help="write predictions for a table's rows, or for pictures"
    )
    tables.add_argument("--sheet", help="the sheet of that table, if it is a workbook")


def _activations(text: str) -> str | list[str]:
    """One activation, or one for each layer. A comma inside brackets belongs to a formula."""
    names: list[str] = []
    for piece in text.split(","):
        if names and names[-1].count("(") > names[-1].count(")"):
            names[-1] += f",{piece}"
        else:
            names.append(piece.strip())
    return names if len(names) > 1 else text


def main(arguments: Namespace) -> None:
    out = arguments.out.expanduser()
    suffix = arguments.out.suffix.lower()
    _check(arguments, out, suffix)
    run = terminal.open_source(arguments.source)
    check_destination(out, _inputs(run, arguments))
    if arguments.weights:
        print(export.load_weights(run, arguments.weights, arguments.activation))
    if suffix == ".py":
        epochs = None if arguments.epochs is None else run.epoch + arguments.epochs
        write = write_numpy_script if arguments.numpy else export.write_script
        print(write(run.snapshot(), out, epochs, replace=bool(arguments.replace)))
        return
    notes: tuple[str, ...] = ()
    if suffix == ".toml":
        save_experiment(run.experiment, out)
    elif suffix in FIGURES:
        notes = _write_figure(run, arguments, out)
    else:
        _train(run, arguments)
        notes = _write_numbers(run, arguments, out)
    when = "" if suffix == ".toml" else f", at epoch {run.epoch:,}"
    print(f"Wrote {out}{when}.", *notes)


def _check(arguments: Namespace, out: Path, suffix: str) -> None:
    """Refuse options that are wrong or do not suit the format, before any time is spent on training."""
    if suffix not in FORMATS:
        raise StudioError(f'Cannot export to "{out.name}". Its name must end in {", ".join(FORMATS)}.')
    for option, suffixes in _APPLIES.items():
        if getattr(arguments, option) is not None and suffix not in suffixes:
            raise StudioError(
                f"--{option.replace('_', '-')} is for {', '.join(suffixes)} files, not {suffix}."
            )
    if not out.parent.is_dir():
        raise StudioError(f"Cannot write {out}: there is no folder {out.parent}.")
    if arguments.predict and not arguments.predict.expanduser().exists():
        raise StudioError(f'There is no file "{arguments.predict}".')
    if arguments.sheet is not None and not arguments.predict:
        raise StudioError("--sheet names a sheet of the workbook given to --predict, and needs that option.")
    if arguments.activation is not None and not arguments.weights:
        raise StudioError("--activation says what --weights were trained with, and needs that option.")
    if arguments.epochs is not None and arguments.epochs < 0:
        raise StudioError("--epochs must be at least 0.")
    if arguments.frames is not None and not 2 <= arguments.frames <= MOST_FRAMES:
        raise StudioError(f"--frames must be from 2 to {MOST_FRAMES}.")
    if arguments.frames is not None and arguments.animate in PASS_GRAINS:
        raise StudioError("--frames is for a GIF of the timeline. A pass has a frame for each step.")


def _inputs(run: Run, arguments: Namespace) -> list[str | Path]:
    """The files that OUT must not replace. Only a saved run may go on in its own file."""
    inputs = [*source_files(run.experiment), arguments.predict, arguments.weights]
    if not Path(arguments.source).suffix.lower() == arguments.out.suffix.lower() == ".bprun":
        inputs.append(arguments.source)
    return [each for each in inputs if each]


def _train(run: Run, arguments: Namespace) -> None:
    """Train for --epochs or, without it, train a run that is still untouched to its own count."""
    if arguments.epochs is not None or not (run.update or run.snapshot().edits):
        with terminal.progress_bar("Training") as progress:
            run.train(arguments.epochs, progress)
    if run.stop:
        print(run.stop.message)


def _write_numbers(run: Run, arguments: Namespace, out: Path) -> tuple[str, ...]:
    """Write a run, weights or a CSV table, and return any notes for the user."""
    with terminal.progress_bar("Writing") as progress:
        if out.suffix.lower() == ".bprun":
            run.save(out, progress)
        elif out.suffix.lower() == ".safetensors":
            export.save_weights(run.snapshot(), out)
        else:
            sheet = (
                export.predict_table(run.snapshot(), arguments.predict, sheet=arguments.sheet)
                if arguments.predict
                else export.SHEETS[arguments.csv or "history"](run.snapshot())
            )
            sheet.save(out, progress)
            return sheet.notes
    return ()


def _write_figure(run: Run, arguments: Namespace, out: Path) -> tuple[str, ...]:
    """Write a picture or an animation, and return any notes for the user."""
    style = FigureStyle.of(arguments.size, arguments.type_size, bool(arguments.dark))
    film = None
    if out.suffix.lower() == ".gif":
        film = film_of(arguments.animate or "timeline", arguments.frames or FRAMES)
    panel = arguments.panel or "window"
    require_qt_libraries()
    from widgets.shell.hidden_window import check_panel, draw  # it loads Qt, which other formats do not need

    check_panel(run, panel)
    if arguments.epochs is not None or arguments.animate not in PASS_GRAINS:  # a pass is best seen untrained
        _train(run, arguments)
    with terminal.progress_bar("Drawing") as progress:
        picture = draw(run, panel, style, film, progress=progress)
    picture.save(out)
    return (picture.note,) if picture.note else ()
