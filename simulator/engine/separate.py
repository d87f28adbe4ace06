"""Kernels that are compiled on their own, in either precision, when they are first needed.

Numba copies a callee into each caller, and optimizes it there once more. These are called by their address
instead, so that each compiles once, several can do so side by side, and a network needs only its own.
"""

import inspect
from collections.abc import Callable
from functools import cache, cached_property
from typing import Annotated, Any

import llvmlite.binding
import numba
import numpy as np
from numba import types
from numba.core import cgutils
from numba.core.compiler_lock import global_compiler_lock
from numba.extending import get_cython_function_address

from simulator.base.arrays import Floats, Integers
from simulator.engine import kernel_cache, machine_code
from simulator.engine.compiled import CACHE_FOLDER, instruction, kernel

PRECISIONS = ("float64", "float32")

# The annotations of such a kernel are its signature. Each of these says its type, given the precision's.
Reals = Annotated[Floats, lambda real: real[::1]]
RealMatrix = Annotated[Floats, lambda real: real[:, ::1]]
Buffer = Annotated[Floats, types.CPointer]  # reals of which only the start is passed, which is quicker
Vector = Annotated[Floats, lambda real: numba.float64[::1]]
Matrix = Annotated[Floats, lambda real: numba.float64[:, ::1]]
Counts = Annotated[Integers, lambda real: numba.int64[::1]]
CountMatrix = Annotated[Integers, lambda real: numba.int64[:, ::1]]


def one_record(fields: np.dtype[Any]) -> Callable[[Any], Any]:
    """For annotating a `Record`."""
    return lambda real: numba.from_dtype(fields)


def many_records(fields: np.dtype[Any]) -> Callable[[Any], Any]:
    """For annotating an array of them."""
    return lambda real: numba.from_dtype(fields)[::1]


class SeparateKernel:
    """A function's machine code in one precision. Python calls it, and kernels `call` its `address`."""

    def __init__(self, function: Callable[..., Any], precision: str) -> None:
        self._function = function
        self._precision = precision
        self.name = f"{function.__module__.rpartition('.')[2]}.{function.__name__}.{precision}"
        self._file = CACHE_FOLDER / self.name
        self._found = False

    @property
    def is_compiled(self) -> bool:
        """Whether it is loaded, or can be loaded from the cache."""
        self._found = self._found or kernel_cache.read(self._file) is not None
        return self._found

    @cached_property
    def address(self) -> int:
        """Where its machine code is in this process. Asking compiles it, or loads it from the cache."""
        (compiled,) = self._dispatcher.overloads.values()
        return int(compiled.library.get_pointer_to_function(compiled.fndesc.llvm_func_name))

    def __call__(self, *arguments: Any) -> Any:
        return self._dispatcher(*arguments)

    @cached_property
    def _dispatcher(self) -> Any:
        dispatcher: Any = kernel(self._function, no_cpython_wrapper=False)
        with global_compiler_lock:
            _link_blas()
            if stored := kernel_cache.read(self._file):
                machine_code.load(dispatcher, stored)
            else:
                dispatcher.compile(self._argument_types())
                kernel_cache.write(self._file, machine_code.dump(dispatcher))
        dispatcher.disable_compile()  # an argument of another type is a mistake
        self._found = True
        return dispatcher

    def _argument_types(self) -> tuple[Any, ...]:
        real = getattr(numba, self._precision)
        annotations = (each.annotation for each in inspect.signature(self._function).parameters.values())
        plain = {int: numba.int64, float: numba.float64}
        return tuple(plain.get(each) or each.__metadata__[0](real) for each in annotations)


@cache
def _link_blas() -> None:
    """Let machine code find SciPy's matrix products by name. SciPy is slow to import, so this is put off."""
    for name in ("dgemm", "sgemm", "dgemv", "sgemv"):
        address = get_cython_function_address("scipy.linalg.cython_blas", name)
        llvmlite.binding.add_symbol(f"scipy_{name}", address)


def separate(function: Callable[..., Any]) -> SeparateKernel:
    """A kernel that is compiled on its own, in float64."""
    return SeparateKernel(function, "float64")


def in_each_precision(function: Callable[..., Any]) -> dict[str, SeparateKernel]:
    """A kernel that is compiled on its own, for each precision from the same source."""
    return {precision: SeparateKernel(function, precision) for precision in PRECISIONS}


@instruction
def call(typing: Any, address: Any, arguments: Any) -> Any:
    """Call a `SeparateKernel` that returns nothing, with a tuple of exactly its annotated types."""
    argument_types = tuple(map(types.unliteral, arguments))

    def generate(context: Any, builder: Any, signature: Any, given: Any) -> Any:
        convention = context.call_conv
        kind = convention.get_function_type(types.none, argument_types)
        function = builder.inttoptr(given[0], kind.as_pointer())
        values = cgutils.unpack_tuple(builder, given[1])
        status, _ = convention.call_function(builder, function, types.none, argument_types, values)
        with cgutils.if_unlikely(builder, status.is_error):
            convention.return_status_propagate(builder, status)
        return context.get_dummy_value()

    return types.none(types.int64, types.Tuple(argument_types)), generate
