"""Two machine instructions that numba's compiler does not find by itself, for use in kernels."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic

# Kernels read this module.
LANES = 32


def _address(context: Any, builder: Any, kind: Any, array: Any, at: Any, pointee: Any) -> Any:
    data = context.make_array(kind)(context, builder, array).data
    return builder.bitcast(builder.gep(data, [at]), pointee.as_pointer())


def _add_lanes(_: Any, sums: Any, at: Any, row: Any, start: Any) -> Any:
    """`sums[at:at + LANES] += row[start:start + LANES]`, for contiguous arrays of integers."""

    def generate(context: Any, builder: Any, _: Any, given: Any) -> None:
        total, part = (ir.VectorType(ir.IntType(x.dtype.bitwidth), LANES) for x in (sums, row))
        target = _address(context, builder, sums, given[0], given[1], total)
        added = builder.load(_address(context, builder, row, given[2], given[3], part), align=1)
        builder.store(
            builder.add(builder.load(target, align=1), builder.sext(added, total)), target, align=1
        )

    return types.void(sums, types.int64, row, types.int64), generate


def _prefetch(_: Any, array: Any, at: Any) -> Any:
    """Start to bring an element of a contiguous array into the cache. Any index is safe."""

    def generate(context: Any, builder: Any, _: Any, given: Any) -> None:
        address, number = (
            _address(context, builder, array, given[0], given[1], ir.IntType(8)),
            ir.IntType(32),
        )
        kind = ir.FunctionType(ir.VoidType(), [address.type, number, number, number])
        function = builder.module.declare_intrinsic("llvm.prefetch.p0", fnty=kind)
        builder.call(function, [address, number(0), number(3), number(1)])

    return types.void(array, types.int64), generate


add_lanes: Any = intrinsic(_add_lanes)
prefetch: Any = intrinsic(_prefetch)
