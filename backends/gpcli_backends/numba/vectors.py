# mypy: allow-untyped-decorators, allow-subclassing-any
"""Numba's type for a row held as SIMD values, and the LLVM code that the intrinsics share."""

from collections.abc import Iterator
from typing import Any

from llvmlite import ir
from numba.core import cgutils, types
from numba.extending import models, register_model

FLOAT = ir.FloatType()
INT = ir.IntType(32)
TOP_BITS = -1 << 16
FUSED = ["contract"]  # LLVM may fuse a multiplication with an addition.


class Row(types.Type):
    """Held as vectors whose lengths are powers of two, since LLVM makes slow code for others."""

    def __init__(self, width: int) -> None:
        sizes = [1 << bit for bit in reversed(range(width.bit_length())) if width >> bit & 1]
        self.width = width
        self.layout = ir.LiteralStructType([ir.VectorType(FLOAT, size) for size in sizes])
        super().__init__(f"Row({width})")


@register_model(Row)
class RowModel(models.PrimitiveModel):
    def __init__(self, manager: Any, row: Row) -> None:
        super().__init__(manager, row, row.layout)


def row_address(context: Any, builder: Any, table_type: Any, table: Any, index: Any) -> Any:
    array = context.make_array(table_type)(context, builder, table)
    return cgutils.get_item_pointer(context, builder, table_type, array, [index])


def pieces(builder: Any, *rows: Any) -> list[list[Any]]:
    """The rows' first vectors, then their second, and so on."""
    count = len(rows[0].type)
    return [[builder.extract_value(row, place) for row in rows] for place in range(count)]


def _pointers(builder: Any, address: Any, row: Row) -> Iterator[Any]:
    for vector in row.layout:
        address = builder.bitcast(address, vector.as_pointer())
        yield address
        address = builder.gep(address, [INT(1)])


def emit_load(builder: Any, address: Any, row: Row) -> Any:
    loaded = [builder.load(pointer, align=4) for pointer in _pointers(builder, address, row)]
    return cgutils.make_anonymous_struct(builder, loaded)


def emit_store(builder: Any, value: Any, address: Any, row: Row) -> None:
    pointers = _pointers(builder, address, row)
    for pointer, (piece,) in zip(pointers, pieces(builder, value), strict=True):
        builder.store(piece, pointer, align=4)


def emit_unpack(builder: Any, cells: Any) -> Any:
    """A cell has the top 16 bits of a float from each half of a vector, so no lane has to move."""
    floats = []
    for (piece,) in pieces(builder, cells):
        count = piece.type.count
        words = ir.VectorType(INT, count)
        bits = builder.bitcast(piece, words)
        first, second = builder.and_(bits, words(TOP_BITS)), builder.shl(bits, words(16))
        both = builder.shuffle_vector(first, second, _lanes(0, 2 * count))
        floats.append(builder.bitcast(both, ir.VectorType(FLOAT, 2 * count)))
    return cgutils.make_anonymous_struct(builder, floats)


def emit_pack(builder: Any, row: Any) -> Any:
    """The inverse of `emit_unpack`, rounding to the nearest."""
    cells = []
    for (piece,) in pieces(builder, row):
        count = piece.type.count // 2
        words, wide = ir.VectorType(INT, count), ir.VectorType(INT, 2 * count)
        bits = builder.add(builder.bitcast(piece, wide), wide(1 << 15))
        first = builder.shuffle_vector(bits, bits, _lanes(0, count))
        second = builder.shuffle_vector(bits, bits, _lanes(count, count))
        both = builder.or_(builder.and_(first, words(TOP_BITS)), builder.lshr(second, words(16)))
        cells.append(builder.bitcast(both, ir.VectorType(FLOAT, count)))
    return cgutils.make_anonymous_struct(builder, cells)


def _lanes(first: int, count: int) -> Any:
    return ir.VectorType(INT, count)(list(range(first, first + count)))


def spread(builder: Any, value: Any, vector: Any) -> Any:
    """A vector of this type, with the value in every lane."""
    first = builder.insert_element(vector(None), value, INT(0))
    return builder.shuffle_vector(first, first, ir.VectorType(INT, vector.count)(None))


def emit_times(builder: Any, scale: Any, row: Any) -> Any:
    scaled = [
        builder.fmul(spread(builder, scale, piece.type), piece, flags=FUSED)
        for (piece,) in pieces(builder, row)
    ]
    return cgutils.make_anonymous_struct(builder, scaled)


def emit_plus(builder: Any, total: Any, scale: Any, row: Any) -> Any:
    pairs = pieces(builder, total, emit_times(builder, scale, row))
    sums = [builder.fadd(*pair, flags=FUSED) for pair in pairs]
    return cgutils.make_anonymous_struct(builder, sums)
