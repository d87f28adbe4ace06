"""Write the experiment reference from the schema."""

import json
from collections.abc import Iterable, Sequence
from itertools import groupby
from pathlib import Path

from simulator.base.schema import Setting, settings_of
from simulator.data.preprocessing import MOST_CELLS
from simulator.layers.layer import KINDS
from simulator.model.architecture import MOST_PARAMETERS
from simulator.model.model import LARGEST_TRACE
from simulator.settings.experiment import Experiment

PAGE = Path(__file__).with_name("experiment.md")
INTRODUCTION = f"""# The experiment reference

An experiment is a TOML file, and every key has a default. `python -m docs` writes this page from the schema.

```toml
seed = 0

[data]
source = "moons"
noise = 0.2

[network]
hidden = [5, 3]
activation = "tanh"

[training]
optimizer = "sgd"
learning_rate = 0.5

[competitive]
units = 4
```

With `[competitive]` and no `[network]`, only the competitive layer learns, and an update is one row. With
neither, there is a default network. With both, they see the same rows on one clock. Data with no target is
always clustered.

A *live* key changes mid-run; any other starts the run again. A network may have {MOST_PARAMETERS:,}
parameters, one batch's trace may take {LARGEST_TRACE // 2**20} MB, and the inputs may have {MOST_CELLS:,}
cells.
"""
LAYERS = """## Layers

An entry of `network.hidden` is a dense layer's width, or a table with a `kind` and that kind's keys:

```toml
[data]
source = "digits"

[network]
hidden = [{ kind = "conv", filters = 8 }, { kind = "max_pool" }, 32]
```

A key with no default here follows `[network]` if it has one of that name. See [images](images.md#layers) and
[sequences](sequences.md#layers).
"""


def _default(setting: Setting) -> str:
    if setting.field.is_required():
        return "required"
    default = setting.field.default
    return "" if default is None else f"`{json.dumps(default, ensure_ascii=False)}`"


def _table(headings: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = [f"| {' | '.join(cells)} |\n" for cells in (headings, *rows)]
    return "".join([lines[0], "|---" * len(headings) + "|\n", *lines[1:]])


def _section_table(settings: Iterable[Setting]) -> str:
    rows = (
        (
            f"`{each.key.rpartition('.')[2]}`",
            _default(each),
            each.allowed,
            "yes" if each.live else "",
            each.description,
        )
        for each in settings
    )
    return _table(("Key", "Default", "Allowed", "Live", "Meaning"), rows)


def _layers_table() -> str:
    """A row for each key of a layer, shared by all the kinds in which it means the same."""
    kinds_with: dict[tuple[str, ...], list[str]] = {}
    for name, kind in sorted(KINDS.items()):
        for each in settings_of(kind).values():
            cells = (f"`{each.key}`", _default(each), each.allowed, each.description)
            kinds_with.setdefault(cells, []).append(f"`{name}`")
    rows = sorted((", ".join(names), *cells) for cells, names in kinds_with.items())
    return _table(("Kinds", "Key", "Default", "Allowed", "Meaning"), rows)


def page() -> str:
    parts = [INTRODUCTION]
    for section, settings in groupby(
        settings_of(Experiment).values(), lambda each: each.key.rpartition(".")[0]
    ):
        parts += [f"## [{section}]\n" if section else "## At the top\n", _section_table(settings)]
    return "\n".join([*parts, LAYERS, _layers_table()])
