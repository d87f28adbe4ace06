"""Write the experiment reference from the schema."""

import json
from itertools import groupby
from pathlib import Path

from simulator.base.schema import Setting, settings_of
from simulator.data.preprocessing import MOST_CELLS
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


def _row(setting: Setting) -> str:
    default = (
        "" if setting.field.default is None else f"`{json.dumps(setting.field.default, ensure_ascii=False)}`"
    )
    cells = (
        f"`{setting.key.rpartition('.')[2]}`",
        default,
        setting.allowed,
        "yes" * setting.live,
        setting.description,
    )
    return "| " + " | ".join(cells) + " |"


def page() -> str:
    parts = [INTRODUCTION]
    for section, settings in groupby(
        settings_of(Experiment).values(), lambda each: each.key.rpartition(".")[0]
    ):
        heading = f"## [{section}]" if section else "## At the top"
        rows = "\n".join(map(_row, settings))
        parts.append(
            f"{heading}\n\n| Key | Default | Allowed | Live | Meaning |\n|---|---|---|---|---|\n{rows}\n"
        )
    return "\n".join(parts)
