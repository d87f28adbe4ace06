"""A convolutional layer: each filter takes the same weighted sum at every place of its input."""

from typing import Annotated, ClassVar, Literal

from pydantic import Field

from simulator.base.schema import Count, Index, setting
from simulator.layers.layer import Layer, Takes
from simulator.layers.recorder import Recorder
from simulator.layers.tape import Tensor
from simulator.layers.twin import ModuleSpec
from simulator.layers.units import ActivatedKind, Width
from simulator.layers.window import SlidingWindow


class Convolution(ActivatedKind):
    """zᵢⱼ = b + Σ wᵤᵥ xᵢ₊ᵤ,ⱼ₊ᵥ, summed over the channels too. Each filter gives one feature map."""

    name: ClassVar[str] = "conv"
    title: ClassVar[str] = "Convolution"
    takes: ClassVar[Takes] = "maps"
    width_key: ClassVar[str | None] = "filters"

    filters: Width = setting(..., "Filters", "How many filters there are, and so how many feature maps.")
    size: Annotated[Count, Field(le=32)] = setting(3, "Size", "The height and width of a filter.")
    stride: Annotated[Count, Field(le=32)] = setting(1, "Stride", "How far a filter moves between places.")
    padding: Literal["valid", "same"] | Annotated[Index, Field(le=32)] = setting(
        "valid",
        "Padding",
        'The zeros around the input: none ("valid"), enough to keep its size at stride 1 ("same"), or a '
        "number on each side.",
    )

    def record(self, tape: Recorder, x: Tensor) -> None:
        window = SlidingWindow.over(x.shape, (self.size, self.size), self.stride, self._padding)
        self.record_units(tape, tape.convolution(x, self.filters, window, biased=bool(self.bias)))

    def twin(self, layer: Layer) -> list[ModuleSpec]:
        before, after = self._padding
        channels, blocks = layer.input.units, layer.blocks
        tensors: dict[str, tuple[slice, tuple[int, ...]]] = {
            "weight": (blocks["weights"].place, (self.filters, channels, self.size, self.size))
        }
        keywords: dict[str, object] = {"stride": self.stride, "padding": before}
        if self.bias:
            tensors["bias"] = blocks["biases"].place, (self.filters,)
        else:
            keywords["bias"] = False
        uneven = [ModuleSpec("ZeroPad2d", ((0, 1, 0, 1),))] if after > before else []
        filters = ModuleSpec("Conv2d", (channels, self.filters, self.size), keywords, tensors)
        return [*uneven, filters, *self.unit_modules(layer)]

    @property
    def _padding(self) -> tuple[int, int]:
        """The zeros before and after. To keep the size, an even filter needs one more after."""
        if self.padding == "same":
            return (self.size - 1) // 2, self.size // 2
        return (0, 0) if self.padding == "valid" else (self.padding, self.padding)
