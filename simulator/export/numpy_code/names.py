"""A tutorial's names for what is on the tape: W1, b1, z1, a1, d1 and so on, numbered by layer."""

from itertools import chain, count

import numpy as np

from simulator.export.numpy_code.listing import Listing
from simulator.layers.tape import Block, Tensor
from simulator.model.architecture import Architecture

_LETTERS = {"weights": "W", "biases": "b"}  # any other block goes by its kind


class TapeNames:
    """Names tensors, errors, blocks and gradients, and tells the listing where to read each in a trace."""

    def __init__(self, listing: Listing, network: Architecture) -> None:
        self._listing = listing
        self._network = network
        self._names: dict[Tensor | Block, str] = {}
        self._errors: dict[Tensor, str] = {}
        tape = network.tape
        self._name_tensor(tape.x, "x", "the batch's inputs")
        targets = tape.operations[-1].others["targets"]
        self._name_tensor(targets, "t", "the batch's targets")
        if targets is not tape.y:
            self._name_tensor(tape.y, "y", "the batch's classes")
        for layer in network.layers:
            for block in layer.blocks.values():
                self._name_block(block)

    def of(self, operand: Tensor | Block) -> str:
        """The name of a tensor or a block. A tensor that is one number everywhere is that number."""
        if isinstance(operand, Tensor) and operand not in self._names:
            if isinstance(operand.constant, float):
                number = repr(operand.constant).removesuffix(".0")
                return f"({number})" if number.startswith("-") else number
            name = self.unused(operand.name or "f", operand.layer)
            self._name_tensor(
                operand, name, self.in_layer(operand.title or "a step on the way", operand.layer)
            )
        return self._names[operand]

    def error(self, tensor: Tensor) -> str:
        """The name of a tensor's error. That of a layer's sums is its δ: d1, d2 and so on."""
        if tensor not in self._errors:
            listing, of = self._listing, self.of(tensor)
            is_delta = tensor is self._network.layers[tensor.layer].sums
            self._errors[tensor] = listing.define(
                f"d{tensor.layer + 1}" if is_delta else f"d{of}",
                f"{'δ = ' if is_delta else ''}{self.minus}∂ℓ/∂{of}, for each example",
                lambda trace, _: listing.notation.sign * listing.oriented(trace.workspace.error(tensor)),
            )
        return self._errors[tensor]

    def gradient(self, block: Block) -> str:
        listing = self._listing
        return listing.define(
            f"d{self.of(block)}",
            f"{self.minus}∂loss/∂{self.of(block)}",
            lambda trace, _: listing.notation.sign * listing.oriented(block.of(trace.gradient)),
        )

    @property
    def minus(self) -> str:
        """The sign that the notation puts before each derivative, in words for the reader."""
        return "−" if self._listing.notation.sign < 0 else ""

    def unused(self, stem: str, layer: int) -> str:
        """A name that nothing has yet: z1, or else z1_2, z1_3 and so on."""
        usual = f"{stem}{layer + 1}"
        candidates = chain([usual], (f"{usual}_{number}" for number in count(2)))
        return next(each for each in candidates if each not in self._listing.variables)

    def in_layer(self, meaning: str, layer: int) -> str:
        return f"{self._network.layers[layer].name}: {meaning}"

    def per_unit(self, stem: str, meaning: str, tensor: Tensor) -> str:
        """The name of a constant tensor with a number for each unit, which the script supplies."""
        array = self._listing.oriented(np.asarray(tensor.constant, np.float64))
        name = self.unused(stem, tensor.layer)
        return self._listing.define_constant(name, self.in_layer(meaning, tensor.layer), array)

    def _name_tensor(self, tensor: Tensor, name: str, meaning: str) -> None:
        listing = self._listing
        self._names[tensor] = listing.define(
            name, meaning, lambda trace, _: listing.oriented(trace.workspace.value(tensor))
        )

    def _name_block(self, block: Block) -> None:
        listing = self._listing
        self._names[block] = listing.define_weights(
            self.unused(_LETTERS.get(block.kind, block.kind), block.layer),
            self.in_layer(block.name.replace("_", " "), block.layer),
            lambda values: listing.oriented(block.of(values)),
        )
