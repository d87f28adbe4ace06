"""The pictures and labels of one IDX set, or of a training set and its test set."""

import math
from collections.abc import Sequence

import numpy as np

from simulator.base.arrays import Cells, channels_first
from simulator.base.errors import Progress, StudioError, ignore_progress
from simulator.base.wording import counted, quoted
from simulator.data.images import idx
from simulator.data.images.labelled import LabelledPictures
from simulator.data.images.listing import ListedFile
from simulator.data.images.pixels import check_size, shape_text
from simulator.layers.input_spec import ImageShape

_TEST_WORDS = ("t10k", "test")


def chosen_sets(files: Sequence[ListedFile], name: str) -> list[ListedFile]:
    """The pictures files to read in the folder `name`: its only set, or a training and a test set."""
    sets = {idx.set_of(file.name): file for file in reversed(files) if not idx.holds_labels(file.name)}
    if not sets:
        raise StudioError(f"{name} holds IDX labels, but no pictures, such as train-images-idx3-ubyte.")
    if len(sets) == 1:
        return list(sets.values())
    for train in sets:
        for word in _TEST_WORDS:
            if sets.keys() == {train, test := train.replace("train", word)}:
                return [sets[train], sets[test]]
    raise StudioError(
        f"{name} holds {len(sets)} sets of IDX pictures. Open the file of the one to learn from."
    )


def read_sets(
    pictures: Sequence[ListedFile],
    beside: Sequence[ListedFile],
    shape: ImageShape | None,
    needs_labels: bool,
    progress: Progress,
) -> LabelledPictures:
    """Read one pictures file or, with a second, a training and a test set. Their labels are `beside` them."""
    counts, shapes = zip(*(_count_and_shape(file, shape) for file in pictures), strict=True)
    if len(set(shapes)) > 1:
        raise StudioError(f"The pictures of {pictures[0].name} and {pictures[1].name} differ in size.")
    shape = shape or shapes[0]
    check_size(sum(counts), shape, pictures[0].name)
    partners = [idx.partner(file, beside) for file in pictures]
    labels = []
    if needs_labels or all(partners):
        for file, partner, count in zip(pictures, partners, counts, strict=True):
            labels += _labels(partner, file, count)
    sets = [
        _rows(pictures[0], shape, progress),
        *(_rows(f, shape, lambda _: progress(1)) for f in pictures[1:]),
    ]
    x = np.concatenate(sets)
    notes = [f"{counted(len(x), 'picture')} of {shape_text(shape)}."]
    notes += [f"Those of {quoted(file.name)} are held out by default." for file in pictures[1:]]
    return LabelledPictures(x, shape, labels, tuple(notes), len(x) - counts[0])


def _count_and_shape(file: ListedFile, told: ImageShape | None) -> tuple[int, ImageShape]:
    """How many pictures a file has, and their own shape. Flat rows are square, unless they are `told`."""
    count, *axes = idx.read_shape(file)
    if not axes:
        raise StudioError(f"{file.name} has one number for each row, as labels do, and no pictures.")
    if len(axes) == 1:
        side = math.isqrt(axes[0])
        flat = told or (1, side, side)
        if math.prod(flat) != axes[0]:
            raise StudioError(f"{file.name} has rows of {axes[0]:,} numbers. Set data.shape to their shape.")
        return count, flat
    _, channels, height, width = channels_first(np.broadcast_to(np.uint8(0), (count, *axes))).shape
    if told and told[0] != channels and {told[0], channels} != {1, 3}:
        raise StudioError(f"{file.name} has {counted(channels, 'channel')}, where {told[0]} are needed.")
    return count, (channels, height, width)


def _rows(file: ListedFile, shape: ImageShape, progress: Progress) -> Cells:
    """A file's pictures as rows, stretched to `shape` if theirs is another."""
    array = idx.read_array(file, lambda share: progress(share / 2))
    pictures = array.reshape(-1, *shape) if array.ndim == 2 else channels_first(array)
    if pictures.shape[1:] == shape:
        rows = pictures.reshape(len(pictures), -1)
        return rows if rows.dtype == np.uint8 else rows.astype(np.float64)
    from simulator.data.images.decoding import as_rows, resized  # Pillow is slow to import

    stretched = []
    for done, pixels in enumerate(pictures):
        progress((1 + done / len(pictures)) / 2)
        stretched.append(resized(pixels, *shape[1:]))
    return as_rows(stretched, shape)


def _labels(file: ListedFile | None, pictures: ListedFile, count: int) -> list[str]:
    """The class of each of the `count` pictures."""
    if file is None:
        usual = "-".join(filter(None, [idx.set_of(pictures.name), "labels-idx1-ubyte"]))
        raise StudioError(
            f"There is no labels file beside {pictures.name}, such as {usual}. To learn without labels, "
            'set data.task to "autoencoder".'
        )
    rows, *axes = idx.read_shape(file)
    if math.prod(axes) != 1:
        raise StudioError(f"{file.name} has {math.prod(axes):,} numbers for each row. Labels have one.")
    if rows != count:
        raise StudioError(
            f"{file.name} has {counted(rows, 'label')}, but {pictures.name} has {counted(count, 'picture')}."
        )
    return [str(label).removesuffix(".0") for label in idx.read_array(file, ignore_progress).ravel().tolist()]
