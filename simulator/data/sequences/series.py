"""A numeric series as windows, each with the value that follows it as its target."""

from collections.abc import Sequence

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from simulator.base.arrays import Floats
from simulator.base.errors import StudioError
from simulator.base.wording import counted, quoted
from simulator.data.dataset import Dataset, Feature, RowNames
from simulator.data.sequences.windows import Length, window_length
from simulator.layers.input_spec import SequenceSpec

MOST_VALUES = 100_000
_USUAL_LENGTH = 24


def numbered_steps(count: int) -> RowNames:
    """The times of a series that has no dates."""
    return RowNames("step", [str(step) for step in range(1, count + 1)])


def check_series_size(name: str, count: int) -> None:
    if count > MOST_VALUES:
        raise StudioError(
            f"The series {quoted(name)} has {count:,} values, and the limit is {MOST_VALUES:,}."
        )


def series_windows(
    values: Floats, series: Feature, asked: Length, times: RowNames | None = None, notes: Sequence[str] = ()
) -> Dataset:
    """The data set of `values`, which are in order of time and NaN in gaps. `times` names each of them.

    A gap inside a window takes the value before it. A window that begins or ends in a gap is left out, so
    that no value is ever brought in from outside a window, which might be from another part.
    """
    check_series_size(series.name, len(values))
    name = f"The series {quoted(series.name)}"
    length = window_length(asked, min(_USUAL_LENGTH, len(values) // 8), len(values), name, "value")
    known = ~np.isnan(values)
    last_known = np.maximum.accumulate(np.where(known, np.arange(len(values)), 0))
    starts = np.flatnonzero(known[:-length] & known[length:])
    if not len(starts):
        raise StudioError(f"{name} has so many gaps that every window of {length} begins or ends in one.")
    windows = sliding_window_view(values[last_known], length + 1)[starts]
    cut = [f"{counted(len(values), 'value')} make {counted(len(starts), 'window')} of {length}."]
    if gaps := int((~known).sum()):
        cut.append(
            f"The series has {counted(gaps, 'gap')}. One inside a window takes the value before it, and a "
            "window that begins or ends in one is left out."
        )
    times = times or numbered_steps(len(values))
    return Dataset(
        windows[:, :-1].copy(),
        windows[:, -1].copy(),
        tuple(Feature(f"{series.name}, {back} back", (), series.missing) for back in range(length, 0, -1)),
        (series,),
        notes=(*notes, *cut),
        row_names=(RowNames(times.column, tuple(times.cells[start + length] for start in starts.tolist())),),
        sequence=SequenceSpec(length, causal=True, overlap=length),
    )
