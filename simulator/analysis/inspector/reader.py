"""The numbers of one pass as named terms. Every symbol and name comes from the tape's tensors and blocks."""

import re
from dataclasses import dataclass

from simulator.analysis.inspector.arithmetic import MatrixTerm, Subject, Term
from simulator.base.arrays import Floats
from simulator.layers.layer import Layer
from simulator.layers.tape import INPUTS, Block, Tensor
from simulator.layers.wiring import UnitGroup
from simulator.model.architecture import Architecture
from simulator.model.workspace import PassWorkspace

_LETTERS = {"weights": "w", "biases": "b", "scale": r"\gamma", "shift": r"\beta"}


def block_symbol(block: Block) -> str:
    """A parameter's letter. Where its block has a name of its own, the name's first word goes above it."""
    letter = _LETTERS[block.kind]
    return letter if block.name == block.kind else rf"{letter}^{{\mathrm{{{block.name.split()[0]}}}}}"


def capital(symbol: str) -> str:
    """The symbol of a whole matrix, from that of one of its numbers: Ŷ for ŷ."""
    return re.sub(r"(?<![\\a-zA-Z])[a-z]", lambda letter: letter[0].upper(), symbol, count=1)


@dataclass(frozen=True, eq=False)
class TapeReader:
    """Reads a pass for the row in `slot`, as it is seen from the layer that is being explained."""

    workspace: PassWorkspace
    values: Floats  # the parameters that the pass used
    slot: int
    layer: Layer
    most_terms: int = 3  # a longer sum is abridged

    @property
    def network(self) -> Architecture:
        return self.workspace.architecture

    # Names

    def symbol(self, tensor: Tensor) -> str:
        """A tensor's symbol. One that has none is numbered by its place in its layer."""
        if tensor.symbol:
            return tensor.symbol
        if isinstance(tensor.constant, int | float):
            return f"{tensor.constant:g}"
        results = [each.out for each in self.network.layers[tensor.layer].operations]
        return f"v_{{{results.index(tensor) + 1}}}"

    def title(self, tensor: Tensor) -> str:
        return tensor.title or ("result" if tensor.constant is None else "constant")

    def is_incoming(self, tensor: Tensor) -> bool:
        """Whether an earlier layer computed a tensor."""
        return INPUTS < tensor.layer < self.layer.index

    def unit_name(self, tensor: Tensor, unit: int) -> str:
        if group := self._group_of(tensor):
            return self.network.unit_name(group.layer, unit, group.stop)
        return f"{self.title(tensor)} {unit + 1}"

    def link(self, tensor: Tensor, unit: int) -> Subject | None:
        """The unit to select for a number, if that is the z or the a of a stepping stop."""
        group = self._group_of(tensor)
        if group is None or group.layer == INPUTS:
            return None
        return Subject(unit=(group.layer, unit), stop=-1 if group.is_last else group.stop)

    def _group_of(self, tensor: Tensor) -> UnitGroup | None:
        return next(
            (each for each in self.network.wiring.groups if tensor in (each.sums, each.outputs)), None
        )

    # One number

    def row(self, tensor: Tensor) -> Floats:
        numbers = self.workspace.value(tensor)
        return numbers[self.slot] if tensor.per_row else numbers

    def error_row(self, tensor: Tensor) -> Floats:
        errors: Floats = self.workspace.error(tensor)[self.slot]
        return errors

    def term(self, tensor: Tensor, unit: int) -> Term:
        number = self.row(tensor)[unit]
        if self.is_incoming(tensor):
            symbol = f"{self.symbol(tensor)}_{{in}}"
            return Term(symbol, "incoming activity", number, source=self.link(tensor, unit))
        return Term(self.symbol(tensor), self.title(tensor), number)

    def error(self, tensor: Tensor, unit: int) -> Term:
        """The loss's derivative by a number: δ for a layer's z, and e for its a."""
        number = self.error_row(tensor)[unit]
        layer = self.network.layers[tensor.layer]
        if tensor is layer.sums:
            return Term(r"\delta", "output error" if layer.is_output else "the unit's error", number)
        if tensor is layer.output:
            return Term("e", "error gathered", number)
        name = f"error at {tensor.name or 'the result'}"
        return Term(rf"\delta_{{{self.symbol(tensor)}}}", name, number)

    def parameter(self, block: Block, name: str, unit: int) -> Term:
        """A unit's own entry in a block of biases, scales or shifts."""
        return Term(block_symbol(block), name, block.of(self.values)[unit])

    # The whole batch. The selected row and `unit` are marked

    def matrix_symbol(self, tensor: Tensor) -> str:
        """A tensor's capital. An earlier layer's is marked "in", and a later layer's has a prime."""
        symbol = capital(self.symbol(tensor))
        if self.is_incoming(tensor):
            return f"{symbol}_{{in}}"
        return f"{symbol}'" if tensor.layer > self.layer.index else symbol

    def by_row(self, symbol: str, name: str, numbers: Floats, unit: int) -> MatrixTerm:
        return MatrixTerm(symbol, name, numbers, (self.slot, unit), ("examples", "units"))

    def by_unit(self, symbol: str, name: str, numbers: Floats, unit: int) -> MatrixTerm:
        """One number for each unit, as a single row that applies to every example."""
        return MatrixTerm(symbol, name, numbers[None], (None, unit), ("one row", "units"))

    def matrix(self, tensor: Tensor, unit: int) -> MatrixTerm:
        name = "inputs" if tensor is self.layer.input else self.title(tensor)
        return self.by_row(self.matrix_symbol(tensor), name, self.workspace.value(tensor), unit)

    def error_matrix(self, tensor: Tensor, unit: int) -> MatrixTerm:
        if tensor.layer > self.layer.index:
            name = "errors above"
        else:
            name = (
                "errors" if tensor is self.layer.sums else f"errors at {tensor.name.upper() or 'the result'}"
            )
        return self.by_row(f"d{self.matrix_symbol(tensor)}", name, self.workspace.error(tensor), unit)
