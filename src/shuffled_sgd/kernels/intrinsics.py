"""What numba does not emit by itself: prefetches, and LANES numbers held in vector registers."""

from typing import Any

from llvmlite import ir
from numba import extending, types
from numba.core import cgutils
from numba.extending import models, register_model

# Its type stubs take the typing context, the first parameter, for one that callers pass.
intrinsic: Any = extending.intrinsic

LANES = 16
_VECTOR = ir.VectorType(ir.DoubleType(), LANES)


class _Lanes(types.Type):
    """One row of a C-ordered float64 array with LANES columns."""


_lanes = _Lanes("lanes")
register_model(_Lanes)(lambda manager, kind: models.PrimitiveModel(manager, kind, _VECTOR))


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


def _row(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    """A pointer to array[i], the first two arguments, as one vector."""
    offset = builder.mul(arguments[1], arguments[1].type(LANES))
    address = _address(context, builder, signature.args[0], arguments[0], offset)
    return builder.bitcast(address, _VECTOR.as_pointer())


@intrinsic
def zero_lanes(_: Any) -> Any:
    return _lanes(), lambda *_: ir.Constant(_VECTOR, None)


@intrinsic
def load_lanes(_: Any, array: Any, i: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load(_row(context, builder, signature, arguments), align=8)

    return _lanes(array, types.intp), generate


@intrinsic
def store_lanes(_: Any, array: Any, i: Any, lanes: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        builder.store(arguments[2], _row(context, builder, signature, arguments), align=8)

    return types.void(array, types.intp, lanes), generate


@intrinsic
def add_scaled(_: Any, total: Any, factor: Any, lanes: Any) -> Any:
    """total + factor * lanes."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        factors = ir.Constant(_VECTOR, ir.Undefined)
        for lane in range(LANES):
            factors = builder.insert_element(factors, arguments[1], ir.IntType(32)(lane))
        term = builder.fmul(factors, arguments[2], flags=["contract"])
        return builder.fadd(arguments[0], term, flags=["contract"])

    return _lanes(total, types.float64, lanes), generate
