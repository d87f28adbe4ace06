"""A picture file as pixels of the working size, and the choice of that size. It imports Pillow."""

from collections.abc import Sequence
from pathlib import PurePath
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageOps

from simulator.base.arrays import Cells
from simulator.data.images.listing import ListedFile
from simulator.layers.input_spec import ImageShape
from simulator.settings.sources import PICTURE_SUFFIXES

Pixels = NDArray[Any]  # (channels, height, width), from 0 for black to 255 for white

USUAL_SIDE = 32  # larger pictures shrink until their longer side is this
USUAL_CELLS = 50_000_000  # and further, until all of them have no more pixel values than this
_SHORTEST_SIDE = 8  # but never below this
_NEARLY_SQUARE = 1.2  # pictures of mixed sizes are made square, unless one side is typically this much longer
_SAMPLE = 24  # pictures that the working size is judged by
_FORMATS = ("PNG", "JPEG", "BMP", "GIF", "TIFF", "WEBP", "PPM")
_LUMA = (0.299, 0.587, 0.114)  # the shares of red, green and blue in grey, as Pillow has them
_WHITE_OF_16_BITS = 65_535


class UnreadablePicture(Exception):
    """A file that is damaged, or in no format that is read."""


def is_picture(file: ListedFile) -> bool:
    """Whether a file is named like a picture, or else can be read as one."""
    if PurePath(file.name).suffix.lower() in PICTURE_SUFFIXES:
        return True
    try:
        _upright(file, USUAL_SIDE)
    except UnreadablePicture:
        return False
    return True


def _upright(file: ListedFile, side: int) -> Image.Image:
    """A picture turned as its EXIF says. It may be shrunk already, but is still ample for this `side`."""
    try:
        with file.open() as stream, Image.open(stream, formats=_FORMATS) as image:
            image.draft(None, (4 * side, 4 * side))  # a JPEG decodes far faster at a smaller scale
            upright = ImageOps.exif_transpose(image)
            if upright.has_transparency_data and not _is_deep(upright):
                return Image.alpha_composite(
                    Image.new("RGBA", upright.size, "white"), upright.convert("RGBA")
                )
            return upright if _is_deep(upright) else upright.convert("RGB")
    except Exception as error:  # each of Pillow's decoders fails in its own ways
        raise UnreadablePicture from error


def _is_deep(image: Image.Image) -> bool:
    """Whether it is grey with more than 8 bits, which Pillow's conversion to colour would clip."""
    return image.mode.startswith(("I", "F"))


def decode(file: ListedFile, height: int, width: int) -> Pixels:
    """A picture upright, on white, and stretched to this size. It has one channel if it is grey, or three."""
    return _pixels(_upright(file, max(height, width)), height, width)


def _pixels(image: Image.Image, height: int, width: int) -> Pixels:
    if _is_deep(image):
        grey = np.asarray(image, np.float32)[None]
        pixels = resized(grey if image.mode == "F" else grey * 255 / _WHITE_OF_16_BITS, height, width)
    else:
        pixels = np.asarray(image.convert("RGB").resize((width, height), Image.Resampling.BILINEAR))
        pixels = pixels.transpose(2, 0, 1)
    if not np.isfinite(pixels).all():
        raise UnreadablePicture
    return pixels[:1].copy() if (pixels == pixels[0]).all() else pixels


def resized(pixels: Pixels, height: int, width: int) -> Pixels:
    """Pixels in any units, stretched to a size."""
    maps = (Image.fromarray(each if each.dtype == np.uint8 else each.astype(np.float32)) for each in pixels)
    return np.array([each.resize((width, height), Image.Resampling.BILINEAR) for each in maps])


def as_rows(pictures: Sequence[Pixels], shape: ImageShape) -> Cells:
    """(pictures, pixels), from pictures of this height and width. Colour turns grey, or grey is repeated."""
    are_bytes = all(pixels.dtype == np.uint8 for pixels in pictures)
    rows = np.empty((len(pictures), *shape), np.uint8 if are_bytes else np.float64)
    for row, pixels in zip(rows, pictures, strict=True):
        if (len(pixels), shape[0]) == (3, 1):
            grey = np.tensordot(_LUMA, pixels, 1)
            row[:] = np.rint(grey) if are_bytes else grey
        else:
            row[:] = pixels
    return rows.reshape(len(pictures), -1)


def working_size(files: Sequence[ListedFile]) -> tuple[int, int] | None:
    """The height and width to learn from: those of a typical picture, shrunk if need be.

    It is None if no picture of the sample can be read.
    """
    sizes = []
    channels = 1
    for file in files[:: max(1, len(files) // _SAMPLE)]:
        try:
            image = _upright(file, USUAL_SIDE)
            channels = max(channels, len(_pixels(image, _SHORTEST_SIDE, _SHORTEST_SIDE)))
            sizes.append((image.height, image.width))
        except UnreadablePicture:
            continue
    if not sizes:
        return None
    typical = np.median(sizes, axis=0)
    if len(set(sizes)) > 1 and typical.max() < _NEARLY_SQUARE * typical.min():
        typical[:] = typical.max()
    affordable = np.sqrt(USUAL_CELLS / (len(files) * channels * typical.prod()))
    scale = min(1.0, USUAL_SIDE / typical.max(), affordable)
    height, width = np.maximum(np.rint(typical * scale), np.minimum(typical, _SHORTEST_SIDE))
    return int(height), int(width)
