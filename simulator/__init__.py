"""All of Backprop Studio's mathematics, and its command line. Nothing here imports Qt.

The names in `__all__` are the stable ones, which docs/python.md describes.
"""

import pkgutil
from typing import TYPE_CHECKING, Any

from simulator.base.errors import StudioError
from simulator.run import Run
from simulator.settings.experiment import Experiment
from simulator.training.stopping import Breakpoint

__all__ = [
    "SETUPS",
    "SHEETS",
    "Breakpoint",
    "Experiment",
    "Race",
    "Run",
    "StudioError",
    "answer_sequence",
    "check_gradients",
    "critical_rate",
    "cross_validate",
    "faults",
    "flow",
    "hints",
    "interpret",
    "load_weights",
    "open_lesson",
    "parse_table",
    "read_inputs",
    "read_table",
    "sample_text",
    "save_weights",
    "set_edge_detector",
    "sweep",
    "timed_trials",
    "toggle_frozen_filter",
    "trials_so_far",
    "write_numpy_script",
    "write_script",
]

# The module of each name that is imported only when it is first used, so that starting stays quick.
_LAZY_NAMES = {
    **dict.fromkeys(("set_edge_detector", "toggle_frozen_filter"), "analysis.filters"),
    "cross_validate": "analysis.generalisation.cross_validation",
    "sweep": "analysis.generalisation.sweeps",
    "flow": "analysis.gradients.flow",
    "hints": "analysis.gradients.diagnosis",
    "check_gradients": "analysis.gradients.gradient_check",
    "Race": "analysis.rivals.race",
    "trials_so_far": "analysis.rules.conditioning",
    "timed_trials": "analysis.rules.temporal_difference",
    "SETUPS": "analysis.rules.setups",
    "answer_sequence": "analysis.sequences.answering",
    "sample_text": "analysis.sequences.sampling",
    "critical_rate": "analysis.surface.bowl",
    **dict.fromkeys(("interpret", "parse_table", "read_inputs", "read_table"), "data.tables"),
    **dict.fromkeys(("SHEETS", "load_weights", "save_weights", "write_script"), "export"),
    "write_numpy_script": "export.numpy_code.script",
    "faults": "lessons.claims",
    "open_lesson": "opening",
}

if TYPE_CHECKING:  # the same names, for editors and type checkers
    from simulator.analysis.filters import set_edge_detector, toggle_frozen_filter
    from simulator.analysis.generalisation.cross_validation import cross_validate
    from simulator.analysis.generalisation.sweeps import sweep
    from simulator.analysis.gradients.diagnosis import hints
    from simulator.analysis.gradients.flow import flow
    from simulator.analysis.gradients.gradient_check import check_gradients
    from simulator.analysis.rivals.race import Race
    from simulator.analysis.rules.conditioning import trials_so_far
    from simulator.analysis.rules.setups import SETUPS
    from simulator.analysis.rules.temporal_difference import timed_trials
    from simulator.analysis.sequences.answering import answer_sequence
    from simulator.analysis.sequences.sampling import sample_text
    from simulator.analysis.surface.bowl import critical_rate
    from simulator.data.tables import interpret, parse_table, read_inputs, read_table
    from simulator.export import SHEETS, load_weights, save_weights, write_script
    from simulator.export.numpy_code.script import write_numpy_script
    from simulator.lessons.claims import faults
    from simulator.opening import open_lesson
else:

    def __getattr__(name: str) -> Any:
        if name not in _LAZY_NAMES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return pkgutil.resolve_name(f"{__name__}.{_LAZY_NAMES[name]}:{name}")

    def __dir__() -> list[str]:
        return sorted({*globals(), *__all__})
