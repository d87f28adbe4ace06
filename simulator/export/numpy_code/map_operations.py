"""Convolution and pooling as NumPy. Maps are [example, channel, row, column], as in PyTorch."""

from simulator.analysis import feature_maps
from simulator.base.arrays import Floats
from simulator.export.numpy_code.operations import OperationCode
from simulator.layers.tape import Operation
from simulator.layers.window import SlidingWindow
from simulator.training.trace import Trace

# The functions that these lines call.
MAP_DEFINITIONS = {
    "windows": '''\
def windows(maps, size, stride, padding=(0, 0)):
    """[n, c, i, j, u, v] is cell u, v of the window at place i, j, on channel c of example n."""
    padded = np.pad(maps, [(0, 0), (0, 0), padding, padding])
    everywhere = np.lib.stride_tricks.sliding_window_view(padded, size, axis=(2, 3))
    return everywhere[:, :, ::stride, ::stride]''',
    "onto_maps": '''\
def onto_maps(errors, maps, stride, padding=(0, 0)):
    """The way back: each cell of the maps sums its errors in all the windows that covered it."""
    total = np.pad(np.zeros(maps.shape), [(0, 0), (0, 0), padding, padding])
    for u, v in np.ndindex(errors.shape[4:]):
        covered = total[:, :, u::stride, v::stride]
        covered[:, :, : errors.shape[2], : errors.shape[3]] += errors[..., u, v]
    return total[:, :, padding[0] :, padding[0] :][:, :, : maps.shape[2], : maps.shape[3]]''',
    "is_largest": '''\
def is_largest(patches):
    """True at the largest cell of each window: the first, in a tie."""
    cells = patches.reshape(*patches.shape[:4], -1)
    return (np.arange(cells.shape[-1]) == cells.argmax(axis=-1, keepdims=True)).reshape(patches.shape)''',
}


def _covered(op: Operation, trace: Trace) -> Floats:
    """What the code's `windows` gives for an operation's input."""
    return feature_maps.patches(op, trace.workspace.value(op.inputs["x"]))


class SlidingCode(OperationCode):
    """An operation on the patches that a sliding window covers."""

    @property
    def patches(self) -> str:
        return self.names.extra(self.op, "patches", "what the window covers at each place", _covered)

    def write_patches(self) -> None:
        window = SlidingWindow.of(self.op)
        size = window.window_height, window.window_width
        self.code.add(f"{self.patches} = windows({self.name('x')}, {size}, {self._sliding})")

    def onto_maps(self, patch_errors: str) -> str:
        """The input's error, from those of the patches."""
        return f"onto_maps({patch_errors}, {self.name('x')}, {self._sliding})"

    @property
    def _sliding(self) -> str:
        """The arguments that say how the window moves."""
        window = SlidingWindow.of(self.op)
        before = window.padding
        reaches = (
            (window.out_height - 1) * window.stride + window.window_height - window.height,
            (window.out_width - 1) * window.stride + window.window_width - window.width,
        )
        after = max(before, max(reaches) - before)  # an even filter may need one more to keep the size
        return f"stride={window.stride}" + (f", padding={before, after}" if after else "")


class ConvolutionCode(SlidingCode):
    """Each filter f times the patch at each place. The weights are [filter, channel, row, column]."""

    def forward(self) -> None:
        self.write_patches()
        sums = _einsum("ncijuv,fcuv->nfij", self.patches, self.name("weights"))
        self.result(f"{sums} + {self.name('biases')}" if "biases" in self.op.blocks else sums)

    def backward(self, error: str) -> dict[str, str]:
        return {
            "x": self.onto_maps(_einsum("nfij,fcuv->ncijuv", error, self.name("weights"))),
            "weights": _einsum("nfij,ncijuv->fcuv", error, self.patches),
            "biases": f"{error}.sum({self.over_examples})",
        }


class PoolCode(SlidingCode):
    """The largest number of each patch, or its mean."""

    def forward(self) -> None:
        self.write_patches()
        self.result(f"{self.patches}.{'max' if self.op.function == 'max' else 'mean'}(axis=(4, 5))")

    def backward(self, error: str) -> dict[str, str]:
        window = SlidingWindow.of(self.op)
        size = window.window_height, window.window_width
        share = f"np.ones({size}) / {size[0] * size[1]}"
        if self.op.function == "max":
            share = f"is_largest({self.patches})"
        return {"x": self.onto_maps(f"{error}[..., None, None] * {share}")}


def _einsum(indices: str, first: str, second: str) -> str:
    return f'np.einsum("{indices}", {first}, {second}, optimize=True)'
