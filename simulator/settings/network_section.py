"""The `[network]` section of an experiment."""

from typing import Annotated, Any, Literal

from pydantic import Field, StrictBool, field_validator

from simulator.base.schema import (
    Auto,
    Index,
    Matrix,
    Number,
    Section,
    Share,
    Size,
    setting,
)
from simulator.layers.activation import ActivationSetting
from simulator.layers.layer import Initialisation
from simulator.settings.hidden_layers import HiddenLayers, with_layers_read

Output = Literal["sigmoid", "softmax", "linear", "tanh", "step", "sign"]


class LayerWeights(Section):
    """The given starting weights of one layer."""

    weights: Matrix  # (inputs, units)
    biases: tuple[Number, ...] = ()


class NetworkSettings(Section):
    """The `[network]` section: the layers, and how their weights start."""

    hidden: Auto | HiddenLayers = setting(
        "auto",
        "Hidden units",
        "The width of each hidden layer. A layer with settings of its own is a table, such as "
        '{ units = 8, activation = "relu", dropout = 0.2 }, which may also set init, bias, batch_norm and '
        "residual. Auto: 5, 3, or 32, 16 for more than 8 inputs or 4 outputs; "
        "a bottleneck for an autoencoder.",
    )
    activation: ActivationSetting | Auto | tuple[ActivationSetting, ...] = setting(
        "auto",
        "Activation",
        "The function of the hidden units, by name or as a formula such as x * sigmoid(x): one for all "
        "layers, or one for each. Auto: tanh, or ReLU for sequences and most pictures.",
    )
    output: Auto | Output = setting(
        "auto",
        "Output",
        "The function of the output units. Auto: sigmoid for two classes, softmax for more, tanh for "
        "targets of ±1, linear for numbers or the hinge loss, and step or sign with the perceptron loss.",
    )
    one_per_class: StrictBool = setting(
        False,
        "Output per class",
        "Give each of two classes an output of its own, as more classes always have.",
    )
    step_at_zero: Auto | Annotated[Number, Field(ge=-1, le=1)] = setting(
        "auto",
        "Step at 0",
        "What a step or a sign output gives at exactly 0. Auto: its no, which is 0 or −1.",
    )
    init: Initialisation = setting(
        "xavier",
        "Initialisation",
        "How starting weights are drawn: normal with variance 2 / (inputs + units) for Xavier, "
        "2 / inputs for He, all zero, or uniform within 1 / √inputs as in PyTorch's Linear.",
    )
    init_deviation: Annotated[Size, Field(le=1000)] = setting(
        1.0, "Deviation", "The standard deviation of normal starting weights."
    )
    bias: StrictBool = setting(True, "Biases", "Whether units have a bias.")
    dropout: Share = setting(
        0.0, "Dropout", "The chance that a hidden unit is silenced for one row of one update.", live=True
    )
    batch_norm: StrictBool = setting(
        False,
        "Batch norm",
        "Normalize each hidden unit's weighted sum over the batch, before its activation.",
    )
    residual: StrictBool = setting(
        False, "Residual", "Add a hidden layer's input to its output, where it follows a layer of its width."
    )
    start: tuple[LayerWeights, ...] = setting(
        (), "Starting weights", "Given weights (inputs × units) and biases for each layer, in place of init."
    )
    frozen: tuple[Index, ...] = setting(
        (), "Frozen", "Parameters that training leaves alone, by place in the flat vector.", live=True
    )
    silenced: tuple[tuple[Index, Index], ...] = setting(
        (), "Silenced", "Hidden units whose activation is 0, each as [layer, unit] from 0.", live=True
    )

    @field_validator("hidden", mode="before")
    @classmethod
    def _tables_are_layers(cls, hidden: Any) -> Any:
        return with_layers_read(hidden)
