"""Pooling layers, which shrink each feature map and have nothing to learn."""

from typing import Annotated, ClassVar, Literal

from pydantic import Field

from simulator.base.schema import Count, setting
from simulator.layers.layer import Layer, LayerKind, Takes
from simulator.layers.recorder import Recorder
from simulator.layers.tape import Tensor
from simulator.layers.twin import ModuleSpec
from simulator.layers.window import SlidingWindow

_Cells = Annotated[Count, Field(le=256)]


class Pooling(LayerKind):
    """One number for each place of a window. Rows and columns that no whole window covers are left out."""

    takes: ClassVar[Takes] = "maps"
    width_key: ClassVar[str | None] = None
    function: ClassVar[str]
    torch_class: ClassVar[str]

    size: Literal["all"] | _Cells = setting(
        2, "Size", 'The height and width of the window, or "all" for the whole map.'
    )
    stride: _Cells | None = setting(
        None, "Stride", "How far the window moves between places. By default, its own size."
    )

    def record(self, tape: Recorder, x: Tensor) -> None:
        if self.size == "all":
            window = SlidingWindow.over(x.shape, (x.shape[1], x.shape[2]), 1)
        else:
            window = SlidingWindow.over(x.shape, (self.size, self.size), self.stride or self.size)
        pooled = tape.name(tape.pool(self.function, x, window), "a", "pooled value")
        tape.stop_at(tape.name(pooled, "z"))

    def twin(self, layer: Layer) -> list[ModuleSpec]:
        if self.size == "all":
            return [ModuleSpec(f"Adaptive{self.torch_class}", (1,))]
        return [ModuleSpec(self.torch_class, (self.size,), {"stride": self.stride} if self.stride else {})]


class MaxPooling(Pooling):
    """The largest number under the window."""

    name: ClassVar[str] = "max_pool"
    title: ClassVar[str] = "Max pool"
    function: ClassVar[str] = "max"
    torch_class: ClassVar[str] = "MaxPool2d"


class AveragePooling(Pooling):
    """The mean of the numbers under the window."""

    name: ClassVar[str] = "average_pool"
    title: ClassVar[str] = "Average pool"
    function: ClassVar[str] = "average"
    torch_class: ClassVar[str] = "AvgPool2d"
