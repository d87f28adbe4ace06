"""A row of pixels as the picture that it is."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from simulator.analysis.picture_levels import PictureLevels
from simulator.base.arrays import Floats
from simulator.data.split import Part
from simulator.model.model import Model
from simulator.training.outside_example import row_name
from widgets.controls.shading import Pixels, Scale
from widgets.controls.theme import theme


@dataclass(frozen=True, eq=False)
class InputPicture:
    """A network's inputs in the data's colours. Safe to make off the GUI thread."""

    values: Floats  # (channels, height, width)
    pixels: Pixels  # the same shape. Three channels are red, green and blue, and each has the whole picture
    scale: Scale  # of one channel

    @classmethod
    def of(cls, model: Model, x: Floats) -> Self:
        """From one row of inputs, scaled as the network takes them, back in the data's own units."""
        return cls._shaded(
            model, model.preprocessing.inputs_in_data_units(x.ravel()), PictureLevels.of(model)
        )

    @classmethod
    def as_received(cls, model: Model, x: Floats) -> Self:
        """In the numbers that the first layer multiplies, unless each pixel has a scale of its own."""
        if model.scaling_name != "scaled 0 to 1":
            return cls.of(model, x)
        return cls._shaded(model, x, replace(PictureLevels.of(model), low=0.0, high=1.0))

    @classmethod
    def _shaded(cls, model: Model, row: Floats, levels: PictureLevels) -> Self:
        assert model.dataset.image_shape
        values = row.reshape(model.dataset.image_shape)
        is_colour = len(values) == 3
        ends = (
            (theme.colours.card, theme.colours.ink) if levels.is_ink and not is_colour else ("#000", "#fff")
        )
        scale = Scale(levels.low, levels.high, ends)
        pixels = scale.pixels(values)
        if is_colour:
            red, green, blue = pixels
            pixels = np.broadcast_to(red & 0xFFFF0000 | green & 0xFF00 | blue & 0xFF, values.shape)
        return cls(values, pixels, scale)


def picture_caption(model: Model, example: Part | None) -> tuple[str, ...]:
    """The wordings of which row a picture is, the longest first. With no row, it is the user's own."""
    if example is None:
        return "your picture", "yours"
    row = row_name(model, example.rows[0])
    if not model.dataset.classes:
        return (row,)
    label = model.dataset.classes[int(example.y[0])]
    return f"{row}, class {label}", f"{row}: {label}", f"no. {example.rows[0] + 1}: {label}", row
