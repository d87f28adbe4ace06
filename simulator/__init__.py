"""All of Backprop Studio's mathematics, and its command line. Nothing here imports Qt."""

from simulator.errors import StudioError
from simulator.experiment import Experiment
from simulator.run import Run
from simulator.stopping import Breakpoint

__all__ = ["Breakpoint", "Experiment", "Run", "StudioError"]
