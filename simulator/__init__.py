"""All of Backprop Studio's mathematics, and its command line. Nothing here imports Qt."""

from simulator.analysis.generalisation.cross_validation import cross_validate
from simulator.analysis.generalisation.sweeps import sweep
from simulator.errors import StudioError
from simulator.experiment import Experiment
from simulator.run import Run
from simulator.stopping import Breakpoint

__all__ = ["Breakpoint", "Experiment", "Run", "StudioError", "cross_validate", "sweep"]
