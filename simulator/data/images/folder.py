"""A folder of pictures: the classes, and any training and test parts, that its subfolders stand for."""

import re
import unicodedata
from collections.abc import Sequence, Set
from dataclasses import dataclass, replace
from functools import lru_cache

from simulator.base.errors import Progress, StudioError
from simulator.base.wording import counted, quoted
from simulator.data.images import decoding
from simulator.data.images.labelled import LabelledPictures
from simulator.data.images.listing import ListedFile
from simulator.data.images.pixels import check_size, shape_text
from simulator.layers.input_spec import ImageShape

FORMAT_NAMES = "PNG, JPEG, BMP, GIF, TIFF, WebP or PGM"
_PART_WORDS = {
    "train": {"train", "training", "trainset", "trainingset"},
    "test": {"test", "testing", "testset"},
    "validation": {"val", "valid", "validation", "dev", "eval"},
}
_WHITE = 255
_MOST_EXAMPLES = 2  # files that a note names


@dataclass(frozen=True, slots=True)
class _Example:
    """A picture's file, and what its place says of it."""

    file: ListedFile
    label: str  # "" outside the classes' subfolders
    part_folder: str = ""  # the name of a folder that says which part of the data it is in
    held_out: bool = False


def read_folder(
    files: Sequence[ListedFile], name: str, shape: ImageShape | None, progress: Progress
) -> LabelledPictures:
    """The pictures among the files of the folder called `name`, at `shape` or at an automatic size."""
    if shape and shape[0] not in (1, 3):
        raise StudioError(f"data.shape gives {shape[0]} channels. Picture files have 1 (grey) or 3 (colour).")
    pictures, others = sort_out_pictures(files, progress)
    examples, layout_notes = _examples(pictures)
    size = shape[1:] if shape else decoding.working_size([each.file for each in examples])
    if size is None or not examples:
        raise no_pictures(name)
    check_size(len(examples), shape or (1, *size), name)
    decoded, damaged = decode_all([each.file for each in examples], size, progress)
    examples = [each for each in examples if each.file in decoded]
    if not examples:
        raise no_pictures(name)
    shape = shape or (max(map(len, decoded.values())), *size)
    check_size(len(examples), shape, name)
    notes = [
        f"{counted(len(examples), 'picture')}, read at {shape_text(shape)}.",
        *layout_notes,
        *skipping_notes(others, damaged),
    ]
    if blank := sum(pixels.min() == _WHITE for pixels in decoded.values()):
        notes.append(f"Pictures that are all white, which is how transparent parts are read: {blank:,}.")
    if copies := len(decoded) - len({pixels.tobytes() for pixels in decoded.values()}):
        notes.append(f"Copies of other pictures, which can flatter a held-out score: {copies:,}.")
    return LabelledPictures(
        decoding.as_rows(list(decoded.values()), shape),
        shape,
        [each.label for each in examples if each.label],
        tuple(notes),
        sum(each.held_out for each in examples),
        [each.file.path for each in examples],
    )


def no_pictures(name: str) -> StudioError:
    return StudioError(f"{name} holds no picture that can be read. Pictures are {FORMAT_NAMES} files.")


def sort_out_pictures(
    files: Sequence[ListedFile], progress: Progress
) -> tuple[list[ListedFile], list[ListedFile]]:
    """The files that are pictures, and the others."""
    pictures: list[ListedFile] = []
    others: list[ListedFile] = []
    for file in files:
        progress(0)
        (pictures if decoding.is_picture(file) else others).append(file)
    return pictures, others


def decode_all(
    files: Sequence[ListedFile], size: tuple[int, int], progress: Progress
) -> tuple[dict[ListedFile, decoding.Pixels], list[ListedFile]]:
    """Each file's pixels at this height and width, and the files that cannot be read."""
    decoded = {}
    damaged = []
    for done, file in enumerate(files):
        progress(done / len(files))
        try:
            decoded[file] = decoding.decode(file, *size)
        except decoding.UnreadablePicture:
            damaged.append(file)
    return decoded, damaged


def skipping_notes(others: Sequence[ListedFile], damaged: Sequence[ListedFile]) -> list[str]:
    """Notes on the files that are no pictures, and on the pictures that cannot be read."""
    return [*_skipped(others, "no picture"), *_skipped(damaged, "damaged or unreadable")]


def _skipped(files: Sequence[ListedFile], why: str) -> list[str]:
    """A note on these files, if there are any."""
    examples = ", ".join(quoted(file.path) for file in files[:_MOST_EXAMPLES])
    more = " and others" if len(files) > _MOST_EXAMPLES else ""
    return [f"Skipped {counted(len(files), 'file')} ({why}): {examples}{more}."] if files else []


def _examples(pictures: Sequence[ListedFile]) -> tuple[list[_Example], list[str]]:
    """The pictures to use, with any held-out ones last, and notes on the rest."""
    depth = _depth_of_classes(pictures, 0)
    in_folder: dict[str, list[ListedFile]] = {}
    for file in pictures:
        if len(file.parts) > depth + 1:
            in_folder.setdefault(file.parts[depth], []).append(file)
    if not in_folder:
        return [_Example(file, "") for file in pictures], []

    notes: list[str] = []
    # "train" may also be a class, beside "car". Then it has no subfolders.
    has_parts = any(
        _part_of(name) == "train" and any(len(file.parts) > depth + 2 for file in files)
        for name, files in in_folder.items()
    )
    subfolders = {
        (file.parts[depth], file.parts[depth + 1]) for file in pictures if len(file.parts) > depth + 2
    }
    if _are_parts_inside_classes(subfolders):
        examples, notes = _examples_of_parts(_parts_inside_classes(pictures, depth))
    elif has_parts:
        examples, notes = _examples_of_parts(_classes_inside_parts(in_folder, depth + 1))
    else:
        examples = _labelled(pictures, depth)
        if len(in_folder) > 1 and all(map(_part_of, in_folder)):
            notes.append(
                f"{' and '.join(map(quoted, in_folder))} are taken as the classes. To make them parts of the "
                "data, give each a subfolder for each class."
            )
        elif _classes_with(("test", "validation"), subfolders) > 1:
            notes.append(
                "Each class's subfolders are mixed. To hold its test folder out, put its other pictures in a "
                'subfolder "train".'
            )
    used = {each.file for each in examples}
    return examples, [*notes, *_skipped([file for file in pictures if file not in used], "in no class")]


def _classes_with(parts: Sequence[str], subfolders: Set[tuple[str, str]]) -> int:
    """How many classes have a subfolder for one of these parts, given each (class, subfolder)."""
    return len({label for label, subfolder in subfolders if _part_of(subfolder) in parts})


def _are_parts_inside_classes(subfolders: Set[tuple[str, str]]) -> bool:
    """Whether pairs of (folder, subfolder) are like (cats, train), and not like (train, cats).

    A class may be called "train" too, so the parts are on the level where more of the names look like theirs.
    """
    outer = sum(bool(_part_of(folder)) for folder, _ in subfolders)
    inner = sum(bool(_part_of(subfolder)) for _, subfolder in subfolders)
    return _classes_with(("train",), subfolders) > 1 and inner > outer


def _classes_inside_parts(in_folder: dict[str, list[ListedFile]], depth: int) -> list[_Example]:
    """The pictures of a layout such as train/cats and test/cats."""
    return [
        replace(each, part_folder=name)
        for name, files in in_folder.items()
        for each in _labelled(files, _depth_of_classes(files, depth))
    ]


def _parts_inside_classes(pictures: Sequence[ListedFile], depth: int) -> list[_Example]:
    """The pictures of a layout such as cats/train and cats/test."""
    return [
        _Example(file, file.parts[depth], file.parts[depth + 1])
        for file in pictures
        if len(file.parts) > depth + 2
    ]


def _examples_of_parts(examples: Sequence[_Example]) -> tuple[list[_Example], list[str]]:
    """The pictures of folders such as train and test. Those of test are held out, or else of validation."""
    parts: dict[str | None, list[_Example]] = {part: [] for part in (*_PART_WORDS, None)}
    for each in examples:
        parts[_part_of(each.part_folder)].append(each)
    test, validation = (_of_known_classes(parts[part], parts["train"]) for part in ("test", "validation"))
    held_out = test or validation
    notes = []
    if held_out:
        notes.append(f"Those of {quoted(held_out[0].part_folder)} are held out by default.")
    train = parts["train"]
    if test and validation:
        notes.append(f"Those of {quoted(validation[0].part_folder)} join the training pictures.")
        train += validation
    return [*train, *(replace(each, held_out=True) for each in held_out)], notes


def _of_known_classes(examples: Sequence[_Example], train: Sequence[_Example]) -> list[_Example]:
    """The examples whose class `train` has, spelt as it is there: "Cats" is "cats", unless it has both."""
    classes = {each.label for each in train}
    spellings = {_spelling(label): label for label in sorted(classes)}
    respelt = (
        each if each.label in classes else replace(each, label=spellings.get(_spelling(each.label), ""))
        for each in examples
    )
    return [each for each in respelt if each.label]


def _spelling(label: str) -> str:
    """A name without its case, and with its accents stored alike whichever system wrote it."""
    return unicodedata.normalize("NFC", label).casefold()


@lru_cache(maxsize=1024)  # it is asked for each picture
def _part_of(folder: str) -> str | None:
    """The part that a name such as "seg_train", "trainImages" or "Test set" stands for."""
    words = {word.lower() for word in re.findall("[A-Z]?[a-z]+|[A-Z]+(?![a-z])", folder)}
    return next((part for part, usual in _PART_WORDS.items() if words & usual), None)


def _depth_of_classes(files: Sequence[ListedFile], depth: int) -> int:
    """Pass the folders that only wrap the others, as unpacking an archive leaves them."""
    while True:
        inside = [file.parts[depth:] for file in files if len(file.parts) > depth + 1]
        if len({parts[0] for parts in inside}) != 1 or all(len(parts) == 2 for parts in inside):
            return depth
        depth += 1


def _labelled(files: Sequence[ListedFile], depth: int) -> list[_Example]:
    """The files that are in a subfolder at this depth, which names their class."""
    return [_Example(file, file.parts[depth]) for file in files if len(file.parts) > depth + 1]
