"""The NumPy code as a script that runs alone. The user's text enters it only in quotes."""

import io
from pathlib import Path

import numpy as np

from simulator.base.arrays import Floats
from simulator.base.errors import StudioError
from simulator.export.numpy_code.listing import INDENT, Listing
from simulator.export.numpy_code.names import TapeNames
from simulator.export.numpy_code.passes import PassWriter
from simulator.export.numpy_code.training import held_rows, next_rows, training_code
from simulator.export.repeating import SCORED_AT_ONCE, Repetition, free_place, scores_in_blocks
from simulator.model.model import Model
from simulator.storage.atomic import write_atomically
from simulator.storage.overwriting import check_destination, source_files
from simulator.training.snapshot import Snapshot

MOST_WRITTEN_OUT = 200  # numbers in a saved script; more go in a file beside it
MOST_COPIED = 100_000  # numbers in a script that has no file beside it

_OPENING = '''\
"""An experiment from Backprop Studio, in NumPy alone. Each example is a {example}.

The arithmetic is the app's up to rounding, which a rate that makes the loss oscillate will magnify.
{notes}"""

{imports}

# The data, already split, filled, coded and scaled, and the starting weights
'''
_IN_BLOCKS = f'''
def score(x, y):
    """The scores of many examples, found {SCORED_AT_ONCE} at a time to save memory."""
    blocks = [slice(first, first + {SCORED_AT_ONCE}) for first in range(0, len(x), {SCORED_AT_ONCE})]
    scored = [(len(x[block]), score_block(x[block], y[block])) for block in blocks]
    return {{name: sum(n * each[name] for n, each in scored) / len(x) for name in scored[0][1]}}
'''


class NumpyScript:
    """The lines of the Code panel, after the arrays that they need and before lines that print the scores."""

    def __init__(self, snapshot: Snapshot, epochs: int | None = None) -> None:
        self._model = model = snapshot.model
        repetition = Repetition(snapshot, epochs)
        self.notes = repetition.differences("NumPy", with_units=True)
        if repetition.snapshot.model.precision == "float32":
            self.notes.append("It computes in float64, so it matches the app's float32 to about five digits.")
        self._code = code = training_code(model, snapshot.notation, repetition.last_epoch)
        self._scoring = Listing(code.notation, depth=1)
        self.arrays: dict[str, Floats] = dict(code.constants)
        self._parts: dict[str, str] = {}  # the arguments with which `score` is called, by part
        if model.architecture:
            names = TapeNames(self._scoring, model.network)
            self._targets = names.of(model.network.tape.y)
            _write_scores(self._scoring, names, model)
            self._parts["train"] = (
                f"X, {self._targets.upper()}" if "X" in self.arrays else f"x, {self._targets}"
            )
            for name, part in model.parts.items():
                if name != "train":
                    given = f"x_{name}", f"{self._targets}_{name}"
                    self.arrays.update(zip(given, held_rows(code, model, part), strict=True))
                    self._parts[name] = ", ".join(given)
                    if model.learns_by_td:  # what was given as its targets are only the rewards
                        self.arrays[f"x_next_{name}"] = next_rows(code, model, part)
                        self._parts[name] += f" + gamma * value(x_next_{name})"
            if model.learns_by_td:
                self._parts["train"] = "X, R + gamma * value(X_next)"
        self.arrays |= {name: read(repetition.start.values) for name, read in code.weights.items()}
        self.arrays |= {name: np.asarray(read(repetition.start)) for name, read in code.counts.items()}
        self.size = sum(array.size for array in self.arrays.values())

    def text(self, data_file: str | None = None) -> str:
        """The script, which loads its `arrays` from a file beside it, or else has them written out."""
        lines = [*self._array_lines(data_file), "", *self._code.setup]
        if symbols := self._model.dataset.symbols:
            lines.insert(0, f"SYMBOLS = {symbols!a}  # the inputs are their indices")
        if self._parts:
            in_blocks = scores_in_blocks(self._model)
            header = f"def {'score_block' if in_blocks else 'score'}(x, {self._targets}):"
            lines += ["", "", header, *(each.text for each in self._scoring.loop), ""]
            if in_blocks:
                lines.append(_IN_BLOCKS)
        if self._model.stops_early:
            lines += ["", "best_loss, best, waited = np.inf, None, 0"]
        lines += ["", *(line.text for line in self._code.loop), *self._early_stopping(), "", *self._results()]
        body = "\n".join(lines)
        imports = ["import math"] if "math." in body else []
        if data_file:
            imports.append("from pathlib import Path")
        opening = _OPENING.format(
            example=self._code.either("row", "column"),
            notes="".join(f"{note}\n" for note in self.notes),
            imports="\n".join([*imports, "", "import numpy as np"]).strip(),
        )
        return f"{opening}{body}\n"

    def _array_lines(self, data_file: str | None) -> list[str]:
        if data_file is None:
            return [_literal(name, array) for name, array in self.arrays.items()]
        loading = (f'{INDENT}{name} = data["{name}"]  # {array.shape}' for name, array in self.arrays.items())
        return [f"with np.load(Path(__file__).parent / {data_file!r}) as data:", *loading]

    def _early_stopping(self) -> list[str]:
        if not self._model.stops_early:
            return []
        training = self._model.settings.training
        weights = ", ".join(self._scoring.weights)
        lines = [
            "# Early stopping",
            f'if (latest := score({self._parts["validation"]})["loss"]) < best_loss - {training.min_gain!r}:',
            f"    best_loss, best, waited = latest, [each.copy() for each in [{weights}]], 0",
            f"elif best and ((waited := waited + 1) >= {training.patience} or epoch + 1 == epochs):",
            f"    [{weights}] = best",
            "    break",
        ]
        return ["", *(INDENT + line for line in lines)]

    def _results(self) -> list[str]:
        lines = [f'print("{name}", {name}, sep="\\n")' for name in self._code.weights]
        for name, arguments in self._parts.items():
            lines.append(f'print("{name}", score({arguments}))')
        return lines


def _write_scores(code: Listing, names: TapeNames, model: Model) -> None:
    """The body of `score`: a forward pass that changes nothing, and its loss and accuracy."""
    code.add(f"n = {code.either('len(x)', 'x.shape[1]')}")
    PassWriter(code, names, model, training=False).forward()
    scores = '"loss": float(loss)'
    if model.dataset.task == "classification":
        loss, output, t = model.network.loss, model.network.layers[-1], names.targets
        axis = code.either("axis=-1", "axis=0")
        if loss.one_of_many:
            code.add(f"right = {names.of(output.sums)}.argmax({axis}) == {t}.argmax({axis})")
        else:
            halfway = (loss.no + 1) / 2
            code.add(f"right = np.all(({names.of(output.output)} > {halfway}) == ({t} > {halfway}), {axis})")
        scores += ', "accuracy": float(right.mean())'
    code.add(f"return {{{scores}}}")


def _literal(name: str, array: Floats) -> str:
    """The line that makes an array with every digit of its numbers; a long one has a line for each row."""
    line = f"{name} = np.array({array.tolist()})"
    if len(line) <= 100 or array.ndim < 2:
        return line
    return "\n".join([f"{name} = np.array([", *(f"{INDENT}{row}," for row in array.tolist()), "])"])


def whole_script(snapshot: Snapshot) -> str:
    """The script with all its numbers in it, to paste anywhere."""
    script = NumpyScript(snapshot)
    if script.size > MOST_COPIED:
        raise StudioError(
            f"The data and weights are {script.size:,} numbers, and at most {MOST_COPIED:,} can be copied. "
            "Save the script, which puts them in a file, or select the lines that you want and copy those."
        )
    return script.text()


def write_numpy_script(
    snapshot: Snapshot, path: str | Path, epochs: int | None = None, *, replace: bool = False
) -> str:
    """Write a script that needs only NumPy, and say what was written. The arguments are `write_script`'s.

    Small data and weights are in the script itself, and larger ones in an .npz file beside it.
    """
    path = Path(path).expanduser()
    script = NumpyScript(snapshot, epochs)
    sources = source_files(snapshot.model.experiment)
    check_destination(path, sources)
    if script.size <= MOST_WRITTEN_OUT:
        write_atomically(path, script.text())
        return " ".join([f"Wrote {path.name}.", *script.notes])
    packed = io.BytesIO()
    np.savez(packed, **script.arrays)  # type: ignore[arg-type]
    content = packed.getvalue()
    usual = path.with_name(f"{path.stem}.data.npz")
    place = usual if replace else free_place(usual, lambda each: _holds(each, content))
    check_destination(place, sources)
    write_atomically(place, content)
    write_atomically(path, script.text(place.name))
    kept = [] if place == usual else [f"The earlier {usual.name} was kept."]
    return " ".join([f"Wrote {path.name}, with {place.name} beside it.", *kept, *script.notes])


def _holds(path: Path, content: bytes) -> bool:
    return path.is_file() and path.stat().st_size == len(content) and path.read_bytes() == content
