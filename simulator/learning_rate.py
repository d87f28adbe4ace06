"""The automatic learning rate."""

from simulator.data.split import Part
from simulator.experiment import NetworkSettings, TrainingSettings
from simulator.network.architecture import Architecture
from simulator.round_numbers import rounded


def automatic_rate(
    training: TrainingSettings,
    network: NetworkSettings | None,
    architecture: Architecture | None,
    rows: Part,
    seed: int,
) -> float:
    """The rate for these training rows. Every other "auto" of the settings has been decided."""
    if training.optimizer not in ("sgd", "momentum"):
        return 0.01
    # The loss's curvature grows with the number of inputs to the output layer.
    width = int(network.hidden[-1]) if network and network.hidden else rows.x.shape[1]
    rate = min(0.05, 0.5 / width) if network and network.output == "linear" else min(0.3, 20 / width)
    return rounded(rate / 5 if training.momentum else rate, 1)
