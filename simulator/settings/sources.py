"""The sources of rows that an experiment can name. `data/sources.py` loads them."""

from dataclasses import dataclass
from typing import Literal

Task = Literal["classification", "regression", "clustering", "autoencoder", "text", "forecast"]
TASKS_WITHOUT_TARGET = ("clustering", "autoencoder")

WORKBOOK_SUFFIXES = (".xlsx", ".xlsm", ".xls", ".ods")
# Of every file that can be read as a table.
SUFFIXES = (".csv", ".tsv", ".tab", ".txt", ".dat", ".data", ".arff", *WORKBOOK_SUFFIXES)
PICTURE_SUFFIXES = (".png", ".jpg", ".jpeg", ".bmp", ".gif", ".tif", ".tiff", ".webp", ".pgm", ".ppm", ".pbm")
PICTURE_SET_ENDINGS = ("ubyte", "ubyte.gz", ".idx", ".idx.gz", ".zip")  # of IDX files, and of packed folders
TEXT_SUFFIXES = (".txt", ".text", ".md", ".rst")  # such a file may be prose
USUAL_ROWS = 400

# Exact rows are the whole problem, such as a truth table, and are used whole and unscaled by default.
# Generated rows are drawn at random, and real ones were measured.
Kind = Literal["exact", "generated", "real"]


@dataclass(frozen=True, slots=True)
class BuiltInSource:
    """Data that needs no file."""

    title: str
    kind: Kind
    keys: tuple[str, ...] = ()  # the [data] keys that it reads
    rows: int = USUAL_ROWS  # how many it generates, unless it is told


BUILT_IN = {
    "moons": BuiltInSource("Two moons", "generated", ("rows", "noise")),
    "circles": BuiltInSource("Circles", "generated", ("rows", "noise")),
    "spirals": BuiltInSource("Spirals", "generated", ("rows", "noise")),
    "quadrants": BuiltInSource("Quadrants", "generated", ("rows", "noise")),
    "blobs": BuiltInSource("Blobs", "generated", ("rows", "noise", "classes")),
    "and": BuiltInSource("AND", "exact"),
    "or": BuiltInSource("OR", "exact"),
    "xor": BuiltInSource("XOR", "exact"),
    "encoder": BuiltInSource("8-3-8 encoder", "exact"),
    "line": BuiltInSource("Noisy line", "generated", ("rows", "noise")),
    "curve": BuiltInSource("Curve", "generated", ("rows", "noise")),
    "surface": BuiltInSource("Surface", "generated", ("rows", "noise")),
    "iris": BuiltInSource("Iris", "real"),
    "wine": BuiltInSource("Wine", "real"),
    "breast_cancer": BuiltInSource("Breast cancer", "real"),
    "digits": BuiltInSource("Digits", "real"),
    "shifted_digits": BuiltInSource("Shifted digits", "real"),
    "diabetes": BuiltInSource("Diabetes", "real"),
    "recall": BuiltInSource("Recall", "generated", ("rows", "length"), 1500),
    "reverse": BuiltInSource("Reverse", "generated", ("rows", "length"), 3000),
    "sort": BuiltInSource("Sort", "generated", ("rows", "length"), 3000),
    "grammar": BuiltInSource("Grammar", "generated", ("rows", "length"), 3000),
    "conditioning": BuiltInSource("Conditioning", "exact", ("trials", "delay")),
    "points": BuiltInSource("Given points", "exact", ("x", "y", "task")),
    "text": BuiltInSource("Given text", "real", ("text", "length")),
}
# The [data] keys that are read when the source is a table's file.
TABLE_KEYS = (
    "target",
    "task",
    "positive",
    "missing",
    "sheet",
    "roles",
    "header",
    "decimal",
    "encoding",
    "percent",
)
# The [data] keys that are read when `data.x` is an array or a data frame.
FRAME_KEYS = ("x", "y", "target", "task", "positive", "missing", "roles", "decimal", "percent")
