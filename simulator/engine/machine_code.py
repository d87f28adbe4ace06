"""A compiled kernel as bytes, and back. It takes the private calls that Numba's own cache makes."""

import pickle
from typing import Any

import llvmlite.binding
from numba.core import serialize
from numba.core.compiler import CompileResult
from numba.core.runtime import rtsys


def dump(dispatcher: Any) -> bytes:
    """The machine code of a function that is compiled for one signature.

    Numba would also keep its LLVM bitcode, to copy into callers. These kernels are called by their address,
    and reading the bitcode would triple the time to load them, so empty functions of the same names stand in.
    """
    (compiled,) = dispatcher.overloads.values()
    (library_name, form, (object_code, _)), *description = compiled._reduce()
    names = (compiled.fndesc.llvm_func_name, compiled.fndesc.llvm_cpython_wrapper_name)
    empty_functions = "\n".join(f'define void @"{name}"() {{ ret void }}' for name in names)
    bitcode = llvmlite.binding.parse_assembly(empty_functions).as_bitcode()
    return bytes(serialize.dumps(((library_name, form, (object_code, bitcode)), *description)))


def load(dispatcher: Any, stored: bytes) -> None:
    """Give a function that is not compiled yet what `dump` made of it."""
    if b"NRT_" in stored:  # it names a function of Numba's runtime, which is slow to set up
        rtsys.initialize(dispatcher.targetctx)
    dispatcher.add_overload(CompileResult._rebuild(dispatcher.targetctx, *pickle.loads(stored)))
