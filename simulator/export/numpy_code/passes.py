"""The forward and the backward pass as NumPy, for any tape.

Two rules join the operations' own lines. An error is the sum over whatever used the value, and a weight's
gradient is the sum over its uses.
"""

from collections import defaultdict
from collections.abc import Collection

from simulator.export.numpy_code.expressions import as_factor, total
from simulator.export.numpy_code.listing import Listing
from simulator.export.numpy_code.names import TapeNames
from simulator.export.numpy_code.operations import OPERATION_CODE
from simulator.layers.tape import Block, Tensor
from simulator.layers.wiring import UnitGroup
from simulator.model.architecture import Architecture
from simulator.model.model import Model
from simulator.model.tape_layout import TapeLayout


def write_forward(code: Listing, names: TapeNames, model: Model, *, training: bool = True) -> None:
    """From x and the targets to `loss`."""
    groups = {op: group for group in model.network.wiring.groups for op in group.operations}
    for op in model.network.tape.operations:
        code.group = groups.get(op)
        code.phase = "forward" if code.group else "loss"
        OPERATION_CODE[op.kind](op, code, names, model, training).forward()


def write_backward(code: Listing, names: TapeNames, model: Model, learning: Collection[Block]) -> None:
    """Each error from the last to the first, and then the gradient of each block that is `learning`."""
    network = model.network
    *operations, loss = network.tape.operations
    has_error = TapeLayout(network.tape, network.parameter_count, 1).error_starts
    groups = list(network.wiring.groups)
    shares: dict[Tensor | Block, list[str]] = defaultdict(list)

    code.begin("backward", f"Backward pass: d{len(network.layers)} is δ = {names.minus}∂ℓ/∂z")
    for op in (loss, *reversed(operations)):
        if op.out not in has_error:
            continue
        error = ""
        if op is not loss:
            error = names.error(op.out)
            code.group = groups[-1]
            code.add(f"{error} = {total(shares[op.out])}")
            if op.out is groups[-1].sums:  # what follows leads to the δ of the group before
                groups.pop()
        by_role = OPERATION_CODE[op.kind](op, code, names, model, training=True).backward(error)
        operands: dict[str, Tensor | Block] = {**op.inputs, **op.blocks}
        for role, operand in operands.items():
            if role in by_role:
                shares[operand].append(by_role[role])

    code.begin("update", "Gradients" if code.notation.sign > 0 else "Gradients, with the sign of δ: downhill")
    is_mean = not network.loss.sums_rows and model.batch_size > 1
    for block in learning:
        code.group = updating_group(network, block)
        gradient = total(shares[block])
        code.add(f"{names.gradient(block)} = {f'{as_factor(gradient)} / n' if is_mean else gradient}")


def updating_group(network: Architecture, block: Block) -> UnitGroup:
    """The units with which stepping updates a block."""
    return network.target_group(block) or network.wiring.group(block.layer)
