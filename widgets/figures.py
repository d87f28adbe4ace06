"""Figures for scripts and notebooks. This loads no Qt: another process draws them.

A program has one QApplication for its whole life. One that we made for drawing would hide the caller's later
windows, and one of the caller's would be restyled.
"""

from dataclasses import dataclass
from numbers import Integral
from pathlib import Path
from tempfile import TemporaryDirectory

from simulator.base.child_process import ChildProcess
from simulator.base.errors import StudioError
from simulator.run import Run
from simulator.storage.atomic import write_atomically
from simulator.storage.overwriting import check_destination, source_files
from widgets import display

FEWEST_PIXELS, MOST_PIXELS = 200, 4_000
drawing_process = ChildProcess("Drawing")


@dataclass(frozen=True, slots=True, repr=False)
class Picture:
    """A panel as it was drawn, whatever the run does later. It shows itself in a notebook."""

    title: str
    size: tuple[int, int]  # width and height; the PNG has twice as many pixels each way
    png: bytes
    svg: bytes
    sources: tuple[Path, ...] = ()  # the run's table, which saving must not replace

    def save(self, path: str | Path) -> None:
        """Write a PNG or an SVG, by the path's suffix."""
        path = Path(path)
        content = {".png": self.png, ".svg": self.svg}.get(path.suffix.lower())
        if content is None:
            raise StudioError(f'Cannot save a figure as "{path.name}". Its name must end in .png or .svg.')
        check_destination(path, self.sources)
        write_atomically(path, content)

    def _repr_png_(self) -> tuple[bytes, dict[str, int]]:
        return self.png, {"width": self.size[0], "height": self.size[1]}

    def __repr__(self) -> str:
        return f"<Picture: {self.title}, {self.size[0]} × {self.size[1]}>"


def figure(
    run: Run, panel: str = "window", *, size: tuple[int, int] | None = None, dark: bool = False
) -> Picture:
    """Draw one of the window's panels, such as "boundary" or "loss", for the run as it is now.

    It needs no display, and changes nothing in the run. `size` is (width, height).
    """
    if not isinstance(run, Run):
        raise StudioError(f"A figure is drawn from a simulator.Run, not from {type(run).__name__}.")
    if size is not None and not is_allowed_size(size):
        raise StudioError(
            f"size must be like (800, 600), each from {FEWEST_PIXELS} to {MOST_PIXELS}, not {size!r:.40}."
        )
    require_qt_libraries()
    with TemporaryDirectory(prefix="backprop-studio-") as folder:
        saved = Path(folder) / "run.bprun"
        run.save(saved)
        title, drawn_size, png, svg = drawing_process.call(
            "widgets.shell.hidden_window:draw_saved_run", saved, str(panel), size, dark
        )
    return Picture(title, drawn_size, png, svg, source_files(run.experiment))


def is_allowed_size(size: object) -> bool:
    """Whether it is a width and a height that a figure can have."""
    return (
        isinstance(size, tuple | list)
        and len(size) == 2
        and all(isinstance(side, Integral) and FEWEST_PIXELS <= int(side) <= MOST_PIXELS for side in size)
    )


def require_qt_libraries() -> None:
    """Name the system libraries that drawing lacks, before Qt fails for want of them."""
    if missing := display.missing_packages(x11=False):
        raise StudioError(f"Figures need system libraries that are missing: {' '.join(missing)}.")
