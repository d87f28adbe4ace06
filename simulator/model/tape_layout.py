"""A tape as the kernels run it: a place for each tensor and error, and a record for each step."""

from typing import Any

from simulator.base.arrays import CACHE_LINE
from simulator.engine.functions import COMBINATIONS, FUNCTIONS
from simulator.engine.operations import loss, record
from simulator.engine.operations.record import Records
from simulator.layers.tape import Block, Operation, Tape, Tensor

_FUNCTION_NAMES = {"function": tuple(FUNCTIONS), "combine": tuple(COMBINATIONS), "loss": loss.NAMES}


class TapeLayout:
    """Where everything is in a trace for up to `capacity` rows, which begins with the gradient.

    Errors are found only where a parameter lies behind them or, with `to_inputs`, all the way back.
    """

    def __init__(self, tape: Tape, parameter_count: int, capacity: int, *, to_inputs: bool = False) -> None:
        self.capacity = capacity
        self.size = parameter_count  # of the trace
        self.starts: dict[Tensor, int] = {}
        self.error_starts: dict[Tensor, int] = {}
        self._shares_of_blocks: dict[Block, int] = {}  # one use at a time passes through each

        operands = (
            each for op in tape.operations for each in (*op.inputs.values(), *op.others.values(), op.out)
        )
        for tensor in dict.fromkeys((tape.x, tape.y, *operands)):
            self.starts[tensor] = self._room_for(tensor)
        self.forward = _records([self._fields(op) for op in tape.operations])
        steps = self._backward_steps(tape, to_inputs)
        self.backward = _records([fields for _, fields in steps])
        self.backward_operations = tuple(op for op, _ in steps)  # the one that each record belongs to

    def _room_for(self, operand: Tensor | Block) -> int:
        start = -(-self.size // CACHE_LINE) * CACHE_LINE  # rounded up
        self.size = start + operand.size * (
            self.capacity if isinstance(operand, Tensor) and operand.per_row else 1
        )
        return start

    def _fields(self, op: Operation) -> dict[str, Any]:
        """What an operation's record holds for the forward pass."""
        tensors = {**op.inputs, **op.others, "out": op.out}
        shaped_like = tensors["targets"] if op.kind == "loss" else op.out
        return {
            "kind": record.KINDS.index(op.kind),
            "function": _FUNCTION_NAMES[op.kind].index(op.function) if op.function else 0,
            "positions": shaped_like.size // shaped_like.shape[-1],
            "inputs": tensors["x"].shape[-1] if "x" in tensors else 0,
            "units": shaped_like.shape[-1],
            **{role: self.starts[tensor] for role, tensor in tensors.items()},
            **{role: block.start for role, block in op.blocks.items()},
            **op.settings,
        }

    def _backward_steps(self, tape: Tape, to_inputs: bool) -> list[tuple[Operation, dict[str, Any]]]:
        """The operations that the last one's error reaches, in reverse, and the sums over uses among them."""
        adjustable: set[Tensor] = {tape.x} if to_inputs else set()
        for op in tape.operations:
            if op.blocks or adjustable.intersection(op.inputs.values()):
                adjustable.add(op.out)
        last = tape.operations[-1].out
        self.error_starts[last] = self._room_for(last)
        reached: set[Tensor | Block] = {last}

        steps = []
        for op in reversed(tape.operations):
            if op.out not in reached or op.out not in adjustable:
                continue
            fields = self._fields(op) | {"d_out": self.error_starts[op.out]}
            steps.append((op, fields))
            operands: dict[str, Tensor | Block] = {
                role: x for role, x in op.inputs.items() if x in adjustable
            }
            operands |= {role: block for role, block in op.blocks.items() if block.learns}
            for role, operand in operands.items():
                total = self._total_of(operand)
                share = self._room_for_share(operand) if operand in reached else total
                fields[f"d_{role}"] = share
                if operand in reached:
                    steps.append((op, _accumulation(operand, share, total)))
                reached.add(operand)
        return steps

    def _total_of(self, operand: Tensor | Block) -> int:
        """Where a tensor's error or a block's gradient is."""
        if isinstance(operand, Block):
            return operand.start
        if operand not in self.error_starts:
            self.error_starts[operand] = self._room_for(operand)
        return self.error_starts[operand]

    def _room_for_share(self, operand: Tensor | Block) -> int:
        if isinstance(operand, Tensor):
            return self._room_for(operand)
        if operand not in self._shares_of_blocks:
            self._shares_of_blocks[operand] = self._room_for(operand)
        return self._shares_of_blocks[operand]


def _accumulation(operand: Tensor | Block, share: int, total: int) -> dict[str, Any]:
    """The record that adds one use's share to an error or a gradient."""
    shape = {"positions": 1, "units": operand.size, "per_row": isinstance(operand, Tensor)}
    return {"kind": record.ACCUMULATE, "d_out": share, "d_x": total, **shape}


def _records(steps: list[dict[str, Any]]) -> Records:
    records = record.blank_records(len(steps))
    for each, fields in zip(records, steps, strict=True):
        for name, value in fields.items():
            each[name] = value
    return records
