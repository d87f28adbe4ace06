"""Small pictures at random places in a larger frame, where a convolution does better than dense layers."""

from dataclasses import replace

import numpy as np

from simulator.data.dataset import Dataset
from simulator.data.images.pixels import pixel_features
from simulator.engine.randomness import Purpose, generator

FRAME = 14


def shifted(dataset: Dataset) -> Dataset:
    """Each picture once, so that none is both trained on and held out. Its place is always the same."""
    assert dataset.image_shape
    channels, height, width = dataset.image_shape
    rows = len(dataset.x)
    corners = generator(0, Purpose.ROWS).integers((FRAME - height + 1, FRAME - width + 1), size=(rows, 2))
    frames = np.zeros((rows, channels, FRAME, FRAME))
    for frame, picture, (top, left) in zip(frames, dataset.x, corners, strict=True):
        frame[:, top : top + height, left : left + width] = picture.reshape(dataset.image_shape)
    shape = channels, FRAME, FRAME
    return replace(dataset, x=frames.reshape(rows, -1), features=pixel_features(shape), image_shape=shape)
