"""Applying the functions of `functions.py` to many numbers, in loops that vectorize."""

import math
from collections.abc import Callable, Mapping
from functools import cache
from types import FunctionType
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils

from simulator.engine import elementary
from simulator.engine.compiled import compiled_form_of, inline, instruction
from simulator.engine.elementary import exp as exp
from simulator.engine.views import is_float32, like

_TAYLOR = tuple(1 / math.factorial(n) for n in range(14))
_LOG2 = math.log(2)


@instruction
def _power_of_two(typing: Any, rounded: Any) -> Any:
    """2ᵏ from a number that has k in its lowest bits, by moving k into the exponent's bits."""
    real = np.finfo(rounded.name)

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        integer = ir.IntType(real.bits)
        biased = builder.add(builder.bitcast(arguments[0], integer), integer(real.maxexp - 1))
        return builder.bitcast(builder.shl(biased, integer(real.nmant)), arguments[0].type)

    return rounded(rounded), generate


@inline
def _exp_parts(x: float) -> tuple[float, float]:
    """2ᵏ and eʳ − 1, where x = k·ln 2 + r. No call and no branch, so loops over it vectorize."""
    short = is_float32(x)
    largest = like(x, 87.0 if short else elementary.LARGEST_EXPONENT)
    rounder = like(x, 1.5 * 2.0**23 if short else 1.5 * 2.0**52)  # adding it rounds to a whole number
    log2_high = like(x, 0.693359375 if short else 6.93147180369123816490e-01)  # ln 2, in two parts
    log2_low = like(x, _LOG2 - 0.693359375 if short else 1.90821492927058770002e-10)

    x = -largest if x < -largest else largest if x > largest else x
    rounded = x * like(x, 1 / _LOG2) + rounder
    k = rounded - rounder
    r = x - k * log2_high - k * log2_low
    r2 = r * r
    r4 = r2 * r2  # pairing the terms shortens the chain of dependent operations
    low = _two_terms(2, r) + r2 * _two_terms(4, r)
    if short:
        return _power_of_two(rounded), r + r2 * (low + r4 * _two_terms(6, r))
    middle = _two_terms(6, r) + r2 * _two_terms(8, r)
    high = _two_terms(10, r) + r2 * _two_terms(12, r)
    return _power_of_two(rounded), r + r2 * (low + r4 * (middle + r4 * high))


@inline
def _two_terms(n: int, r: float) -> float:
    """1 / n! + r / (n + 1)!"""
    terms: float = like(r, _TAYLOR[n]) + like(r, _TAYLOR[n + 1]) * r
    return terms


@compiled_form_of(elementary.exp)
def _exp(x: float) -> float:
    scale, rest = _exp_parts(x)
    return scale * rest + scale


@compiled_form_of(elementary.expm1)
def _expm1(x: float) -> float:
    scale, rest = _exp_parts(x)
    result: float = scale * rest + (scale - like(x, 1))
    return result


@compiled_form_of(elementary.normal_cdf)
def _normal_cdf(x: float) -> float:
    return 0.5 * math.erfc(-x / math.sqrt(2))


@compiled_form_of(elementary.where)
def _where(condition: bool, if_true: float, if_false: float) -> float:
    return if_true if condition else if_false


@cache
def _in_precision(function: Any, name: str, real: Any) -> Any:
    """A function as a kernel, with the constants that are written in it in one precision."""
    number = np.dtype(real.name).type
    constants = [number(each) if type(each) in (int, float) else each for each in function.__code__.co_consts]
    copied = FunctionType(function.__code__.replace(co_consts=tuple(constants)), function.__globals__)
    copied.__qualname__ = name  # machine code is linked by name, so no two lambdas may share one
    return inline(copied)


def elementwise(functions: Mapping[str, Callable[..., Any]]) -> Callable[..., None]:
    """Make `apply(which, inputs, factor, out)` for kernels, from named functions of single numbers.

    It sets out[i] = factor[i] · f(inputs[0][i], …), where f is function number `which`, and `factor` may be
    None. Each function gets a loop of its own, which can vectorize. Any other number raises.
    """

    def emit_loop(
        context: Any, builder: Any, name: str, real: Any, inputs: list[Any], factor: Any, out: Any
    ) -> None:
        kind = types.Dispatcher(_in_precision(functions[name], name, real))
        signature = kind.get_call_type(context.typing_context, (real,) * len(inputs), {})
        call = context.get_function(kind, signature)
        with cgutils.for_range(builder, out.nitems) as loop:
            result = call(builder, [builder.load(builder.gep(array.data, [loop.index])) for array in inputs])
            result = context.cast(builder, result, signature.return_type, real)
            if factor is not None:
                result = builder.fmul(builder.load(builder.gep(factor.data, [loop.index])), result)
            builder.store(result, builder.gep(out.data, [loop.index]))

    @instruction
    def apply(typing: Any, which: Any, inputs: Any, factor: Any, out: Any) -> Any:
        def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            def array(value: Any) -> Any:
                return context.make_array(out)(context, builder, value)

            input_arrays = [array(each) for each in cgutils.unpack_tuple(builder, arguments[1])]
            factor_array = None if factor == types.none else array(arguments[2])
            out_array = array(arguments[3])
            unknown, done = builder.append_basic_block(), builder.append_basic_block()
            switch = builder.switch(arguments[0], unknown)
            for number, name in enumerate(functions):
                case = builder.append_basic_block()
                switch.add_case(number, case)
                builder.position_at_end(case)
                emit_loop(context, builder, name, out.dtype, input_arrays, factor_array, out_array)
                builder.branch(done)
            builder.position_at_end(unknown)
            context.call_conv.return_user_exc(builder, ValueError, ("there is no such function",))
            builder.position_at_end(done)
            return context.get_dummy_value()

        return types.none(which, inputs, factor, out), generate

    return apply
