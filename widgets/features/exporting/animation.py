"""GIFs of a run: of its timeline, or of one backprop pass."""

import io
from collections.abc import Callable, Sequence
from functools import partial
from typing import TYPE_CHECKING

import numpy as np
from PySide6.QtGui import QImage

from simulator.base.errors import StudioError
from simulator.model.model import Model
from simulator.run import Run
from simulator.training.cursor import Grain, Places
from widgets.features.exporting.capture import to_pillow
from widgets.figures import MOST_FRAMES, Film
from widgets.session.session import Session

if TYPE_CHECKING:
    from PIL.Image import Image

TIMELINE_MILLISECONDS = 100
PASS_MILLISECONDS: dict[Grain, int] = {"neuron": 800, "layer": 1_500, "phase": 2_000}  # time to read a step
LAST_FRAME_MILLISECONDS = 2_500


def frame_updates(end: int, frames: int) -> list[int]:
    """The update that each frame shows: closer together at the start, where learning is quickest."""
    if not end:
        raise StudioError("There is nothing to animate yet: train first.")
    count = min(frames, end + 1)
    return [at + round((end - count + 1) * (at / (count - 1)) ** 2) for at in range(count)]


def frame_cursors(model: Model, grain: Grain) -> list[int]:
    """The cursor that each frame of a pass shows. A competitive layer beside a network is no part of it."""
    places = Places(model)
    end = places.phase_ends.get("update", len(places) - 1)
    cursors = [cursor for cursor in places.stops(grain) if cursor <= end]
    if len(cursors) > MOST_FRAMES:
        raise StudioError(
            f"A pass by {grain} would take {len(cursors):,} frames, and a GIF may have {MOST_FRAMES}. "
            "Choose a larger step."
        )
    return cursors


def frame_moves(run: Run, film: Film) -> list[Callable[[Session], object]]:
    """The commands that take a session on a copy of the run to each frame in turn."""
    grain = film.grain
    if grain is None:
        updates = frame_updates(run.snapshot().end, film.frames)
        return [partial(Session.seek, update=update) for update in updates]

    def begin(session: Session) -> None:
        session.set_step_grain(grain)
        session.go_to_phase("ready")

    return [begin, *[Session.step] * (len(frame_cursors(run.model, grain)) - 1)]


def gif_frame(image: QImage) -> "Image":
    """A picture in 255 colours. A rare colour, such as one cell's, stays close, and a common one exact."""
    from PIL.Image import Dither, Quantize  # here, for a quick launch

    picture = to_pillow(image)
    frame = picture.quantize(255, Quantize.MAXCOVERAGE, dither=Dither.NONE)
    pixels, entries = np.asarray(picture).reshape(-1, 3), np.asarray(frame).ravel()
    _, examples, counts = np.unique(pixels @ [2**16, 2**8, 1], return_index=True, return_counts=True)
    palette = np.zeros((256, 3), np.uint8)
    for pixel in examples[np.argsort(counts)]:  # each entry ends as the commonest colour that it stands for
        palette[entries[pixel]] = pixels[pixel]
    frame.putpalette(palette.tobytes())
    return frame


def as_gif(frames: Sequence["Image"], film: Film) -> bytes:
    """Frames as a GIF that loops."""
    each = PASS_MILLISECONDS[film.grain] if film.grain else TIMELINE_MILLISECONDS
    durations = [*[each] * (len(frames) - 1), LAST_FRAME_MILLISECONDS]
    file = io.BytesIO()
    frames[0].save(file, "GIF", save_all=True, append_images=frames[1:], duration=durations, loop=0)
    return file.getvalue()
