"""Cheap views into flat buffers, and numbers in a buffer's own precision."""

from typing import Any

from numba import types

from simulator.engine.compiled import instruction


def data_of(context: Any, builder: Any, kind: Any, buffer: Any) -> Any:
    """For an `instruction`: the pointer to the first number of an array or a `Buffer`."""
    if isinstance(kind, types.CPointer):
        return buffer
    return context.make_array(kind)(context, builder, buffer).data


def _view(buffer: Any, dimensions: int) -> Any:
    """The signature and code of a view of `buffer`, from a start and a shape, with no checks."""
    kind = types.Array(buffer.dtype, dimensions, "C")

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        whole, start, *shape = arguments
        data = builder.gep(data_of(context, builder, buffer, whole), [start])
        size = context.get_constant(types.intp, buffer.dtype.bitwidth // 8)
        strides = [*(builder.mul(size, columns) for columns in shape[1:]), size]
        view = context.make_array(kind)(context, builder)
        context.populate_array(view, data=data, shape=shape, strides=strides, itemsize=size, meminfo=None)
        return view._getvalue()

    return kind(buffer, *[types.intp] * (1 + dimensions)), generate


@instruction
def vector(typing: Any, buffer: Any, start: Any, length: Any) -> Any:
    """A 1-D view into a flat buffer, which is cheaper than a slice."""
    return _view(buffer, 1)


@instruction
def matrix(typing: Any, buffer: Any, start: Any, rows: Any, columns: Any) -> Any:
    """A (rows, columns) view into a flat buffer, which is cheaper than a slice and a reshape."""
    return _view(buffer, 2)


@instruction
def start_of(typing: Any, array: Any) -> Any:
    """An array as a `Buffer`."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return data_of(context, builder, array, arguments[0])

    return types.CPointer(array.dtype)(array), generate


@instruction
def like(typing: Any, example: Any, number: Any) -> Any:
    """A number in the precision of a buffer or of another number.

    Any other constant or setting would turn a float32 loop into a float64 one, at half the speed.
    """
    real = getattr(example, "dtype", example)

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return context.cast(builder, arguments[1], signature.args[1], real)

    return real(example, types.unliteral(number)), generate


@instruction
def is_float32(typing: Any, example: Any) -> Any:
    """Whether a buffer or a number has that precision. It is known when the kernel compiles."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return context.get_constant(types.boolean, getattr(example, "dtype", example) == types.float32)

    return types.boolean(example), generate
