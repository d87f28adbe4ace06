"""A tutorial's names for what is on the tape: W1, b1, z1, a1, d1 and so on, numbered by layer.

What a loop computes is kept in a dictionary, as h1[t]. A value that one step uses just once, and that is
not drawn, has no name: its expression stands where it is used.
"""

import re
from collections.abc import Callable
from itertools import chain, count

import numpy as np

from simulator.analysis.feature_maps import as_filters
from simulator.base.arrays import Floats
from simulator.export.numpy_code.listing import CodeVariable, Listing
from simulator.export.numpy_code.repeats import Repeat, turn_of, with_repeats
from simulator.layers.tape import MAPS, Block, Operation, Tensor
from simulator.model.architecture import Architecture
from simulator.training.trace import Trace

_LETTERS = {"weights": "W", "biases": "b"}  # any other block goes by its kind
_EXPRESSIONS = ("affine", "function", "combine", "part")  # the kinds whose code is one expression
# Finds a value that belongs to an operation, in the pending update.
OperationReader = Callable[[Operation, Trace], Floats]


class TapeNames:
    """Names tensors, errors, blocks and gradients, and tells the listing where to read each in a trace."""

    def __init__(self, listing: Listing, network: Architecture) -> None:
        self._listing = listing
        self._network = network
        tape = network.tape
        self.stretches = list(with_repeats(tape.operations))
        self._copies: dict[Operation, tuple[Repeat, tuple[Operation, ...]]] = {
            op: (repeat, copies)
            for repeat in self.stretches
            if isinstance(repeat, Repeat)
            for copies in zip(*repeat.turns, strict=True)
            for op in copies
        }
        self._makers = {each: op for op in tape.operations for each in (*op.others.values(), op.out)}
        self._makers |= {op.out: op for op in tape.operations}
        self._drawn = {each for group in network.wiring.groups for each in (group.sums, group.outputs)}
        self._names: dict[Tensor | Block, str] = {}
        self._errors: dict[Tensor, str] = {}
        self._defined: dict[tuple[Operation, str], str] = {}  # by the first copy of an operation, and a key
        self.dictionaries: dict[str, str] = {}  # those that the present loop needs, with how each starts

        self._name_data(tape.x, "x", "the batch's inputs")
        targets = tape.operations[-1].others["targets"]
        counts_time = any(repeat.is_time for repeat, _ in self._copies.values())
        self.targets = self._name_data(targets, "target" if counts_time else "t", "the batch's targets")
        if targets is not tape.y:
            self._name_data(tape.y, "y", "the batch's classes")
        for layer in network.layers:
            for block in layer.blocks.values():
                self._name_block(block)

    # Loops

    def repeat_of(self, tensor: Tensor) -> Repeat | None:
        """The loop that computes a tensor, if any."""
        maker = self._makers.get(tensor)
        return self._copies[maker][0] if maker in self._copies else None

    def copies_of(self, op: Operation) -> tuple[Operation, ...]:
        """All the operations that one line stands for."""
        return self._copies[op][1] if op in self._copies else (op,)

    def is_inline(self, tensor: Tensor) -> bool:
        """Whether a tensor and its error are written out where they are used."""
        if tensor.step is None or tensor in self._drawn or self._makers[tensor].kind not in _EXPRESSIONS:
            return False
        uses = self._network.tape.uses_of(tensor)
        return len(uses) == 1 and uses[0][0].kind != "part" and uses[0][0].out.step == tensor.step

    def stand_for(self, tensor: Tensor, expression: str) -> None:
        self._names[tensor] = f"({expression})"

    def stand_for_error(self, tensor: Tensor, expression: str) -> None:
        self._errors[tensor] = f"({expression})"

    def name_starting_states(self, repeat: Repeat) -> None:
        """Put what a loop starts from into the dictionaries of its states, at −1."""
        for start, state in repeat.starting_states().items():
            name = self.bare(state)
            self.dictionaries[name] = f"{{-1: np.zeros((n, {start.size}))}}"
            self._names[start] = f"{name}[{repeat.index(-1)}]"

    # Names

    def of(self, operand: Tensor | Block) -> str:
        """The name of a tensor or a block. A tensor that is one number everywhere is that number."""
        if isinstance(operand, Block) or operand in self._names:
            return self._names[operand]
        if isinstance(operand.constant, float):
            number = repr(operand.constant).removesuffix(".0")
            return f"({number})" if number.startswith("-") else number
        maker = self._makers[operand]
        role = next((role for role, each in maker.others.items() if each is operand), "out")

        def read(op: Operation, trace: Trace) -> Floats:
            tensor = op.others.get(role, op.out)
            value = trace.workspace.value(tensor)
            return self._listing.oriented(value) if tensor.per_row else self.per_unit(op, value)

        meaning = self.in_layer(operand.title or "a step on the way", operand.layer)
        return self._define(maker, role, self.unused(operand.name or "f", operand.layer), meaning, read)

    def bare(self, tensor: Tensor) -> str:
        """A tensor's name without the turn of its loop."""
        return self.of(tensor).partition("[")[0]

    def error(self, tensor: Tensor) -> str:
        """The name of a tensor's error. That of a layer's sums is its δ: d1, d2 and so on."""
        if tensor in self._errors:
            return self._errors[tensor]
        listing, of = self._listing, self.bare(tensor)
        is_delta = tensor is self._network.layers[tensor.layer].sums
        return self._define(
            self._makers[tensor],
            "error",
            f"d{tensor.layer + 1}" if is_delta else f"d{of}",
            f"{'δ = ' if is_delta else ''}{self.minus}∂ℓ/∂{of}, for each example",
            lambda op, trace: listing.notation.sign * listing.oriented(trace.workspace.error(op.out)),
        )

    def gradient(self, block: Block) -> str:
        listing = self._listing
        return listing.define(
            f"d{self.of(block)}",
            f"{self.minus}∂loss/∂{self.of(block)}",
            lambda trace, _: listing.notation.sign * self.held(block, trace.gradient),
        )

    def extra(self, op: Operation, stem: str, meaning: str, read: OperationReader) -> str:
        """The name of a value that an operation's code needs, and that the tape has no tensor for."""
        return self._define(op, stem, self.unused(stem, op.layer), self.in_layer(meaning, op.layer), read)

    def constant(self, stem: str, meaning: str, tensor: Tensor) -> str:
        """The name of a constant tensor with a number for each unit, which the script supplies."""
        array = self._listing.oriented(np.asarray(tensor.constant, np.float64))
        name = self.unused(stem, tensor.layer)
        return self._listing.define_constant(name, self.in_layer(meaning, tensor.layer), array)

    @property
    def minus(self) -> str:
        """The sign that the notation puts before each derivative, in words for the reader."""
        return "−" if self._listing.notation.sign < 0 else ""

    def unused(self, stem: str, layer: int, ending: str = "") -> str:
        """A name that nothing has yet: z1, or else z1_2, z1_3 and so on."""
        usual = re.sub(r"\W+", "_", f"{stem}{'_' if stem[-1].isdigit() else ''}{layer + 1} {ending}".strip())
        candidates = chain([usual], (f"{usual}_{number}" for number in count(2)))
        return next(each for each in candidates if each not in self._listing.variables)

    def in_layer(self, meaning: str, layer: int) -> str:
        return f"{self._network.layers[layer].name}: {meaning}"

    # Shapes

    def held(self, block: Block, flat: Floats) -> Floats:
        """A block of the values, or of anything laid out like them, in the shape that the code has for it."""
        (op, _), *_ = self._network.tape.uses_of(block)
        if block.kind != "weights":
            return self.per_unit(op, block.of(flat))
        if op.out.axes != MAPS:
            return self._listing.oriented(block.of(flat))
        return as_filters(op, block.of(flat))

    def per_unit(self, op: Operation, numbers: Floats) -> Floats:
        """A number for each unit or map, shaped so that it broadcasts over an operation's result."""
        return numbers.reshape(1, -1, 1, 1) if op.out.axes == MAPS else self._listing.oriented(numbers)

    def _define(self, op: Operation, key: str, name: str, meaning: str, read: OperationReader) -> str:
        """Define one variable for all the copies of an operation, once, and return how this copy says it."""
        copies, repeat = self.copies_of(op), self.repeat_of(op.out)
        if (copies[0], key) not in self._defined:
            self._defined[copies[0], key] = name
            variable = CodeVariable(meaning, lambda trace, _: read(op, trace), by_example=True)
            if repeat:
                self.dictionaries[name] = "{}"
                variable = CodeVariable(
                    meaning,
                    lambda trace, _: np.stack([read(each, trace) for each in copies]),
                    by_example=True,
                    counter=repeat.counter,
                )
            self._listing.variables[name] = variable
        name = self._defined[copies[0], key]
        return f"{name}[{repeat.index(turn_of(op.out) or 0)}]" if repeat else name

    def _name_data(self, tensor: Tensor, name: str, meaning: str) -> str:
        listing = self._listing
        listing.variables[name] = CodeVariable(
            meaning, lambda trace, _: listing.oriented(trace.workspace.value(tensor)), by_example=True
        )
        self._names[tensor] = name
        return name

    def _name_block(self, block: Block) -> None:
        """W1, or in a layer with several of its kind, W1_input and W1_recurrent."""
        alike = sum(each.kind == block.kind for each in self._network.layers[block.layer].blocks.values())
        ending = block.name.removesuffix(block.kind) if alike > 1 else ""
        meaning = block.name if block.name.endswith(block.kind) else f"{block.name} ({block.kind})"
        self._names[block] = self._listing.define_weights(
            self.unused(_LETTERS.get(block.kind, block.kind), block.layer, ending),
            self.in_layer(meaning.replace("_", " "), block.layer),
            lambda values: self.held(block, values),
        )
