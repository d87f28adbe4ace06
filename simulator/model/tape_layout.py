"""A tape as the kernels run it: a place for each tensor and error, and a record for each step."""

from collections.abc import Mapping
from typing import Any

from simulator.base.arrays import CACHE_LINE
from simulator.engine.functions import COMBINATIONS, FUNCTIONS
from simulator.engine.operations import loss, pool, record
from simulator.engine.operations.record import Records
from simulator.layers.tape import Block, Operation, Tape, Tensor

_FUNCTION_NAMES = {
    "function": tuple(FUNCTIONS),
    "combine": tuple(COMBINATIONS),
    "loss": loss.NAMES,
    "pool": pool.NAMES,
}
_COPIES = ("part", "join")
Fields = dict[str, Any]  # of one record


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

        _check_parts(tape)
        operands = (
            each for op in tape.operations for each in (*op.inputs.values(), *op.others.values(), op.out)
        )
        for tensor in dict.fromkeys((tape.x, tape.y, *operands)):
            self.starts[tensor] = self._room_for(tensor)
        self.constants = [tensor for tensor in self.starts if tensor.constant is not None]
        self.value_count = max(
            (each.place.stop for op in tape.operations for each in op.blocks.values()), default=0
        )
        steps = [(op, fields) for op in tape.operations for fields, _ in self._pieces(op)]
        self.forward = _records([fields for _, fields in steps])
        self.forward_operations = tuple(op for op, _ in steps)  # the one that each record belongs to
        steps = self._backward_steps(tape, to_inputs)
        self.backward = _records([fields for _, fields in steps])
        self.backward_operations = tuple(op for op, _ in steps)
        self.kinds = frozenset((*self.forward["kind"].tolist(), *self.backward["kind"].tolist()))

    def _room_for(self, operand: Tensor | Block) -> int:
        start = -(-self.size // CACHE_LINE) * CACHE_LINE  # rounded up
        self.size = start + operand.size * (
            self.capacity if isinstance(operand, Tensor) and operand.per_row else 1
        )
        return start

    def _pieces(self, op: Operation) -> list[tuple[Fields, Mapping[str, Tensor]]]:
        """An operation's records, each with its inputs. There is one, but a join copies each input apart."""
        if op.kind != "join":
            return [(self._fields(op, op.inputs), op.inputs)]
        return [
            (self._fields(op, {"x": x}) | {"columns": x.units, "to_column": at * x.units}, {"x": x})
            for at, x in enumerate(op.inputs.values())
        ]

    def _fields(self, op: Operation, inputs: Mapping[str, Tensor]) -> Fields:
        """What a record holds for the forward pass."""
        tensors = {**inputs, **op.others, "out": op.out}
        result = tensors["targets"] if op.kind == "loss" else op.out
        counted = tensors["x"] if op.kind == "join" else result
        positions = counted.size // counted.shape[-1]
        return {
            "kind": record.KINDS.index("copy" if op.kind in _COPIES else op.kind),
            "function": _FUNCTION_NAMES[op.kind].index(op.function) if op.function else 0,
            "positions": positions,
            "inputs": tensors["x"].size // positions if "x" in tensors else 0,
            "units": result.size // positions,
            **{role: self.starts[tensor] for role, tensor in tensors.items()},
            **{role: block.start for role, block in op.blocks.items()},
            **op.settings,
        }

    def _backward_steps(self, tape: Tape, to_inputs: bool) -> list[tuple[Operation, Fields]]:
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
            for fields, inputs in self._pieces(op):
                fields["d_out"] = self.error_starts[op.out]
                steps.append((op, fields))
                operands: dict[str, Tensor | Block] = {
                    role: x for role, x in inputs.items() if x in adjustable
                }
                operands |= {role: block for role, block in op.blocks.items() if block.learns}
                for role, operand in operands.items():
                    total = self._total_of(operand)
                    adds = operand in reached and op.kind != "part"  # each part fills its own columns
                    fields[f"d_{role}"] = self._room_for_share(operand) if adds else total
                    if adds:
                        steps.append((op, _accumulation(operand, fields[f"d_{role}"], total)))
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


def _check_parts(tape: Tape) -> None:
    """Refuse a tape on which one use of a tensor would overwrite another's share of its error."""
    for whole in {op.inputs["x"] for op in tape.operations if op.kind == "part"}:
        free = 0  # the first column that no part has taken yet
        for use, _ in sorted(tape.uses_of(whole), key=lambda use: use[0].settings.get("from_column", 0)):
            if use.kind != "part" or use.settings["from_column"] < free:
                raise ValueError("a tensor that is taken apart can have no other use, nor parts that overlap")
            free = int(use.settings["from_column"] + use.settings["columns"])


def _accumulation(operand: Tensor | Block, share: int, total: int) -> Fields:
    """The record that adds one use's share to an error or a gradient."""
    shape = {"positions": 1, "units": operand.size, "per_row": isinstance(operand, Tensor)}
    return {"kind": record.KINDS.index("accumulate"), "d_out": share, "d_x": total, **shape}


def _records(steps: list[Fields]) -> Records:
    records = record.blank_records(len(steps))
    for each, fields in zip(records, steps, strict=True):
        for name, value in fields.items():
            each[name] = value
    return records
