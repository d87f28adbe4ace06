"""The forward and the backward pass as NumPy, for any tape.

Two rules join the operations' own lines. An error is the sum over whatever used the value, and a weight's
gradient is the sum over its uses. What the tape repeats for each step or head is one loop in each pass.
"""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager

from simulator.export.numpy_code import map_operations, operations, sequence_operations
from simulator.export.numpy_code.expressions import as_factor, tidied, total
from simulator.export.numpy_code.listing import Listing
from simulator.export.numpy_code.names import TapeNames
from simulator.export.numpy_code.operations import OperationCode
from simulator.export.numpy_code.repeats import Repeat, turn_of
from simulator.layers.tape import Block, Operation, Tensor
from simulator.layers.wiring import UnitGroup
from simulator.model.model import Model
from simulator.model.tape_layout import TapeLayout

OPERATION_CODE: dict[str, type[OperationCode]] = {
    "affine": operations.AffineCode,
    "function": operations.FunctionCode,
    "combine": operations.CombineCode,
    "softmax": operations.SoftmaxCode,
    "batch_norm": operations.BatchNormCode,
    "mask": operations.MaskCode,
    "encode": operations.EncodeCode,
    "loss": operations.LossCode,
    "convolution": map_operations.ConvolutionCode,
    "pool": map_operations.PoolCode,
    "lookup": sequence_operations.LookupCode,
    "layer_norm": sequence_operations.LayerNormCode,
    "product": sequence_operations.ProductCode,
    "part": sequence_operations.PartCode,
    "join": sequence_operations.JoinCode,
}
Shares = dict[Tensor | Block, list[str]]  # the terms of each error and gradient


class PassWriter:
    """Writes a network's passes into a listing, and notes where stepping executes each line."""

    def __init__(self, code: Listing, names: TapeNames, model: Model, *, training: bool = True) -> None:
        self._code = code
        self._names = names
        self._model = model
        self._training = training
        self._network = network = model.network
        self._order = {op.out: place for place, op in enumerate(network.tape.operations)}
        self._stepped: dict[tuple[int, int | None], list[UnitGroup]] = defaultdict(list)  # by layer and turn
        for group in network.wiring.groups[1:]:
            if group.stepped:
                for turn in {None, turn_of(group.outputs)}:
                    self._stepped[group.layer, turn].append(group)

    def forward(self) -> None:
        """From x and the targets to `loss`."""
        for stretch in self._names.stretches:
            if isinstance(stretch, Operation):
                self._write_forward(stretch)
                continue
            self._code.phase = "forward"
            with self._loop(stretch, stretch.each_turn):
                self._names.name_starting_states(stretch)
                for op in stretch.turns[0]:
                    self._write_forward(op)

    def backward(self, learning: Collection[Block]) -> None:
        """Each error from the last to the first, and then the gradient of each block that is `learning`."""
        code, names, network = self._code, self._names, self._network
        has_error = TapeLayout(network.tape, network.parameter_count, 1).error_starts
        shares: Shares = defaultdict(list)
        code.begin("backward", f"Backward pass: d{len(network.layers)} is δ = {names.minus}∂ℓ/∂z")
        for stretch in reversed(names.stretches):
            if isinstance(stretch, Repeat):
                self._write_loop_backwards(stretch, has_error, shares)
            elif stretch.out in has_error:
                self._write_backward(stretch, code, shares)

        code.begin(
            "update", "Gradients" if code.notation.sign > 0 else "Gradients, with the sign of δ: downhill"
        )
        is_mean = not network.loss.sums_rows and self._model.batch_size > 1
        for block in learning:
            code.groups = (network.updating_group(block),)
            gradient = total(shares[block])
            code.add(f"{names.gradient(block)} = {f'{as_factor(gradient)} / n' if is_mean else gradient}")

    def _code_of(self, op: Operation, code: Listing) -> OperationCode:
        return OPERATION_CODE[op.kind](op, code, self._names, self._model, self._training)

    def _write_forward(self, op: Operation) -> None:
        is_loss = self._order[op.out] > self._order[self._network.layers[-1].output]
        self._code.phase = "loss" if is_loss else "forward"
        self._code.groups = () if is_loss else tuple(map(self._forward_stop, self._names.copies_of(op)))
        self._code_of(op, self._code).forward()

    def _write_backward(self, op: Operation, code: Listing, shares: Shares) -> None:
        """Write the error of an operation's result, and add the operands' shares of it to `shares`."""
        names, error = self._names, ""
        if op.kind != "loss":
            code.groups = tuple(map(self._backward_stop, names.copies_of(op)))
            if names.is_inline(op.out):
                names.stand_for_error(op.out, total(shares[op.out]))
            elif terms := shares[op.out]:  # with none, its parts have filled it in
                gathered = total(terms)
                code.add(f"{names.error(op.out)} = {gathered if op.out.step is None else tidied(gathered)}")
            error = names.error(op.out)
        by_role = self._code_of(op, code).backward(error)
        operands: dict[str, Tensor | Block] = {**op.inputs, **op.blocks}
        for role, operand in operands.items():
            if role in by_role:
                shares[operand].append(by_role[role])

    def _write_loop_backwards(self, repeat: Repeat, has_error: Collection[Tensor], shares: Shares) -> None:
        """The body is turn 0's. Turn 1 gives the shares that come back from the next step, and no lines."""
        first = [op for op in repeat.turns[0] if op.out in has_error]
        within: Shares = defaultdict(list, {op.out: list(shares[op.out]) for op in first})
        header = (
            f"for {repeat.counter} in reversed({repeat.counting})" if repeat.is_time else repeat.each_turn
        )
        with self._loop(repeat, header):
            if repeat.is_time:
                from_later = self._shares_from(repeat.turns[1], has_error)
                for op in first:
                    if terms := from_later[op.out]:
                        within[op.out].append(f"({total(terms)} if t + 1 < steps else 0)")
            for op in reversed(first):
                self._write_backward(op, self._code, within)
        for operand, terms in within.items():
            if isinstance(operand, Block) or turn_of(operand) is None:  # every turn uses it
                shares[operand].append(f"sum({tidied(total(terms))} {repeat.each_turn})")

    def _shares_from(self, turn: Sequence[Operation], has_error: Collection[Tensor]) -> Shares:
        """What one turn sends back. Its lines are thrown away, but the names keep their expressions."""
        scratch = Listing(self._code.notation)
        shares: Shares = defaultdict(list)
        for op in turn:
            self._code_of(op, scratch).forward()
        for op in reversed(turn):
            if op.out in has_error:
                self._write_backward(op, scratch, shares)
        return shares

    @contextmanager
    def _loop(self, repeat: Repeat, header: str) -> Iterator[None]:
        """Write a loop around the lines inside, after those that make its dictionaries."""
        code, dictionaries = self._code, self._names.dictionaries
        layer = repeat.turns[0][0].layer
        stops = [each for turn in range(len(repeat.turns)) for each in self._stepped[layer, turn]]
        code.groups = tuple(stops)
        code.open_loop(f"{header}:", repeat.counter)
        yield
        empty = [name for name, start in dictionaries.items() if start == "{}"]
        for name, start in dictionaries.items():
            if name not in empty:
                code.add_before_loop(f"{name} = {start}")
        if empty:
            code.add_before_loop(f"{', '.join(empty)} = {', '.join(['{}'] * len(empty))}")
        dictionaries.clear()
        code.depth -= 1

    def _forward_stop(self, op: Operation) -> UnitGroup:
        """The stop at which stepping has just computed an operation: the next, or else its layer's last."""
        stops = self._stepped[op.layer, turn_of(op.out)]
        return next((each for each in stops if self._order[each.outputs] >= self._order[op.out]), stops[-1])

    def _backward_stop(self, op: Operation) -> UnitGroup:
        """The same for its error, which is on the way to the δ of a stop before it."""
        earlier = self._stepped[op.layer, turn_of(op.out)]
        if op.layer > 0 and op.out.step is None and op.out.head is None:
            earlier = [self._stepped[op.layer - 1, None][-1], *earlier]
        place = self._order[op.out]
        return next((each for each in reversed(earlier) if self._order[each.sums] <= place), earlier[0])
