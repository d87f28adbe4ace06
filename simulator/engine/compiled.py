"""How kernels are compiled, and where the machine code is kept."""

import hashlib
import os
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

import llvmlite.binding
import numba
import numba.extending
import numpy as np

from simulator.engine import kernel_cache

F = TypeVar("F", bound=Callable[..., Any])
Record = Any  # one element of a NumPy structured array, whose fields compiled code reads as attributes

# Kernels never allocate, so they need no reference counts. Fusing a multiply with an add is the only
# liberty taken with arithmetic: the other fast-math flags would hide NaN or make rounding vary.
_OPTIONS = {"nogil": True, "error_model": "numpy", "fastmath": {"contract"}, "_nrt": False}


def _cache_folder() -> Path:
    """The folder for the machine code of the engine as it is now, named by a hash of all its sources.

    Numba's own cache misses edits to callees and to constants, fails on a damaged file, and sets up the
    whole compiler before it loads anything. So kernels live in this package, use no function or constant
    from the rest of the project, and are kept by `kernel_cache.py`.
    """
    processor = llvmlite.binding.get_host_cpu_name(), llvmlite.binding.get_host_cpu_features().flatten()
    chosen = sorted(each for each in os.environ.items() if each[0].startswith("NUMBA_"))
    versions = (sys.version, numba.__version__, np.__version__, processor, chosen)
    key = hashlib.sha256(repr(versions).encode())
    for source in sorted(Path(__file__).parent.rglob("*.py")):
        key.update(source.name.encode() + source.read_bytes())
    return kernel_cache.open_folder(key.hexdigest())


CACHE_FOLDER = _cache_folder()


def kernel(function: F, **options: Any) -> F:
    """A function that only other compiled code calls."""
    wrappers = {"no_cpython_wrapper": True, "no_cfunc_wrapper": True}
    return cast(F, numba.njit(**_OPTIONS | wrappers | options)(function))


def inline(function: F) -> F:
    """A small kernel that is always copied into its callers, so that their loops can vectorize."""
    return kernel(function, forceinline=True)


def inline_view(function: F) -> F:
    """An `inline` kernel that returns a view, which Numba allows only with reference counting on."""
    return kernel(function, forceinline=True, _nrt=True)


def compiled_form_of(python_function: Callable[..., Any]) -> Callable[[F], F]:
    """Have kernels use the decorated function, copied in, wherever they call `python_function`."""

    def register(function: F) -> F:
        options = _OPTIONS | {"forceinline": True}
        numba.extending.overload(python_function, jit_options=options, strict=False)(lambda *_: function)
        return function

    return register


def instruction(typing: Callable[..., Any]) -> Callable[..., Any]:
    """Declare a function that emits LLVM instructions into the kernel that calls it."""
    return cast(Callable[..., Any], numba.extending.intrinsic(typing))
