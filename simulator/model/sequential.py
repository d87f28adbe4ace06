"""A network described as the modules of an `nn.Sequential`. This needs neither PyTorch nor the engine.

The live modules of `pytorch.py`, an exported script's source and the names of exported weights all come
from this one description.
"""

from dataclasses import dataclass, field

from simulator.base.arrays import Floats
from simulator.model.architecture import Architecture, Layer

ACTIVATIONS = {  # our name for each, and its class in `torch.nn`
    "linear": "Identity",
    "sigmoid": "Sigmoid",
    "tanh": "Tanh",
    "relu": "ReLU",
    "leaky_relu": "LeakyReLU",
    "gelu": "GELU",
}
# Not in `torch.nn`, so `pytorch.py` and each script define them. Residual adds its input to its modules'
# output, and Silence holds some units' activations at zero.
OWN_CLASSES = ("Residual", "Silence")


@dataclass(frozen=True, slots=True)
class ModuleSpec:
    """How to make one PyTorch module: `class_name(*children, *arguments, **keywords)`."""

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


def describe_network(architecture: Architecture) -> ModuleSpec:
    """The whole network, which returns logits: the output layer has no activation."""
    modules = [module for layer in architecture.layers for module in _layer_modules(layer, architecture)]
    return ModuleSpec("Sequential", children=tuple(modules))


def _layer_modules(layer: Layer, architecture: Architecture) -> list[ModuleSpec]:
    """The modules that make up one layer, in the order of the forward pass."""
    per_unit: tuple[int, ...] = (layer.units,)
    linear = {"weight": (layer.weights, (layer.units, layer.inputs)), "bias": (layer.biases, per_unit)}
    keywords: dict[str, object] = {}
    if not layer.biased:
        del linear["bias"]
        keywords["bias"] = False
    modules = [ModuleSpec("Linear", (layer.inputs, layer.units), keywords, linear)]
    if layer.normalized:
        norm = {
            "weight": (layer.scale, per_unit),
            "bias": (layer.shift, per_unit),
            "running_mean": (layer.running_mean, per_unit),
            "running_var": (layer.running_variance, per_unit),
        }
        modules.append(ModuleSpec("BatchNorm1d", (layer.units,), tensors=norm))
    if layer is not architecture.layers[-1]:
        modules.append(ModuleSpec(ACTIVATIONS[layer.activation]))
    if layer.dropout:
        modules.append(ModuleSpec("Dropout", (layer.dropout,)))
    if layer.silenced:
        modules.append(ModuleSpec("Silence", (list(layer.silenced),)))
    return [ModuleSpec("Residual", children=tuple(modules))] if layer.residual else modules


def network_source(architecture: Architecture) -> str:
    """The Python expression that makes the network, with a line for each layer."""
    lines = (
        ", ".join(module.source for module in _layer_modules(layer, architecture))
        for layer in architecture.layers
    )
    return "nn.Sequential(\n" + "".join(f"    {line},\n" for line in lines) + ")"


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
