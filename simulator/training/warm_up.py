"""Getting the engine ready before it is needed, with progress and a way to cancel."""

from simulator.base.errors import Progress
from simulator.model.kernels import DENSE_KINDS, compile_missing, kernels_for
from simulator.model.model import Model
from simulator.model.workspace import layout_of


def is_compiled() -> bool:
    """Whether `warm_up` has only to load."""
    return all(each.is_compiled for each in kernels_for(DENSE_KINDS, "float64"))


def warm_up(progress: Progress) -> None:
    """Compile what dense networks need in float64. The rest waits for its first use."""
    compile_missing(kernels_for(DENSE_KINDS, "float64"), progress)


def warm_up_for(model: Model, progress: Progress) -> None:
    """Compile what a model needs, and the cache lacks."""
    if network := model.architecture:
        kinds = layout_of(network.tape, network.parameter_count, model.batch_size, False).kinds
        compile_missing(kernels_for(kinds, model.precision), progress)
