"""Products of rows of bytes, on processors that multiply 64 pairs in one instruction."""

from itertools import product
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.registry import cpu_target

from shuffled_sgd.kernels.intrinsics import intrinsic, prefetch_l2
from shuffled_sgd.kernels.jit import kernel

LINE = 64  # bytes in a register
LEFT, RIGHT = 6, 4  # rows of a tile, whose 24 sums stay in registers
BLOCK = 120  # rows that stay in the second-level cache; a multiple of both
_WORD = ir.IntType(32)
_WORDS = ir.VectorType(_WORD, LINE // 4)


def supported() -> bool:
    """Whether numba compiles for AVX-512 VNNI."""
    return "+avx512vnni" in cpu_target.target_context.codegen().magic_tuple()[2]


@intrinsic
def _tile(_: Any, unsigned: Any, signed: Any) -> Any:
    """The products of the first LEFT rows of one array with the first RIGHT of another."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        def function(name: str, result: Any, *parameters: Any) -> Any:
            kind = ir.FunctionType(result, parameters)
            return cgutils.get_or_insert_function(builder.module, kind, name)

        multiply_add = function("llvm.x86.avx512.vpdpbusd.512", _WORDS, _WORDS, _WORDS, _WORDS)
        add_up = function("llvm.vector.reduce.add.v16i32", _WORD, _WORDS)
        left, right = (
            context.make_array(kind)(context, builder, array)
            for kind, array in zip(signature.args, arguments, strict=True)
        )
        width = builder.extract_value(left.shape, 1)
        lines = builder.udiv(width, width.type(LINE))

        def load(array: Any, row: int, line: Any) -> Any:
            offset = builder.add(builder.mul(lines, lines.type(row)), line)
            start = builder.bitcast(array.data, _WORDS.as_pointer())
            return builder.load(builder.gep(start, [offset]), align=1)

        cells = list(product(range(LEFT), range(RIGHT)))
        sums = [cgutils.alloca_once_value(builder, _WORDS(None)) for _ in cells]
        with cgutils.for_range(builder, lines) as loop:
            for (i, j), total in zip(cells, sums, strict=True):
                factors = load(left, i, loop.index), load(right, j, loop.index)
                builder.store(builder.call(multiply_add, [builder.load(total), *factors]), total)
        totals = [builder.call(add_up, [builder.load(total)]) for total in sums]
        return context.make_tuple(builder, signature.return_type, totals)

    return types.UniTuple(types.int32, LEFT * RIGHT)(unsigned, signed), generate


@kernel
def add_block(panel: np.ndarray, centred: np.ndarray, first: int, out: np.ndarray) -> None:
    """out[first + j, i] += centred[j]·panel[i] for all i from `first` on.

    `panel` is unsigned and `centred` signed. Both have whole BLOCKs of rows, and whole LINEs.
    """
    n, width = len(out), panel.shape[1]
    share = LEFT * width // (BLOCK // RIGHT)
    for i in range(first, n, LEFT):
        for j in range(0, BLOCK, RIGHT):
            # Each tile prefetches its share of the next LEFT rows, and where their results go.
            for offset in range(0, share, LINE):
                prefetch_l2(panel, (i + LEFT) * width + j // RIGHT * share + offset)
            for row in range(RIGHT):
                prefetch_l2(out, (first + j + row) * n + i + LEFT)
            sums = _tile(panel[i:], centred[j:])
            for row in range(min(RIGHT, n - first - j)):
                for column in range(min(LEFT, n - i)):
                    out[first + j + row, i + column] += sums[column * RIGHT + row]
