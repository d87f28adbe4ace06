"""A network described as the modules of an `nn.Sequential`. This needs neither PyTorch nor the engine.

The live modules of `model/pytorch.py`, an exported script's source and the names of exported weights all come
from this one description.
"""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from operator import attrgetter
from typing import Any

import numpy as np

from simulator.base.arrays import Floats
from simulator.layers.formula_tree import FormulaNode
from simulator.layers.tape import Block

# Our name for each, and its class in `torch.nn` as PyTorch prints it, with its default arguments.
ACTIVATIONS = {
    "linear": "Identity()",
    "sigmoid": "Sigmoid()",
    "tanh": "Tanh()",
    "relu": "ReLU()",
    "leaky_relu": "LeakyReLU(negative_slope=0.01)",
    "gelu": "GELU(approximate='none')",
}
# Not in `torch.nn`: `model/torch_modules.py` defines them, and a script copies those that it needs.
OWN_CLASSES = (
    *("Residual", "Silence", "FormulaActivation"),
    *("OneHot", "LastStep", "Positions", "States", "SelfAttention"),
)
_TABLES = ("Embedding", "Positions")  # these have a row for each symbol or step, as ours do
_OPERATORS = {"add": "+", "subtract": "-", "multiply": "*", "divide": "/", "power": "**"}


def torch_function(name: str) -> str:
    """What PyTorch calls a function of a formula."""
    if name in ACTIVATIONS:
        return f"nn.functional.{name}"
    return "torch." + {"max": "maximum", "min": "minimum"}.get(name, name)


@dataclass(frozen=True, slots=True, repr=False)
class TorchFormula:
    """A FormulaActivation's argument. It prints as Python that comes from the tree, not the text."""

    tree: FormulaNode

    def __repr__(self) -> str:
        return f"lambda x: {_formula_source(self.tree)}"

    def __call__(self, x: Any) -> Any:
        """The formula of a PyTorch tensor. PyTorch's own functions compute each part."""
        import torch

        node = self.tree
        if not node.arguments:
            return x if node.name == "x" else x.new_tensor(node.number)
        path = "pow" if node.name == "power" else torch_function(node.name).removeprefix("torch.")
        return attrgetter(path)(torch)(*(TorchFormula(each)(x) for each in node.arguments))


def _formula_source(node: FormulaNode) -> str:
    if not node.arguments:
        return "x" if node.name == "x" else repr(node.number)
    if node.name in _OPERATORS:
        operands = [
            f"({_formula_source(each)})"
            if each.name in _OPERATORS or each.number < 0
            else _formula_source(each)
            for each in node.arguments
        ]
        return f" {_OPERATORS[node.name]} ".join(operands)
    tensors = [
        f"x.new_tensor({each.number!r})" if each.name == "number" else _formula_source(each)
        for each in node.arguments
    ]
    return f"{torch_function(node.name)}({', '.join(tensors)})"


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
    held_at_zero: tuple[str, ...] = ()  # biases that only repeat another, and so do not learn

    def modules(self) -> Iterator["ModuleSpec"]:
        """Itself and every module inside it, once for each place."""
        yield self
        for child in self.children:
            yield from child.modules()

    @property
    def in_evaluation(self) -> tuple[object, ...]:
        """A description that is equal for modules which give the same outputs when they are not training."""
        children = [child.in_evaluation for child in self.children if child.class_name != "Dropout"]
        return self.class_name, self.arguments, self.keywords, self.tensors, children


def sequential_source(lines: Sequence[Sequence[ModuleSpec]]) -> str:
    """The Python expression that makes an `nn.Sequential` of these lines of modules.

    A module with weights that stands in several places is named where it is first made, with `:=`.
    """
    places = Counter(
        id(each) for line in lines for module in line for each in module.modules() if each.tensors
    )
    names: dict[int, str] = {}

    def source(module: ModuleSpec) -> str:
        if id(module) in names:
            return names[id(module)]
        given = [*map(source, module.children), *map(repr, module.arguments)]
        given += [f"{name}={value!r}" for name, value in module.keywords.items()]
        prefix = "" if module.class_name in OWN_CLASSES else "nn."
        made = f"{prefix}{module.class_name}({', '.join(given)})"
        if places[id(module)] < 2:
            return made
        names[id(module)] = f"shared_{len(names) + 1}"
        return f"({names[id(module)]} := {made})"

    return "nn.Sequential(\n" + "".join(f"    {', '.join(map(source, line))},\n" for line in lines) + ")"


def linear_module(weights: Block, biases: Block | None) -> ModuleSpec:
    inputs, units = weights.shape
    tensors = {"weight": (weights.place, (units, inputs))}
    if biases is None:
        return ModuleSpec("Linear", (inputs, units), {"bias": False}, dict(tensors))
    return ModuleSpec("Linear", (inputs, units), {}, {**tensors, "bias": (biases.place, biases.shape)})


def batch_norm_module(blocks: Mapping[str, Block], class_name: str = "BatchNorm1d") -> ModuleSpec:
    ours = {
        "weight": "scale",
        "bias": "shift",
        "running_mean": "running_mean",
        "running_var": "running_variance",
    }
    tensors = {name: (blocks[our].place, blocks[our].shape) for name, our in ours.items()}
    return ModuleSpec(class_name, blocks["scale"].shape, tensors=tensors)


def activation_module(activation: str | FormulaNode) -> ModuleSpec:
    if isinstance(activation, FormulaNode):
        return ModuleSpec("FormulaActivation", (TorchFormula(activation),))
    return ModuleSpec(ACTIVATIONS[activation].partition("(")[0])


def state_views(module: ModuleSpec, values: Floats, prefix: str = "") -> dict[str, Floats]:
    """Views of the flat values, named and shaped as in the module's state dictionary."""
    views = {}
    for name, (where, shape) in module.tensors.items():
        if module.class_name in _TABLES:
            views[prefix + name] = values[where].reshape(shape)
        else:  # our weights have their units last, and PyTorch's have them first
            views[prefix + name] = np.moveaxis(values[where].reshape(*shape[1:], shape[0]), -1, 0)
    for place, child in enumerate(module.children):
        views |= state_views(child, values, f"{prefix}{place}.")
    return views


def redundant_biases(module: ModuleSpec, prefix: str = "") -> dict[str, str]:
    """The name of each bias that is held at zero, with that of the bias which does its work."""
    names = {prefix + name: prefix + name.replace("_hh_", "_ih_") for name in module.held_at_zero}
    for place, child in enumerate(module.children):
        names |= redundant_biases(child, f"{prefix}{place}.")
    return names
