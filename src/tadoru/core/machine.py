"""Processor operations for kernels that Numba does not offer."""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils, config
from numba.extending import intrinsic

# An unsigned index skips Numba's test for negative ones. Numba turns a mix of signed and unsigned
# into a float or a signed number, so do arithmetic in signed integers and convert last: a[u(i + 1)]
u: Any = np.uint64
i64: Any = np.int64

_BYTE_POINTER = ir.IntType(8).as_pointer()
_I32, _I64 = ir.IntType(32), ir.IntType(64)


def _address(context: Any, builder: Any, signature: Any, args: Any, reach: int = 0) -> Any:
    """Where array[index] is. NUMBA_BOUNDSCHECK checks the `reach` bytes that start there."""
    array = context.make_array(signature.args[0])(context, builder, args[0])
    index = context.cast(builder, args[1], signature.args[1], types.int64)
    if reach and config.BOUNDSCHECK:
        last = (reach - 1) * 8 // signature.args[0].dtype.bitwidth
        for item in (index, builder.add(index, _I64(last))):
            cgutils.do_boundscheck(context, builder, item, array.nitems)
    return builder.gep(array.data, [index])


@intrinsic
def prefetch(_: Any, array: Any, index: Any) -> Any:
    """Start fetching array[index] into the cache. Any index is harmless."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
        kind = ir.FunctionType(ir.VoidType(), [_BYTE_POINTER, _I32, _I32, _I32])
        function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        address = builder.bitcast(_address(context, builder, signature, args), _BYTE_POINTER)
        builder.call(function, [address, _I32(0), _I32(3), _I32(1)])

    return types.void(array, index), emit


@intrinsic
def load64(_: Any, array: Any, index: Any) -> Any:
    """The eight bytes that start at array[index], as a little-endian uint64."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        address = _address(context, builder, signature, args, 8)
        return builder.load(builder.bitcast(address, _I64.as_pointer()), align=1)

    return types.uint64(array, index), emit


@intrinsic
def store64(_: Any, array: Any, index: Any, value: Any) -> Any:
    """Write a uint64 over the eight bytes that start at array[index]."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
        address = _address(context, builder, signature, args, 8)
        builder.store(args[2], builder.bitcast(address, _I64.as_pointer()), align=1)

    return types.void(array, index, types.uint64), emit


@intrinsic
def copy_bytes(_: Any, target: Any, at: Any, source: Any, start: Any, size: Any) -> Any:
    """target[at : at + size] = source[start : start + size], for bytes that do not overlap."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
        ends = []
        for k in (0, 2):
            array = context.make_array(signature.args[k])(context, builder, args[k])
            if config.BOUNDSCHECK:
                limit = builder.add(array.nitems, _I64(1))
                for item in (args[k + 1], builder.add(args[k + 1], args[4])):
                    cgutils.do_boundscheck(context, builder, item, limit)
            ends.append(builder.gep(array.data, [args[k + 1]]))
        cgutils.raw_memcpy(builder, ends[0], ends[1], args[4], 1)

    return types.void(target, types.int64, source, types.int64, types.int64), emit


@intrinsic
def as_float(_: Any, bits: Any) -> Any:
    """The float32 that has these 32 bits."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.bitcast(args[0], ir.FloatType())

    return types.float32(types.uint32), emit


@intrinsic
def select(typing: Any, condition: Any, yes: Any, no: Any) -> Any:
    """`yes if condition else no` without a branch, for conditions that cannot be predicted."""
    kind = typing.unify_types(types.unliteral(yes), types.unliteral(no))

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        chosen = builder.select(*args)
        chosen.set_metadata("unpredictable", builder.module.add_metadata([]))
        return chosen

    return kind(types.boolean, kind, kind), emit


@intrinsic(prefer_literal=True)
def stack_array(_: Any, dtype: Any, size: Any) -> Any:
    """An uninitialised array of a constant size that lives until the kernel returns."""
    kind = types.Array(dtype.instance_type, 1, "C")

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        item = context.get_data_type(kind.dtype)
        width = _I64(context.get_abi_sizeof(item))
        array = context.make_array(kind)(context, builder)
        data = cgutils.alloca_once(builder, item, size=size.literal_value)
        shape = [_I64(size.literal_value)]
        context.populate_array(
            array, data=data, shape=shape, strides=[width], itemsize=width, meminfo=None
        )
        return array._getvalue()

    return kind(dtype, size), emit


@intrinsic
def opaque(_: Any, value: Any) -> Any:
    """The same integer, hidden from the optimiser.

    A loop that counts with it is neither unrolled nor vectorised, which for a loop of a few turns
    costs more than it saves.
    """

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.asm(ir.FunctionType(_I64, [_I64]), "", "=r,0", args, side_effect=False)

    return types.int64(types.int64), emit


@intrinsic
def bit_length(_: Any, value: Any) -> Any:
    """As int.bit_length, for a number that is not negative."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.sub(_I64(64), builder.ctlz(args[0], ir.IntType(1)(0)))

    return types.int64(types.int64), emit
