# mypy: allow-untyped-defs, allow-untyped-decorators, allow-untyped-calls, allow-subclassing-any
"""A table row as one SIMD value, so that a running sum stays in registers.

Numba's loop vectoriser would store and reload the sum for every edge. LLVM lowers these vectors of any
width to whatever the processor has. The width is part of the table's type: see `as_rows`.
"""

from functools import cache
from typing import Any

import numpy as np
from llvmlite import ir
from numba.core import cgutils, types
from numba.extending import intrinsic, models, register_model

from gpcli_backends.base import Array

FLOAT, INT = ir.FloatType(), ir.IntType(32)


@cache
def _record(width: int) -> Any:
    return np.dtype([("row", np.float32, (width,))])


def as_rows(table: Array) -> Array:
    """View a (rows, width) table as records, for which Numba compiles and caches a kernel per width."""
    return table.view(_record(table.shape[1]))[:, 0]


class Row(types.Type):
    def __init__(self, width: int) -> None:
        self.vector = ir.VectorType(FLOAT, width)
        super().__init__(f"Row({width})")


@register_model(Row)
class RowModel(models.PrimitiveModel):
    def __init__(self, manager: Any, row: Row) -> None:
        super().__init__(manager, row, row.vector)


def _row_of(table: Any) -> Row:
    return Row(table.dtype.size // 4)


def _address(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    table = signature.args[0]
    data = context.make_array(table)(context, builder, args[0]).data
    return builder.bitcast(builder.gep(data, [args[1]]), _row_of(table).vector.as_pointer())


def _spread(builder: Any, vector: Any, scalar: Any) -> Any:
    first = builder.insert_element(vector(None), scalar, INT(0))
    return builder.shuffle_vector(first, first, ir.VectorType(INT, vector.count)(None))


def _plus(builder: Any, total: Any, scale: Any, row: Any) -> Any:
    term = builder.fmul(_spread(builder, row.type, scale), row, flags=["contract"])
    return builder.fadd(total, term, flags=["contract"])


@intrinsic
def zero(_, table):
    row = _row_of(table)
    return row(table), lambda *_: row.vector(None)


@intrinsic
def load(_, table, index):
    def emit(context, builder, signature, args):
        return builder.load(_address(context, builder, signature, args), align=4)

    return _row_of(table)(table, types.intp), emit


@intrinsic
def store(_, table, index, row):
    def emit(context, builder, signature, args):
        builder.store(args[2], _address(context, builder, signature, args), align=4)

    return types.void(table, types.intp, row), emit


@intrinsic
def times(_, scale, row):
    def emit(context, builder, signature, args):
        return builder.fmul(_spread(builder, row.vector, args[0]), args[1])

    return row(types.float32, row), emit


@intrinsic
def plus(_, total, scale, row):
    """total + scale · row"""
    return row(row, types.float32, row), lambda _, builder, signature, args: _plus(builder, *args)


@intrinsic
def dot(_, left, right):
    def emit(context, builder, signature, args):
        name = f"llvm.vector.reduce.fadd.v{left.vector.count}f32"
        add_up = cgutils.get_or_insert_function(builder.module, ir.FunctionType(FLOAT, [FLOAT, left.vector]), name)
        terms = builder.fmul(*args, flags=["contract"])
        return builder.call(add_up, [FLOAT(-0.0), terms], fastmath=["reassoc", "contract"])

    return types.float32(left, right), emit


@intrinsic
def is_zero(_, row):
    def emit(context, builder, signature, args):
        lanes = ir.IntType(row.vector.count)
        differs = builder.fcmp_unordered("!=", args[0], row.vector(None))
        return builder.icmp_unsigned("==", builder.bitcast(differs, lanes), lanes(0))

    return types.boolean(row), emit


@intrinsic
def transform(_, row, table):
    """row @ table, for a square table."""

    def emit(context, builder, signature, args):
        lanes = cgutils.alloca_once_value(builder, args[0])
        total = cgutils.alloca_once_value(builder, row.vector(None))
        rows = context.make_array(table)(context, builder, args[1]).data
        with cgutils.for_range(builder, INT(row.vector.count)) as loop:
            scale = builder.load(builder.gep(builder.bitcast(lanes, FLOAT.as_pointer()), [loop.index]))
            other = builder.load(builder.bitcast(builder.gep(rows, [loop.index]), row.vector.as_pointer()), align=4)
            builder.store(_plus(builder, builder.load(total), scale, other), total)
        return builder.load(total)

    return row(row, table), emit
