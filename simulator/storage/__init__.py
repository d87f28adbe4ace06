"""Files: experiments as TOML and runs as .bprun, each written whole or not at all."""

from simulator.storage.atomic import replacing, write_atomically
from simulator.storage.experiment_file import experiment_toml, save_experiment
from simulator.storage.run_file import open_run, save_run

__all__ = ["experiment_toml", "open_run", "replacing", "save_experiment", "save_run", "write_atomically"]
