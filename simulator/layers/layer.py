"""What every kind of layer provides, and what is known of a layer once it is on the tape."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, ClassVar, Literal, Self

from simulator.base.schema import Section, setting
from simulator.layers.input_spec import SequenceSpec
from simulator.layers.recorder import Recorder
from simulator.layers.tape import ActivationUse, Block, Operation, SteppingStop, Tensor
from simulator.layers.twin import ModuleSpec

Initialisation = Literal["xavier", "he", "normal", "zeros", "pytorch"]
# What a kind of layer works on. One that takes "units" takes a vector, or each step of a sequence alike.
Takes = Literal["units", "maps", "symbols", "sequence"]
KINDS: dict[str, type["LayerKind"]] = {}  # by name


class LayerKind(Section):
    """The settings of one layer, and how it computes. A module of `kinds/` subclasses this.

    A field that has the name of a `[network]` key takes that key's value while it is None.
    The form shows each field, with its title and description.
    """

    name: ClassVar[str]  # what `kind` is set to
    title: ClassVar[str] = "Layer"  # what it is called on screen
    takes: ClassVar[Takes] = "units"
    width_key: ClassVar[str | None] = "units"  # the setting that says how many units or filters it has

    kind: str
    init: Initialisation | None = setting(
        None, "Initialisation", "How this layer's starting weights are drawn."
    )

    def __init_subclass__(cls, **keys: Any) -> None:
        super().__init_subclass__(**keys)
        if "name" in vars(cls):  # a base of several kinds has none
            KINDS[cls.name] = cls

    def record(self, tape: Recorder, x: Tensor) -> None:
        """Write the layer's operations on `x`. The outputs of its last stop are what it passes on."""
        raise NotImplementedError

    def twin(self, layer: "Layer") -> list[ModuleSpec]:
        """The PyTorch modules that compute the same. They check the tape, so they never come from it."""
        raise NotImplementedError

    def inheriting(self, network: Mapping[str, Any]) -> Self:
        """A copy that takes each setting which it leaves open from the whole network's."""
        return self.model_copy(
            update={key: network[key] for key, own in self if own is None and key in network}
        )


@dataclass(frozen=True, eq=False)
class Layer:
    """One layer as it was recorded: its stretch of the tape, its named tensors and its parameters."""

    index: int
    name: str
    settings: LayerKind  # with nothing left open
    input: Tensor  # after any adapting
    operations: tuple[Operation, ...]
    tensors: Mapping[str, Tensor]
    blocks: Mapping[str, Block]  # its parameters in their order, then any running statistics
    activations: tuple[ActivationUse, ...]
    stops: tuple[SteppingStop, ...]
    parameters: slice  # where all its parameters are, in the flat values
    silenced: tuple[int, ...]  # the units whose activation is held at 0
    is_output: bool
    adapters: tuple[ModuleSpec, ...] = ()  # the twin's modules that bring its input into shape
    sequence: SequenceSpec | None = None  # where the network's rows are sequences

    @property
    def sums(self) -> Tensor:
        """Its z, whose error is δ."""
        return self.stops[-1].sums

    @property
    def output(self) -> Tensor:
        """Its a, which the next layer receives."""
        return self.stops[-1].outputs

    @property
    def inputs(self) -> int:
        return self.input.units

    @property
    def units(self) -> int:
        return self.output.units

    @property
    def modules(self) -> list[ModuleSpec]:
        """Its part of the PyTorch twin."""
        return [*self.adapters, *self.settings.twin(self)]

    @property
    def activation(self) -> str:
        """The name of the last activation that it applies."""
        return self.activations[-1].name if self.activations else "linear"

    @property
    def init(self) -> Initialisation:
        """How its starting weights are drawn."""
        return self.settings.init or "xavier"

    @property
    def normalized(self) -> bool:
        return any(each.kind == "batch_norm" for each in self.operations)

    @property
    def masked(self) -> bool:
        """Whether dropout or silencing multiplies its activations by a mask."""
        return any(each.kind == "mask" for each in self.operations)

    @property
    def dropout(self) -> float:
        return max((each.settings["dropout"] for each in self.operations if each.kind == "mask"), default=0.0)

    @property
    def residual(self) -> bool:
        """Whether its input also goes round it, and is added to its output."""
        return any(each.function == "add" and self.input in each.inputs.values() for each in self.operations)

    @property
    def biased(self) -> bool:
        return any(each.kind == "biases" for each in self.blocks.values())
