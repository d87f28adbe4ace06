"""A network's operations in the order of the forward pass, each with its wording."""

from collections.abc import Iterator, Mapping
from weakref import WeakValueDictionary

from simulator.analysis.inspector.operations.affine import AffineWording
from simulator.analysis.inspector.operations.batch_norm import BatchNormWording
from simulator.analysis.inspector.operations.combine import CombineWording
from simulator.analysis.inspector.operations.convolution import ConvolutionWording
from simulator.analysis.inspector.operations.cross_entropy import (
    CrossEntropyWording,
    SoftmaxCrossEntropyWording,
)
from simulator.analysis.inspector.operations.function import FunctionWording
from simulator.analysis.inspector.operations.layer_norm import LayerNormWording
from simulator.analysis.inspector.operations.lookup import LookupWording, OneHotWording
from simulator.analysis.inspector.operations.loss import LossWording
from simulator.analysis.inspector.operations.margin_losses import HingeWording, PerceptronWording
from simulator.analysis.inspector.operations.mask import MaskWording
from simulator.analysis.inspector.operations.pool import PoolWording
from simulator.analysis.inspector.operations.product import ProductWording
from simulator.analysis.inspector.operations.softmax import SoftmaxWording
from simulator.analysis.inspector.operations.squared_error import HalfSquaredErrorWording, SquaredErrorWording
from simulator.analysis.inspector.operations.wording import Wording
from simulator.analysis.inspector.reader import TapeReader
from simulator.analysis.inspector.tape_index import TensorCell
from simulator.layers.tape import Block, Tensor
from simulator.layers.wiring import UnitGroup

WORDINGS: dict[str, type[Wording]] = {  # by kind of operation
    "affine": AffineWording,
    "function": FunctionWording,
    "combine": CombineWording,
    "softmax": SoftmaxWording,
    "batch_norm": BatchNormWording,
    "mask": MaskWording,
    "convolution": ConvolutionWording,
    "pool": PoolWording,
    "lookup": LookupWording,
    "encode": OneHotWording,
    "layer_norm": LayerNormWording,
    "product": ProductWording,
}
LOSS_WORDINGS: dict[str, type[LossWording]] = {  # by the loss's name
    "softmax_cross_entropy": SoftmaxCrossEntropyWording,
    "cross_entropy": CrossEntropyWording,
    "squared_error": SquaredErrorWording,
    "half_squared_error": HalfSquaredErrorWording,
    "perceptron": PerceptronWording,
    "hinge": HingeWording,
}


class _Sources(Mapping[Tensor, Wording]):
    """Each wording by its result, in the tape's order. A long tape's are made only as they are asked for."""

    def __init__(self, reader: TapeReader) -> None:
        self._reader = reader
        self._operations = reader.index.sources
        # Each refers back to this. A cycle would keep the whole pass until garbage is next collected.
        self._made: WeakValueDictionary[Tensor, Wording] = WeakValueDictionary()

    def __getitem__(self, result: Tensor) -> Wording:
        wording = self._made.get(result)
        if wording is None:
            operation = self._operations[result]
            kind = (
                LOSS_WORDINGS[operation.function]
                if operation.kind == "loss"
                else WORDINGS.get(operation.kind)
            )
            if kind is None:
                raise NotImplementedError(f'the operation "{operation.kind}" has no wording')
            wording = self._made[result] = kind(operation, self._reader, self)
        return wording

    def __iter__(self) -> Iterator[Tensor]:
        return iter(self._operations)

    def __len__(self) -> int:
        return len(self._operations)


class WordedTape:
    """The wordings of a network's layers, and of its loss. An activation has one, however long it is."""

    def __init__(self, reader: TapeReader) -> None:
        self.reader = reader
        self.sources: Mapping[Tensor, Wording] = _Sources(reader)
        loss = self.sources[reader.network.tape.operations[-1].out]
        assert isinstance(loss, LossWording)
        self.loss = loss

    def source_of(self, tensor: Tensor, cell: int) -> tuple[Wording, int]:
        """The operation that computed a number, and which cell of its result that is."""
        tensor, cell = self.reader.index.origin(tensor, cell)
        return self.sources[tensor], cell

    def uses_of(self, operand: Tensor | Block) -> list[tuple[Wording, str]]:
        """Each operation that passes an error back to a block or to this very tensor, with its role there."""
        return [
            (self.sources[operation.out], role)
            for operation, role in self.reader.index.uses_of(operand)
            if self.reader.workspace.has_error(operation.out)
        ]

    def uses_of_cell(self, tensor: Tensor, cell: int) -> list[tuple[Wording, str, int]]:
        """The same for one number and all its copies, with the cell that it is in each operand."""
        copies = self.reader.index.copies(tensor, cell)
        return [(wording, role, at) for copy, at in copies for wording, role in self.uses_of(copy)]

    def leading_to(self, group: UnitGroup) -> list[Wording]:
        """The operations between earlier groups of units and this one's outputs."""
        return [self.sources[each.out] for each in group.operations if each.out in self.sources]

    def leading_to_cell(self, tensor: Tensor, cell: int) -> list[tuple[Wording, int]]:
        """The operations that give one number, back to earlier groups, each with the cell of its result."""
        index = self.reader.index
        found: set[TensorCell] = set()
        needed = [index.origin(tensor, cell)]
        while needed:
            result, at = needed.pop()
            if result in self.sources and (result, at) not in found:
                found.add((result, at))
                operands = (index.origin(each, at) for each in self.sources[result].aligned_inputs)
                needed += [each for each in operands if not self._is_passed_on(*each)]
        in_order = sorted(found, key=lambda each: (index.positions[each[0]], each[1]))
        return [(self.sources[result], at) for result, at in in_order]

    def end_of(self, tensor: Tensor, cell: int) -> TensorCell:
        """The output of a group that a number goes on to, as a weighted sum does to its activation."""
        while not self._is_passed_on(tensor, cell):
            onward = [
                (operation.out, at)
                for copy, at in self.reader.index.copies(tensor, cell)
                for operation, _ in self.reader.index.uses_of(copy)
                if copy in self.sources[operation.out].aligned_inputs
            ]
            if not onward:
                break
            tensor, cell = onward[0]
        return self.reader.index.named(tensor, cell)

    def _is_passed_on(self, tensor: Tensor, cell: int) -> bool:
        """Whether a number is an output of a group."""
        named, _ = self.reader.index.named(tensor, cell)
        return self.reader.network.wiring.group_giving(named) is not None
