"""Two machine operations that numba does not emit by itself."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

LANES = 16


def _address(context: Any, builder: Any, kind: Any, array: Any, offset: Any) -> Any:
    return builder.gep(context.make_array(kind)(context, builder, array).data, [offset])


@intrinsic
def prefetch(_: Any, array: Any, offset: Any) -> Any:
    """Ask for the cache line of array.flat[offset]. An offset out of range is harmless."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        address = _address(context, builder, signature.args[0], *arguments)
        word, pointer = ir.IntType(32), cgutils.voidptr_t
        kind = ir.FunctionType(ir.VoidType(), [pointer, word, word, word])
        hint = builder.module.declare_intrinsic("llvm.prefetch", [pointer], kind)
        builder.call(hint, [builder.bitcast(address, pointer), word(0), word(3), word(1)])

    return types.void(array, types.intp), generate


@intrinsic
def add_lanes(_: Any, target: Any, i: Any, factor: Any, source: Any, j: Any) -> Any:
    """target[i] += factor * source[j], in vector instructions, for float64 rows of LANES."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        vector = ir.VectorType(ir.DoubleType(), LANES)

        def row(position: int) -> Any:
            array, index = arguments[position : position + 2]
            offset = builder.mul(index, index.type(LANES))
            address = _address(context, builder, signature.args[position], array, offset)
            return builder.bitcast(address, vector.as_pointer())

        factors = ir.Constant(vector, ir.Undefined)
        for lane in range(LANES):
            factors = builder.insert_element(factors, arguments[2], ir.IntType(32)(lane))
        term = builder.fmul(factors, builder.load(row(3), align=8), flags=["contract"])
        total = builder.fadd(builder.load(row(0), align=8), term, flags=["contract"])
        builder.store(total, row(0), align=8)

    return types.void(target, types.intp, types.float64, source, types.intp), generate
