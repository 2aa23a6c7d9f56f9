"""What numba does not emit by itself: prefetches, and LANES numbers held in vector registers."""

from typing import Any

from llvmlite import ir
from numba import extending, types
from numba.core import cgutils
from numba.extending import models, register_model

# Typed as Any, since numba's stubs would make callers pass the typing context as an argument.
intrinsic: Any = extending.intrinsic

LANES = 16  # numbers in a vector, except in one that `lanes_of` makes


class _Lanes(types.Type):
    """A vector of `count` float64 numbers. A load may also convert float32."""

    def __init__(self, count: int) -> None:
        super().__init__(f"lanes{count}")
        self.count = count

    @property
    def vector(self) -> ir.VectorType:
        return ir.VectorType(ir.DoubleType(), self.count)


register_model(_Lanes)(lambda manager, kind: models.PrimitiveModel(manager, kind, kind.vector))


def _address(context: Any, builder: Any, kind: Any, array: Any, offset: Any) -> Any:
    return builder.gep(context.make_array(kind)(context, builder, array).data, [offset])


def _prefetch(locality: int) -> Any:
    """A function that prefetches array.flat[offset]. Out of range, it is harmless."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        address = _address(context, builder, signature.args[0], *arguments)
        word, pointer = ir.IntType(32), cgutils.voidptr_t
        kind = ir.FunctionType(ir.VoidType(), [pointer, word, word, word])
        hint = builder.module.declare_intrinsic("llvm.prefetch", [pointer], kind)
        builder.call(hint, [builder.bitcast(address, pointer), word(0), word(locality), word(1)])

    return intrinsic(lambda _, array, offset: (types.void(array, types.intp), generate))


prefetch = _prefetch(locality=3)  # into the first-level cache
prefetch_l2 = _prefetch(locality=2)  # into the second level, which leaves the first to the iterate


def _row(context: Any, builder: Any, signature: Any, arguments: Any, lanes: Any) -> Any:
    """For the arguments (array, i), a pointer to the array's i-th vector."""
    offset = builder.mul(arguments[1], arguments[1].type(lanes.count))
    address = _address(context, builder, signature.args[0], arguments[0], offset)
    element = context.get_data_type(signature.args[0].dtype)
    return builder.bitcast(address, ir.VectorType(element, lanes.count).as_pointer())


def _load(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    row = _row(context, builder, signature, arguments, signature.return_type)
    return builder.fpext(builder.load(row, align=4), signature.return_type.vector)


def _vector(builder: Any, numbers: list[Any]) -> Any:
    vector = ir.Constant(ir.VectorType(ir.DoubleType(), len(numbers)), ir.Undefined)
    for lane, number in enumerate(numbers):
        vector = builder.insert_element(vector, number, ir.IntType(32)(lane))
    return vector


@intrinsic
def zero_lanes(_: Any) -> Any:
    return _Lanes(LANES)(), lambda *_: ir.Constant(_Lanes(LANES).vector, None)


@intrinsic
def lanes_of(_: Any, numbers: Any) -> Any:
    """A tuple of floats as lanes. Its length must be a power of two."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return _vector(builder, cgutils.unpack_tuple(builder, arguments[0]))

    return _Lanes(len(numbers))(numbers), generate


@intrinsic
def load_lanes(_: Any, array: Any, i: Any) -> Any:
    return _Lanes(LANES)(array, types.intp), _load


@intrinsic
def load_like(_: Any, array: Any, i: Any, lanes: Any) -> Any:
    """array[i], which is as wide as `lanes`."""
    return lanes(array, types.intp, lanes), _load


@intrinsic
def store_lanes(_: Any, array: Any, i: Any, lanes: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        row = _row(context, builder, signature, arguments, lanes)
        builder.store(arguments[2], row, align=8)

    return types.void(array, types.intp, lanes), generate


@intrinsic
def add_scaled(_: Any, total: Any, factor: Any, lanes: Any) -> Any:
    """total + factor * lanes."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        factors = _vector(builder, [arguments[1]] * lanes.count)
        term = builder.fmul(factors, arguments[2], flags=["contract"])
        return builder.fadd(arguments[0], term, flags=["contract"])

    return lanes(total, types.float64, lanes), generate


@intrinsic
def multiply_lanes(_: Any, left: Any, right: Any) -> Any:
    return left(left, right), lambda context, builder, signature, both: builder.fmul(*both)


@intrinsic
def dot_lanes(_: Any, left: Any, right: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        terms = builder.fmul(*arguments)
        while (count := terms.type.count) > 1:  # add the upper half to the lower
            half = ir.VectorType(ir.IntType(32), count // 2)
            low, high = (half(list(range(first, first + half.count))) for first in (0, half.count))
            terms = builder.fadd(*(builder.shuffle_vector(terms, terms, m) for m in (low, high)))
        return builder.extract_element(terms, ir.IntType(32)(0))

    return types.float64(left, right), generate
