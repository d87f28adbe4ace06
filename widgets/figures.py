"""Figures for scripts and notebooks. This loads no Qt: another process draws them.

A program has one QApplication for its whole life. One that we made for drawing would hide the caller's later
windows, and one of the caller's would be restyled.
"""

import warnings
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory

from simulator.base.child_process import ChildProcess
from simulator.base.errors import StudioError
from simulator.run import Run
from simulator.storage.atomic import write_atomically
from simulator.storage.overwriting import check_destination, source_files
from simulator.training.cursor import Grain, checked
from widgets import display
from widgets.figure_style import FigureStyle

FRAMES = 60  # of an animation of the timeline
MOST_FRAMES = 300
PASS_GRAINS = ("neuron", "layer", "phase")
DRAW_SAVED_RUN = "widgets.shell.hidden_window:draw_saved_run"
drawing_process = ChildProcess("Drawing")


@dataclass(frozen=True, slots=True)
class Film:
    """What an animation shows: the timeline in so many frames or, with a `grain`, the pending update."""

    frames: int = FRAMES
    grain: Grain | None = None


@dataclass(frozen=True, slots=True, repr=False)
class Picture:
    """A panel as it was drawn, whatever the run does later. It shows itself in a notebook."""

    title: str
    size: tuple[int, int]  # width and height, at 96 pixels an inch; the PNG has more
    png: bytes
    svg: bytes
    pdf: bytes
    gif: bytes = b""  # only if an animation was asked for
    note: str = ""  # says so if part of the panel has no room
    sources: tuple[Path, ...] = ()  # the run's table, which saving must not replace

    def save(self, path: str | Path) -> None:
        """Write a PNG, an SVG, a PDF or the animation's GIF, by the path's suffix."""
        path = Path(path)
        suffix = path.suffix.lower()
        content = {".png": self.png, ".svg": self.svg, ".pdf": self.pdf, ".gif": self.gif}.get(suffix)
        if content is None:
            raise StudioError(
                f'Cannot save a figure as "{path.name}". Its name must end in .png, .svg, .pdf or .gif.'
            )
        if not content:
            raise StudioError(f'Cannot save "{path.name}": a GIF needs a figure made with animate=.')
        check_destination(path, self.sources)
        write_atomically(path, content)

    def _repr_png_(self) -> tuple[bytes, dict[str, int]]:
        return self.png, {"width": self.size[0], "height": self.size[1]}

    def __repr__(self) -> str:
        return f"<Picture: {self.title}, {self.size[0]} × {self.size[1]}>"


def figure(
    run: Run,
    panel: str = "window",
    *,
    size: tuple[int, int] | str | None = None,
    type_size: float | None = None,
    dark: bool = False,
    animate: str | None = None,
) -> Picture:
    """Draw one of the window's panels, such as "boundary" or "loss", for the run as it is now.

    It needs no display, and changes nothing in the run. `size` is (width, height) in pixels, or text such as
    "8.5x6cm". `type_size` is in points. `animate` adds a GIF: of the "timeline", or of the pending update by
    "neuron", "layer" or "phase".
    """
    if not isinstance(run, Run):
        raise StudioError(f"A figure is drawn from a simulator.Run, not from {type(run).__name__}.")
    style = FigureStyle.of(size, type_size, dark)
    film = None if animate is None else film_of(animate)
    require_qt_libraries()
    with TemporaryDirectory(prefix="backprop-studio-") as folder:
        saved = Path(folder) / "run.bprun"
        run.save(saved)
        picture: Picture = drawing_process.call(DRAW_SAVED_RUN, saved, str(panel), style, film)
    if picture.note:
        warnings.warn(picture.note, stacklevel=2)
    return replace(picture, sources=source_files(run.experiment))


def film_of(animate: str, frames: int = FRAMES) -> Film:
    """The animation that users call "timeline", "neuron", "layer" or "phase"."""
    if animate == "timeline":
        return Film(frames)
    if animate not in PASS_GRAINS:
        raise StudioError(f"animate must be timeline, {', '.join(PASS_GRAINS)}, not {animate!r:.40}.")
    return Film(grain=checked(animate))


def require_qt_libraries() -> None:
    """Name the system libraries that drawing lacks, before Qt fails for want of them."""
    if missing := display.missing_packages(x11=False):
        raise StudioError(f"Figures need system libraries that are missing: {' '.join(missing)}.")
