"""Calling a kernel by its address, so that it is compiled apart from its caller.

Numba copies a callee into each caller, and optimizes it there once more. Kept apart, the two passes and
the loop compile once each, and side by side.
"""

from collections.abc import Callable
from functools import cached_property
from typing import Any

from numba import types
from numba.core import cgutils
from numba.extending import intrinsic


class SeparateKernel:
    """An `entry` that returns nothing. Python finds its `address`, and kernels use `call(address, (…))`."""

    def __init__(self, function: Any, *argument_types: Any) -> None:
        self._function = function
        self._argument_types = argument_types
        self.call: Callable[[int, tuple[Any, ...]], None] = intrinsic(self._typing())

    @cached_property
    def address(self) -> int:
        """Where its machine code is in this process. Asking compiles it, or loads it from the cache."""
        self._function.compile(self._argument_types)
        compiled = self._function.overloads[self._argument_types]
        return int(compiled.library.get_pointer_to_function(compiled.fndesc.llvm_func_name))

    def _typing(self) -> Callable[..., Any]:
        argument_types = self._argument_types

        def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            convention = context.call_conv
            kind = convention.get_function_type(types.none, argument_types)
            function = builder.inttoptr(arguments[0], kind.as_pointer())
            given = cgutils.unpack_tuple(builder, arguments[1])
            status, _ = convention.call_function(builder, function, types.none, argument_types, given)
            with cgutils.if_unlikely(builder, status.is_error):
                convention.return_status_propagate(builder, status)
            return context.get_dummy_value()

        def call_separately(typing: Any, address: Any, arguments: Any) -> Any:
            return types.none(types.int64, types.Tuple(argument_types)), generate

        return call_separately
