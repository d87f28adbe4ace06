import gzip
import io
import struct
import zipfile

import numpy as np
import pytest

from simulator import StudioError

PICTURES = np.random.default_rng(0).integers(256, size=(6, 3, 5), dtype=np.uint8)
LABELS = np.array([10, 2, 2, 7, 10, 7], np.uint8)


def idx(array):
    code = {"u1": 0x08, "i2": 0x0B, "f4": 0x0D}[array.dtype.str[1:]]
    header = struct.pack(f">HBB{array.ndim}I", 0, code, array.ndim, *array.shape)
    return header + array.astype(array.dtype.newbyteorder(">")).tobytes()


def zipped(**members):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, member in members.items():
            archive.writestr(zipfile.ZipInfo(name), member)
    return content.getvalue()


PACKINGS = {
    "plain": bytes,
    "gzip": lambda content: gzip.compress(content, mtime=0),
    "zip": lambda content: zipped(inside=content),
}


@pytest.mark.parametrize(
    ("pictures", "labels", "packing"),
    [
        ("train-images-idx3-ubyte", "train-labels-idx1-ubyte", "plain"),
        ("t10k-images.idx3-ubyte", "t10k-labels.idx1-ubyte", "plain"),
        ("train-images-idx3-ubyte.gz", "train-labels-idx1-ubyte.gz", "gzip"),
        ("train-images-idx3-ubyte (1).gz", "train-labels-idx1-ubyte", "plain"),
        ("emnist-letters-test-images-idx3-ubyte.zip", "emnist-letters-test-labels-idx1-ubyte.zip", "zip"),
        ("labelled-images.idx", "labelled-labels.idx", "plain"),
        ("Train_Images.idx", "Train_Labels.idx", "plain"),
        ("a-images-idx3-ubyte/a-images-idx3-ubyte", "a-labels-idx1-ubyte/a-labels-idx1-ubyte", "plain"),
    ],
)
def test_either_file_or_their_folder_gives_the_pictures_and_labels(load, tmp_path, pictures, labels, packing):
    for name, array in ((pictures, PICTURES), (labels, LABELS), ("other-labels-idx1-ubyte", LABELS[::-1])):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_bytes(PACKINGS[packing](idx(array)))
    for source in (tmp_path / pictures, tmp_path / labels, tmp_path):
        dataset = load(source)
        assert dataset.image_shape == (1, 3, 5)
        assert dataset.x.tolist() == PICTURES.reshape(6, -1).tolist()
        assert (dataset.classes, dataset.y.tolist()) == (("2", "7", "10"), [2, 0, 0, 1, 2, 1])


def test_an_archive_of_both_sets_holds_out_its_test_set(start, tmp_path):
    members = {
        f"MNIST/raw/{part}-{role}-ubyte.gz": gzip.compress(idx(array[rows]))
        for part, rows in (("t10k", slice(2)), ("train", slice(2, None)))
        for role, array in (("images-idx3", PICTURES), ("labels-idx1", LABELS))
    }
    (tmp_path / "mnist.zip").write_bytes(zipped(**members))
    model = start(data={"source": tmp_path / "mnist.zip", "standardize": False}).model
    assert model.parts["held_out"].x.tolist() == PICTURES[:2].reshape(2, -1).tolist()
    assert (model.parts["held_out"].y.tolist(), len(model.train)) == ([2, 0], 4)


def test_other_types_and_axes_are_read(load, tmp_path):
    path = tmp_path / "images.idx"
    colour = np.arange(-60, 60, dtype=np.int16).reshape(2, 2, 10, 3)
    path.write_bytes(idx(colour))
    assert load(path, task="autoencoder").x.tolist() == colour.transpose(0, 3, 1, 2).reshape(2, -1).tolist()
    path.write_bytes(idx(np.full((2, 36), 0.5, np.float32)))
    assert load(path, task="clustering").image_shape == (1, 6, 6)
    path.write_bytes(idx(np.full((2, 200, 200), 9, np.uint8)))
    assert load(path, task="clustering", shape=[2, 2]).x.tolist() == [[9] * 4] * 2


@pytest.mark.parametrize(
    ("pictures", "labels", "message"),
    [
        (b"", LABELS, "it is empty"),
        (b"<html>Not found", LABELS, "begins with the bytes 3c 68 74 6d"),
        (idx(PICTURES)[:9], LABELS, "cut short inside its header"),
        (idx(PICTURES)[:-1], LABELS, "is cut short: its header promises 6 × 3 × 5"),
        (idx(PICTURES) + b"0", LABELS, "is too long"),
        (gzip.compress(idx(PICTURES), mtime=0)[:-20], LABELS, "damaged or cut short"),
        (struct.pack(">4I", 0x803, 2**32 - 1, 28, 28), LABELS, "damaged or too large"),
        (struct.pack(">4I", 0x803, 200_000, 28, 28), LABELS, "limit of 100,000,000 pixel values"),
        (idx(LABELS), LABELS, "as labels do"),
        (idx(PICTURES), LABELS[:5], "has 5 labels, but .* has 6 pictures"),
        (idx(PICTURES), None, "no labels file beside .* such as a-labels-idx1-ubyte"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_damaged_file_gets_a_message_that_names_the_fault(load, tmp_path, pictures, labels, message):
    (tmp_path / "a-images-idx3-ubyte").write_bytes(pictures)
    if labels is not None:
        (tmp_path / "a-labels-idx1-ubyte").write_bytes(idx(labels))
    with pytest.raises(StudioError, match=message):
        load(tmp_path / "a-images-idx3-ubyte")


@pytest.mark.parametrize("packing", PACKINGS)
def test_altered_files_are_read_whole_or_refused_by_name(load, tmp_path, packing):
    random = np.random.default_rng(1)
    paths = tmp_path / "a-images-idx3-ubyte", tmp_path / "a-labels-idx1-ubyte"
    refusals = []
    for _ in range(200):
        contents = [bytearray(PACKINGS[packing](idx(array))) for array in (PICTURES, LABELS)]
        altered = contents[random.integers(2)]
        altered[random.integers(random.choice([14, len(altered)]))] = random.choice([0, 1, 2, 4, 9, 13, 255])
        del altered[random.integers(4 * len(altered)) :]
        for path, content in zip(paths, contents, strict=True):
            path.write_bytes(content)
        try:
            assert load(paths[0]).x.shape == (6, 15)
        except StudioError as error:
            refusals.append(str(error))
    assert len(refusals) > 50
    assert all("-ubyte" in message for message in refusals)
