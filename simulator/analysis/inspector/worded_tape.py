"""A network's operations in the order of the forward pass, each with its wording."""

from simulator.analysis.inspector.operations.affine import AffineWording
from simulator.analysis.inspector.operations.batch_norm import BatchNormWording
from simulator.analysis.inspector.operations.combine import CombineWording
from simulator.analysis.inspector.operations.function import FunctionWording
from simulator.analysis.inspector.operations.loss import LOSS_WORDINGS
from simulator.analysis.inspector.operations.mask import MaskWording
from simulator.analysis.inspector.operations.softmax import SoftmaxWording
from simulator.analysis.inspector.operations.wording import Wording
from simulator.analysis.inspector.reader import TapeReader
from simulator.engine.functions import FUNCTIONS
from simulator.layers.layer import Layer
from simulator.layers.tape import Block, Operation, Tensor
from simulator.layers.wiring import UnitGroup

WORDINGS: dict[str, type[Wording]] = {  # by kind of operation
    "affine": AffineWording,
    "function": FunctionWording,
    "combine": CombineWording,
    "softmax": SoftmaxWording,
    "batch_norm": BatchNormWording,
    "mask": MaskWording,
}


class WordedTape:
    """The wordings of a network's layers, and of its loss. An activation has one, however long it is."""

    def __init__(self, reader: TapeReader) -> None:
        self.reader = reader
        self.sources: dict[Tensor, Wording] = {}  # each wording by its result, in the tape's order
        for layer in reader.network.layers:
            self._word(layer)
        loss = reader.network.tape.operations[-1]
        self.loss = LOSS_WORDINGS[loss.function](loss, reader, self.sources)
        self.sources[loss.out] = self.loss

    def _word(self, layer: Layer) -> None:
        named = (*FUNCTIONS, "softmax")
        formulas = {op: use for use in layer.activations if use.name not in named for op in use.operations}
        for operation in layer.operations:
            if use := formulas.get(operation):
                if operation.out is use.output:
                    whole = Operation(
                        "function", layer.index, {"x": use.input}, use.output, function=use.name
                    )
                    self.sources[use.output] = FunctionWording(
                        whole, self.reader, self.sources, use.operations
                    )
            elif operation.kind in WORDINGS:
                self.sources[operation.out] = WORDINGS[operation.kind](operation, self.reader, self.sources)
            else:
                raise NotImplementedError(f'the operation "{operation.kind}" has no wording')

    def uses_of(self, operand: Tensor | Block) -> list[tuple[Wording, str]]:
        """Each operation that passes an error back to a tensor or a block, with its role there."""
        return [
            (wording, role)
            for wording in self.sources.values()
            for role, each in (*wording.operation.inputs.items(), *wording.operation.blocks.items())
            if each is operand and self.reader.workspace.has_error(wording.out)
        ]

    def leading_to(self, group: UnitGroup) -> list[Wording]:
        """The operations between earlier groups of units and this one's outputs."""
        return [self.sources[each.out] for each in group.operations if each.out in self.sources]
