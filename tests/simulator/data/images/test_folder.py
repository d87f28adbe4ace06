import shutil
import subprocess
import sys

import numpy as np
import pytest
from PIL import Image

from simulator import Run, StudioError
from simulator.base.errors import Cancelled
from simulator.data.images import listing

RAMP = (np.arange(24).reshape(4, 6) * 10).astype(np.uint8)


def files_of(dataset):
    return list(dataset.row_names[0].cells)


def test_subfolders_are_classes_and_other_files_are_skipped_with_a_note(write, load, tmp_path):
    for name in ("class 10/a.png", "class 2/deep/b.BMP", "Äpfel/c.gif", ".cache/d.png", "class 2/._e.png"):
        write(name)
    write("class 2/no suffix", format="PNG")
    write("cover.png")
    (tmp_path / "class 2/notes.txt").write_text("hello")
    (tmp_path / "class 2/Thumbs.db").write_text("hidden")
    (tmp_path / "class 10/cut.png").write_bytes((tmp_path / "cover.png").read_bytes()[:60])
    (tmp_path / "class 10/loop").symlink_to(tmp_path)
    dataset = load(tmp_path)
    assert dataset.classes == ("class 2", "class 10", "Äpfel")
    assert dict(zip(files_of(dataset), dataset.y, strict=True)) == {
        "class 10/a.png": 1,
        "class 2/deep/b.BMP": 0,
        "class 2/no suffix": 0,
        "Äpfel/c.gif": 2,
    }
    assert dataset.notes == (
        "4 pictures, read at 6 × 6.",
        'Skipped 1 file (in no class): "cover.png".',
        'Skipped 1 file (no picture): "class 2/notes.txt".',
        'Skipped 1 file (damaged or unreadable): "class 10/cut.png".',
    )


def test_every_kind_of_pixel_gives_the_same_brightness(write, load, tmp_path):
    grey = Image.fromarray(RAMP)
    ink_on_nothing = np.dstack([np.zeros_like(RAMP), 255 - RAMP])
    for name, picture in {
        "a/grey.png": grey,
        "a/colour.png": grey.convert("RGB"),
        "a/palette.gif": grey.convert("P"),
        "a/cmyk.tif": grey.convert("CMYK"),
        "b/deep.png": RAMP.astype(np.uint16) * 257,
        "b/deep.pgm": RAMP.astype(np.uint16) * 257,
        "b/float.tif": RAMP.astype(np.float32),
        "b/alpha.png": ink_on_nothing,
    }.items():
        write(name, picture)
    dataset = load(tmp_path)
    assert dataset.image_shape == (1, 4, 6)
    assert dataset.x == pytest.approx(np.tile(RAMP.ravel(), (8, 1)))


@pytest.mark.parametrize("suffix", ["png", "tif", "jpg"])
@pytest.mark.parametrize(("orientation", "stored"), [(2, RAMP[:, ::-1]), (6, np.rot90(RAMP)), (5, RAMP.T)])
def test_pictures_are_turned_as_their_exif_says(write, load, tmp_path, orientation, stored, suffix):
    exif = Image.Exif()
    exif[0x0112] = orientation
    write(
        f"a.{suffix}", np.ascontiguousarray(stored), exif=exif, **{"quality": 100} if suffix == "jpg" else {}
    )
    dataset = load(tmp_path)
    assert dataset.image_shape == (1, 4, 6)
    assert dataset.x[0].tolist() == pytest.approx(RAMP.ravel().tolist(), abs=2)


def test_large_pictures_of_mixed_sizes_shrink_and_data_shape_overrides_that(write, load, tmp_path):
    write("a/red.png", Image.new("RGB", (400, 300), (200, 0, 100)))
    write("a/small.png", Image.new("L", (20, 10), 7))
    write("b/tall.png", Image.new("L", (500, 900), 50))
    dataset = load(tmp_path)
    assert dataset.image_shape == (3, 24, 32)
    assert dataset.x.reshape(3, 3, -1).mean(axis=2).tolist() == [[200, 0, 100], [7] * 3, [50] * 3]
    grey = load(tmp_path, shape=[5, 7])
    assert grey.image_shape == (1, 5, 7)
    assert grey.x.mean(axis=1) == pytest.approx([round(0.299 * 200 + 0.114 * 100), 7, 50])


@pytest.mark.parametrize("zipped", [False, True])
def test_a_test_folder_is_held_out_also_after_saving(write, start, tmp_path, zipped):
    for part, count in {"seg_train/seg_train": 3, "Test set": 2, "val": 1}.items():
        for name in (f"{label}/{number}.png" for label in ("car", "train") for number in range(count)):
            write(f"download/archive/{part}/{name}")
    write("download/archive/Test set/unlabelled/0.png")
    source = tmp_path / "download"
    run = start(data={"source": shutil.make_archive(source, "zip", source) if zipped else source})
    run.save(tmp_path / "run.bprun")
    shutil.rmtree(source)
    run = Run.open(tmp_path / "run.bprun")
    run.change({"seed": 5})
    files = np.array(files_of(run.model.dataset))
    assert run.model.dataset.classes == ("car", "train")
    assert [name.split("/")[1] for name in files[run.model.split["held_out"]]] == ["Test set"] * 4
    assert len(run.model.train) == 8
    run.change({"data.held_out": 0.5})
    assert len(run.model.train) == 6


@pytest.mark.parametrize(
    ("training", "held_out", "skipped"),
    [
        ("cat/train dog/train", "cat/Test dog/Test", ""),
        ("all/cat/train all/dog/train", "all/cat/val all/dog/val", ""),
        ("cat/train dog/train cat/val", "cat/test dog/test", ""),
        ("cat/train dog/train", "cat/test dog/test", "cat/old bird/test"),
        ("car/train train/train bus/train", "bus/test car/test train/test", ""),
        ("train/car train/train train/bus", "test/bus test/car test/train", ""),
        ("glass glass/test_tubes metal", "", ""),  # a kind of glass, and no part
        ("toy/train toy/doll tool/saw", "", ""),
    ],
)
def test_parts_may_lie_inside_each_class(write, load, tmp_path, training, held_out, skipped):
    for folder in f"{training} {held_out} {skipped}".split():
        write(f"{folder}/a.png")
    dataset = load(tmp_path)
    found = [name.removesuffix("/a.png") for name in files_of(dataset)]
    first_held_out = len(found) - dataset.own_held_out
    assert sorted(found[:first_held_out]) == sorted(training.split())
    assert found[first_held_out:] == held_out.split()
    assert all(dataset.classes[int(y)] in name.split("/") for name, y in zip(found, dataset.y, strict=True))
    assert ("Skipped" in dataset.notes[-1]) == bool(skipped)


def test_test_folders_with_no_train_folder_beside_them_are_told_of(write, load, tmp_path):
    for folder in ("cat", "cat/test", "dog", "dog/test"):
        write(f"{folder}/a.png")
    assert (
        load(tmp_path).notes[-1].startswith("Each class's subfolders are mixed. To hold its test folder out")
    )


def test_train_is_a_class_where_it_has_no_subfolders(write, load, tmp_path):
    write("train/a.png", RAMP)
    write("test/a.png", RAMP)
    dataset = load(tmp_path, positive="test")
    assert (dataset.classes, dataset.own_held_out) == (("train", "test"), 0)
    assert dataset.notes[1].startswith('"test" and "train" are taken as the classes')
    assert dataset.notes[-1].startswith("Copies of other pictures")


def test_parts_and_their_classes_are_matched_however_they_are_spelt(write, load, tmp_path):
    for folder in ("trainImages/café", "trainImages/dog", "TESTImages/Cafe\u0301", "TESTImages/DOG"):
        write(f"{folder}/a.png")
    write("trainImages/@eaDir/a.png")
    dataset = load(tmp_path)
    assert (dataset.classes, dataset.y.tolist(), dataset.own_held_out) == (("café", "dog"), [0, 1, 0, 1], 2)


def test_white_ink_on_a_transparent_ground_is_told_of(write, load, tmp_path):
    write("a/ink.png", np.dstack([np.full_like(RAMP, 255), RAMP]))
    write("b/ramp.png", RAMP)
    assert load(tmp_path).notes[-1].endswith("how transparent parts are read: 1.")


def test_a_stray_index_file_does_not_hide_the_pictures(write, load, tmp_path):
    write("a/1.png")
    write("b/1.png")
    (tmp_path / "train.idx").write_text("0 0")
    assert load(tmp_path).classes == ("a", "b")


def test_pictures_without_classes_train_an_autoencoder(write, load, tmp_path):
    write("a.png")
    assert load(tmp_path).task == "autoencoder"
    with pytest.raises(StudioError, match="Each class is a subfolder"):
        load(tmp_path, task="classification")


def test_what_cannot_be_learnt_from_is_refused(write, load, tmp_path, monkeypatch):
    with pytest.raises(StudioError, match="holds no picture"):
        load(tmp_path)
    with pytest.raises(StudioError, match="is one picture"):
        load(write("a/one.png"))
    write("b/two.png")
    for keys, message in (
        ({"shape": [500, 500]}, "limit of 128 pixels"),
        ({"shape": [2, 8, 8]}, "2 channels"),
        ({"task": "regression"}, "cannot be"),
    ):
        with pytest.raises(StudioError, match=message):
            load(tmp_path, **keys)
    monkeypatch.setattr(listing, "MOST_FILES", 1)
    with pytest.raises(StudioError, match="limit of 1 files"):
        load(tmp_path)


def test_reading_reports_progress_and_can_be_cancelled(write, load, tmp_path):
    for number in range(4):
        write(f"{number % 2}/{number}.png")

    def cancel_half_way(share):
        if share == 0.5:
            raise Cancelled

    with pytest.raises(Cancelled):
        load(tmp_path, cancel_half_way)


def test_pillow_is_not_loaded_until_pictures_are_read():
    program = "import sys, simulator.opening; sys.exit('PIL' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", program], check=False).returncode == 0
