# mypy: allow-untyped-defs, allow-untyped-decorators, allow-untyped-calls
"""A table row as SIMD values, so that a running sum stays in registers.

Numba's loop vectoriser would store and reload the sum for every edge. LLVM lowers these vectors
to whatever the processor has. The width is part of the table's type: see `as_rows`.
"""

from functools import cache
from typing import Any

import numpy as np
from llvmlite import binding, ir
from numba.core import cgutils, types
from numba.extending import intrinsic

from gpcli_backends.base import Array
from gpcli_backends.host import CACHE_LINE_BYTES
from gpcli_backends.numba.vectors import (
    FLOAT,
    FUSED,
    INT,
    Row,
    emit_load,
    emit_pack,
    emit_plus,
    emit_store,
    emit_times,
    emit_unpack,
    pieces,
    row_address,
)

# LLVM's prefetch options: for reading, into every level of the cache, data and not code.
PREFETCH_OPTIONS = INT(0), INT(3), INT(1)
# Half of the vector registers, since loads need the rest. AVX2 and NEON have the same room.
SUM_FLOATS = 256 if binding.get_host_cpu_features().get("avx512f") else 64


@cache
def _record(cell: Any, width: int) -> Any:
    return np.dtype([("row", cell, (width,))])


def as_rows(table: Array) -> Array:
    """A (rows, width) table as records, so that Numba compiles a kernel for each width.

    A table of uint32 has two numbers in each cell: see `emit_unpack`.
    """
    return table.view(_record(table.dtype, table.shape[1]))[:, 0]


def _is_packed(table: Any) -> bool:
    return bool(table.dtype.typeof("row").dtype == types.uint32)


def _cells_of(table: Any) -> Row:
    return Row(table.dtype.typeof("row").shape[0])


def _row_of(table: Any) -> Row:
    cells = _cells_of(table)
    return Row(2 * cells.width) if _is_packed(table) else cells


@intrinsic
def sums_that_fit(_, table):
    """How many running sums of rows stay in registers. It is a constant, so branches on it fold."""
    count = max(SUM_FLOATS // _row_of(table).width, 1)
    return types.intp(table), lambda *_: cgutils.intp_t(count)


@intrinsic
def zero(_, table):
    row = _row_of(table)
    return row(table), lambda *_: row.layout(None)


@intrinsic
def load(_, table, index):
    def emit(context, builder, signature, args):
        cells = emit_load(builder, row_address(context, builder, table, *args), _cells_of(table))
        return emit_unpack(builder, cells) if _is_packed(table) else cells

    return _row_of(table)(table, types.intp), emit


@intrinsic
def store(_, table, index, row):
    def emit(context, builder, signature, args):
        cells = emit_pack(builder, args[2]) if _is_packed(table) else args[2]
        address = row_address(context, builder, table, *args[:2])
        emit_store(builder, cells, address, _cells_of(table))

    return types.void(table, types.intp, row), emit


@intrinsic
def prefetch(_, table, index):
    """Start to bring a row, or any other element, into the cache."""

    def emit(context, builder, signature, args):
        first = builder.bitcast(row_address(context, builder, table, *args), cgutils.voidptr_t)
        kind = ir.FunctionType(ir.VoidType(), [first.type, INT, INT, INT])
        fetch = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        size = context.get_abi_sizeof(context.get_data_type(table.dtype))
        for line in range(0, size, CACHE_LINE_BYTES):
            builder.call(fetch, [builder.gep(first, [INT(line)]), *PREFETCH_OPTIONS])

    return types.void(table, types.intp), emit


@intrinsic
def times(_, scale, row):
    def emit(context, builder, signature, args):
        return emit_times(builder, *args)

    return row(types.float32, row), emit


@intrinsic
def plus(_, total, scale, row):
    """total + scale · row"""

    def emit(context, builder, signature, args):
        return emit_plus(builder, *args)

    return row(row, types.float32, row), emit


@intrinsic
def dot(_, left, right):
    def emit(context, builder, signature, args):
        total = FLOAT(-0.0)
        for pair in pieces(builder, *args):
            terms = builder.fmul(*pair, flags=FUSED)
            kind = ir.FunctionType(FLOAT, [FLOAT, terms.type])
            name = f"llvm.vector.reduce.fadd.v{terms.type.count}f32"
            add_up = cgutils.get_or_insert_function(builder.module, kind, name)
            total = builder.call(add_up, [total, terms], fastmath=["reassoc", *FUSED])
        return total

    return types.float32(left, right), emit


@intrinsic
def is_zero(_, row):
    def emit(context, builder, signature, args):
        blank = cgutils.true_bit
        for (piece,) in pieces(builder, *args):
            nonzero = builder.fcmp_unordered("!=", piece, piece.type(None))
            bits = builder.bitcast(nonzero, ir.IntType(piece.type.count))
            blank = builder.and_(blank, builder.icmp_unsigned("==", bits, bits.type(0)))
        return blank

    return types.boolean(row), emit


@intrinsic
def transform(_, row, table):
    """row @ table, for a square table."""

    def emit(context, builder, signature, args):
        lanes = cgutils.alloca_once(builder, FLOAT, row.width)
        total = cgutils.alloca_once(builder, row.layout)
        emit_store(builder, args[0], lanes, row)
        builder.store(row.layout(None), total)
        with cgutils.for_range(builder, cgutils.intp_t(row.width)) as loop:
            scale = builder.load(builder.gep(lanes, [loop.index]))
            address = row_address(context, builder, table, args[1], loop.index)
            other = emit_load(builder, address, row)
            builder.store(emit_plus(builder, builder.load(total), scale, other), total)
        return builder.load(total)

    return row(row, table), emit
