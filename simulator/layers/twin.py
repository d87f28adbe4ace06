"""A network described as the modules of an `nn.Sequential`. This needs neither PyTorch nor the engine.

The live modules of `model/pytorch.py`, an exported script's source and the names of exported weights all come
from this one description.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field

from simulator.base.arrays import Floats
from simulator.layers.tape import Block

ACTIVATIONS = {  # our name for each, and its class in `torch.nn`
    "linear": "Identity",
    "sigmoid": "Sigmoid",
    "tanh": "Tanh",
    "relu": "ReLU",
    "leaky_relu": "LeakyReLU",
    "gelu": "GELU",
}
# Not in `torch.nn`, so `model/pytorch.py` and each script define them. Residual adds its input to its
# modules' output, and Silence holds some units' activations at zero.
OWN_CLASSES = ("Residual", "Silence")


@dataclass(frozen=True, slots=True)
class ModuleSpec:
    """How to make one PyTorch module: `class_name(*children, *arguments, **keywords)`.

    Where one spec stands in several places, they are one module, whose weights are shared.
    """

    class_name: str
    arguments: tuple[object, ...] = ()
    keywords: dict[str, object] = field(default_factory=dict)
    # For each tensor's name: where it is in the flat values, and its shape in PyTorch.
    tensors: dict[str, tuple[slice, tuple[int, ...]]] = field(default_factory=dict)
    children: tuple["ModuleSpec", ...] = ()

    @property
    def source(self) -> str:
        """The Python expression that makes it."""
        given = [child.source for child in self.children]
        given += map(repr, self.arguments)
        given += [f"{name}={value!r}" for name, value in self.keywords.items()]
        prefix = "" if self.class_name in OWN_CLASSES else "nn."
        return f"{prefix}{self.class_name}({', '.join(given)})"


def linear_module(weights: Block, biases: Block | None) -> ModuleSpec:
    inputs, units = weights.shape
    tensors = {"weight": (weights.place, (units, inputs))}
    if biases is None:
        return ModuleSpec("Linear", (inputs, units), {"bias": False}, dict(tensors))
    return ModuleSpec("Linear", (inputs, units), {}, {**tensors, "bias": (biases.place, biases.shape)})


def batch_norm_module(blocks: Mapping[str, Block]) -> ModuleSpec:
    ours = {
        "weight": "scale",
        "bias": "shift",
        "running_mean": "running_mean",
        "running_var": "running_variance",
    }
    tensors = {name: (blocks[our].place, blocks[our].shape) for name, our in ours.items()}
    return ModuleSpec("BatchNorm1d", blocks["scale"].shape, tensors=tensors)


def activation_module(activation: str) -> ModuleSpec:
    return ModuleSpec(ACTIVATIONS[activation])


def state_views(module: ModuleSpec, values: Floats, prefix: str = "") -> dict[str, Floats]:
    """Views of the flat values, named and shaped as in the module's state dictionary."""
    # Our weights are (inputs, units) and PyTorch's are (units, inputs): Fortran order gives the transpose.
    views = {
        prefix + name: values[where].reshape(shape, order="F")
        for name, (where, shape) in module.tensors.items()
    }
    for place, child in enumerate(module.children):
        views |= state_views(child, values, f"{prefix}{place}.")
    return views
