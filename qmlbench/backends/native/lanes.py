"""A Numba type for four floats in one SIMD register, and the operations on it.

Spelling the vectors out makes the speed independent of LLVM's loop vectoriser.
LLVM maps them to whatever registers the processor has.
"""

import hashlib
import operator
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from llvmlite import ir
from numba import from_dtype, types
from numba.core import cgutils
from numba.core.typing.templates import infer_global, make_concrete_template
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

from qmlbench.backends.native.program import LANES
from qmlbench.core.jit import BARE, compiled

Lanes = Any
Pointer = Any
"""The address of a float. Nothing is bounds-checked, so callers check every shape."""

_DOUBLE, _INT = ir.DoubleType(), ir.IntType(32)
_VECTOR, _PAIR = ir.VectorType(_DOUBLE, LANES), ir.VectorType(_DOUBLE, 2)
_SOURCES = b"".join(Path(__file__).with_stem(n).read_bytes() for n in ("lanes", "passes", "seeds"))


def entry(*signature: Any) -> Callable[[Callable], Callable]:
    """Marks a function that Python calls, with arguments of these types."""

    def decorate(function: Callable) -> Callable:
        # Numba's cache watches one file; the name makes it see edits to what the function calls.
        function.__qualname__ += "_" + hashlib.sha256(_SOURCES).hexdigest()[:12]
        return compiled(signature, **BARE)(function)

    return decorate


def array(dtype: Any, dimensions: int = 1, readonly: bool = False) -> Any:
    """The type of a contiguous array. One that may be read-only is never written."""
    return types.Array(from_dtype(np.dtype(dtype)), dimensions, "C", readonly)


class _LanesType(types.Type):
    pass


_lanes, _pointer = _LanesType("lanes"), types.CPointer(types.float64)
register_model(_LanesType)(lambda manager, kind: models.PrimitiveModel(manager, kind, _VECTOR))


def _shuffle(builder: Any, a: Any, b: Any, picks: list[int]) -> Any:
    return builder.shuffle_vector(a, b, ir.Constant(ir.VectorType(_INT, len(picks)), picks))


def _widen(builder: Any, value: Any) -> Any:
    if value.type == _VECTOR:
        return value
    first = builder.insert_element(_VECTOR(None), value, _INT(0))
    return _shuffle(builder, first, first, [0] * LANES)


def _at(builder: Any, pointer: Any, index: Any, kind: Any) -> Any:
    return builder.bitcast(builder.gep(pointer, [index]), kind.as_pointer())


def _call(builder: Any, name: str, *arguments: Any) -> Any:
    kind = ir.FunctionType(arguments[0].type, [argument.type for argument in arguments])
    return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), arguments)


def _define_operator(function: Callable, instruction: str) -> None:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        a, b = (_widen(builder, argument) for argument in arguments)
        return getattr(builder, instruction)(a, b, flags=["contract"])

    type_callable(function)(lambda context: lambda a, b: _lanes if _lanes in (a, b) else None)
    for kinds in [(_lanes, _lanes), (_lanes, types.float64), (types.float64, _lanes)]:
        lower_builtin(function, *kinds)(emit)


_define_operator(operator.add, "fadd")
_define_operator(operator.sub, "fsub")
_define_operator(operator.mul, "fmul")
_define_operator(operator.truediv, "fdiv")


def _primitive(result: Any, *kinds: Any) -> Callable[[Callable], Any]:
    """Make `emit(builder, *arguments)` callable from compiled code, with these types."""

    def define(emit: Callable) -> Any:
        def lower(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            value = emit(builder, *arguments)
            if isinstance(value, tuple):
                return context.make_tuple(builder, result, value)
            return context.get_dummy_value() if value is None else value

        template = make_concrete_template(emit.__name__, emit, [result(*kinds)])
        infer_global(emit, types.Function(template))
        lower_builtin(emit, *kinds)(lower)
        return emit

    return define


def _address(typing: Any, kind: Any) -> Any:
    """The first float of a contiguous array."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        data = context.make_array(kind)(context, builder, arguments[0]).data
        return builder.bitcast(data, _DOUBLE.as_pointer())

    return _pointer(kind), emit


address: Any = intrinsic(_address)


@_primitive(_pointer, _pointer, types.int64)
def shifted(builder: Any, pointer: Any, floats: Any) -> Any:
    return builder.gep(pointer, [floats])


@_primitive(_pointer, _pointer)
def aligned(builder: Any, pointer: Any) -> Any:
    """The next start of a cache line."""
    number = builder.ptrtoint(pointer, cgutils.intp_t)
    return builder.inttoptr(
        builder.and_(builder.add(number, number.type(63)), number.type(-64)), pointer.type
    )


@_primitive(_lanes, _pointer, types.int64)
def load(builder: Any, pointer: Any, index: Any) -> Any:
    return builder.load(_at(builder, pointer, index, _VECTOR), align=8)


@_primitive(types.none, _pointer, types.int64, _lanes)
def store(builder: Any, pointer: Any, index: Any, value: Any) -> None:
    builder.store(value, _at(builder, pointer, index, _VECTOR), align=8)


@_primitive(_lanes, types.float64)
def every(builder: Any, value: Any) -> Any:
    return _widen(builder, value)


@_primitive(_lanes, *[types.float64] * LANES)
def pack(builder: Any, *values: Any) -> Any:
    vector = _VECTOR(None)
    for i, value in enumerate(values):
        vector = builder.insert_element(vector, value, _INT(i))
    return vector


@_primitive(types.UniTuple(types.float64, LANES), _lanes)
def unpack(builder: Any, vector: Any) -> tuple:
    return tuple(builder.extract_element(vector, _INT(i)) for i in range(LANES))


@_primitive(_lanes, _lanes)
def nearest(builder: Any, vector: Any) -> Any:
    return _call(builder, "llvm.rint.v4f64", vector)


@_primitive(_lanes, _lanes, types.float64, _lanes, _lanes)
def if_above(builder: Any, vector: Any, limit: Any, then: Any, otherwise: Any) -> Any:
    """`then` in the lanes where |vector| > limit, and `otherwise` in the rest."""
    size = _call(builder, "llvm.fabs.v4f64", vector)
    return builder.select(builder.fcmp_ordered(">", size, _widen(builder, limit)), then, otherwise)


@_primitive(types.boolean, _lanes, _lanes)
def differ(builder: Any, a: Any, b: Any) -> Any:
    """Whether any lane does."""
    flags = builder.bitcast(builder.fcmp_unordered("!=", a, b), ir.IntType(LANES))
    return builder.icmp_unsigned("!=", flags, flags.type(0))


@_primitive(types.UniTuple(_lanes, 2), _pointer, *[types.int64] * LANES)
def gather(builder: Any, pointer: Any, *indices: Any) -> tuple:
    """The real and the imaginary parts of four complex numbers, which start at these floats."""
    a, b, c, d = (builder.load(_at(builder, pointer, i, _PAIR), align=8) for i in indices)
    ac, bd = _shuffle(builder, a, c, [0, 1, 2, 3]), _shuffle(builder, b, d, [0, 1, 2, 3])
    return _shuffle(builder, ac, bd, [0, 4, 2, 6]), _shuffle(builder, ac, bd, [1, 5, 3, 7])


@_primitive(types.none, _pointer, _lanes, _lanes, *[types.int64] * LANES)
def scatter(builder: Any, pointer: Any, real: Any, imaginary: Any, *indices: Any) -> None:
    """The reverse of `gather`."""
    for lane, index in enumerate(indices):
        pair = _shuffle(builder, real, imaginary, [lane, LANES + lane])
        builder.store(pair, _at(builder, pointer, index, _PAIR), align=8)


@_primitive(types.int64, types.int64)
def trailing_zeros(builder: Any, number: Any) -> Any:
    return builder.cttz(number, cgutils.true_bit)


@_primitive(types.int64, types.int64)
def bit_count(builder: Any, number: Any) -> Any:
    return builder.ctpop(number)
