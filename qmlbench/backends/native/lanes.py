"""Numba types for the floats in one SIMD register, and the operations on them.

Spelling the vectors out makes the speed independent of LLVM's loop vectoriser.
LLVM maps them to whatever registers the processor has.
"""

import hashlib
import operator
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from llvmlite import binding, ir
from numba import config, from_dtype, types
from numba.core import cgutils
from numba.core.typing.templates import infer_global, make_concrete_template
from numba.extending import intrinsic, lower_builtin, models, register_model

from qmlbench.core.jit import unchecked

Lanes = Any
Pointer = Any
"""The address of a float. Nothing is bounds-checked, so callers check every shape."""

_FEATURES = vars(config)["CPU_FEATURES"]
if _FEATURES is None:
    _FEATURES = binding.get_host_cpu_features().flatten()
LANES = 8 if "+avx512f" in _FEATURES else 4

_DOUBLE, _INT = ir.DoubleType(), ir.IntType(32)
_PAIR = ir.VectorType(_DOUBLE, 2)
_SOURCES = b"".join(Path(__file__).with_stem(n).read_bytes() for n in ("lanes", "passes", "seeds"))


def entry(*signature: Any) -> Callable[[Callable], Callable]:
    """Marks a function that Python calls, with arguments of exactly these types."""

    def decorate(function: Callable) -> Callable:
        # Numba's cache watches one file; the name makes it see edits to what the function calls.
        function.__qualname__ += "_" + hashlib.sha256(_SOURCES).hexdigest()[:12]
        return unchecked(signature)(function)

    return decorate


def array(dtype: Any, dimensions: int = 1, readonly: bool = False) -> Any:
    """The type of a contiguous array. One that may be read-only is never written."""
    return types.Array(from_dtype(np.dtype(dtype)), dimensions, "C", readonly)


class _LanesType(types.Type):
    def __init__(self, width: int) -> None:
        super().__init__(f"lanes{width}")
        self.vector = ir.VectorType(_DOUBLE, width)


register_model(_LanesType)(lambda manager, kind: models.PrimitiveModel(manager, kind, kind.vector))
_lanes, _four = _LanesType(LANES), _LanesType(4)
_pointer, _float, _int = types.CPointer(types.float64), types.float64, types.int64


def _primitive(*signatures: Any, key: Callable | None = None) -> Callable[[Callable], Any]:
    """Make `emit(builder, *arguments)` callable from compiled code, with these signatures."""

    def define(emit: Callable) -> Any:
        def lower(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            value = emit(builder, *arguments)
            if isinstance(value, tuple):
                return context.make_tuple(builder, signature.return_type, value)
            return context.get_dummy_value() if value is None else value

        function, distinct = key or emit, list(dict.fromkeys(signatures))
        template = make_concrete_template(function.__name__, function, distinct)
        infer_global(function, types.Function(template))
        for signature in distinct:
            lower_builtin(function, *signature.args)(lower)
        return function

    return define


def _any_width(signature: Callable[[Any], Any]) -> list[Any]:
    return [signature(_lanes), signature(_four)]


def _shuffle(builder: Any, a: Any, b: Any, picks: list[int]) -> Any:
    return builder.shuffle_vector(a, b, ir.Constant(ir.VectorType(_INT, len(picks)), picks))


def _widen(builder: Any, value: Any, vector: Any) -> Any:
    if value.type == vector:
        return value
    first = builder.insert_element(vector(None), value, _INT(0))
    return _shuffle(builder, first, first, [0] * vector.count)


def _at(builder: Any, pointer: Any, index: Any, kind: Any) -> Any:
    return builder.bitcast(builder.gep(pointer, [index]), kind.as_pointer())


def _apply(builder: Any, name: str, vector: Any) -> Any:
    kind, name = ir.FunctionType(vector.type, [vector.type]), f"llvm.{name}.v{vector.type.count}f64"
    return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), [vector])


def _define_operator(function: Callable, instruction: str) -> None:
    def emit(builder: Any, a: Any, b: Any) -> Any:
        vector = b.type if a.type == _DOUBLE else a.type
        a, b = _widen(builder, a, vector), _widen(builder, b, vector)
        return getattr(builder, instruction)(a, b, flags=["contract"])

    pairs = [(v, pair) for v in (_lanes, _four) for pair in [(v, v), (v, _float), (_float, v)]]
    _primitive(*(v(*pair) for v, pair in pairs), key=function)(emit)


_define_operator(operator.add, "fadd")
_define_operator(operator.sub, "fsub")
_define_operator(operator.mul, "fmul")
_define_operator(operator.truediv, "fdiv")


def _address(typing: Any, kind: Any) -> Any:
    """The first float of a contiguous array."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        data = context.make_array(kind)(context, builder, arguments[0]).data
        return builder.bitcast(data, _DOUBLE.as_pointer())

    return _pointer(kind), emit


address: Any = intrinsic(_address)


@_primitive(_pointer(_pointer, _int))
def shifted(builder: Any, pointer: Any, floats: Any) -> Any:
    return builder.gep(pointer, [floats])


@_primitive(_pointer(_pointer))
def aligned(builder: Any, pointer: Any) -> Any:
    """The next start of a cache line."""
    number = builder.ptrtoint(pointer, cgutils.intp_t)
    return builder.inttoptr(
        builder.and_(builder.add(number, number.type(63)), number.type(-64)), pointer.type
    )


def _sources(kind: _LanesType) -> tuple[Any, Any]:
    """The two ways to make a vector of this width."""

    @_primitive(kind(_pointer, _int))
    def load(builder: Any, pointer: Any, index: Any) -> Any:
        return builder.load(_at(builder, pointer, index, kind.vector), align=8)

    @_primitive(kind(_float))
    def every(builder: Any, value: Any) -> Any:
        return _widen(builder, value, kind.vector)

    return load, every


load, every = _sources(_lanes)
load_four, every_four = _sources(_four)


@_primitive(*_any_width(lambda v: types.none(_pointer, _int, v)))
def store(builder: Any, pointer: Any, index: Any, value: Any) -> None:
    builder.store(value, _at(builder, pointer, index, value.type), align=8)


@_primitive(_four(*[_float] * 4))
def pack(builder: Any, *values: Any) -> Any:
    vector = _four.vector(None)
    for i, value in enumerate(values):
        vector = builder.insert_element(vector, value, _INT(i))
    return vector


@_primitive(types.UniTuple(_float, 4)(_four))
def unpack(builder: Any, vector: Any) -> tuple:
    return tuple(builder.extract_element(vector, _INT(i)) for i in range(4))


@_primitive(*_any_width(_float))
def total(builder: Any, vector: Any) -> Any:
    """The sum of the lanes."""
    while half := vector.type.count // 2:
        low = _shuffle(builder, vector, vector, list(range(half)))
        high = _shuffle(builder, vector, vector, list(range(half, 2 * half)))
        vector = builder.fadd(low, high)
    return builder.extract_element(vector, _INT(0))


@_primitive(*_any_width(lambda v: v(v)))
def nearest(builder: Any, vector: Any) -> Any:
    return _apply(builder, "rint", vector)


@_primitive(*_any_width(lambda v: v(v, _float, _float)))
def capped(builder: Any, vector: Any, limit: Any, replacement: Any) -> Any:
    """`replacement` in the lanes where |vector| > limit, and `vector` in the rest."""
    limit, replacement = (_widen(builder, value, vector.type) for value in (limit, replacement))
    above = builder.fcmp_ordered(">", _apply(builder, "fabs", vector), limit)
    return builder.select(above, replacement, vector)


@_primitive(types.boolean(_lanes, _lanes))
def differ(builder: Any, a: Any, b: Any) -> Any:
    """Whether any lane does."""
    flags = builder.bitcast(builder.fcmp_unordered("!=", a, b), ir.IntType(LANES))
    return builder.icmp_unsigned("!=", flags, flags.type(0))


def _pairs(builder: Any, pointer: Any, starts: Any, flips: Any) -> list[Any]:
    """For each lane, the address of the complex number at float `starts` ^ `flips`."""
    floats = (builder.extract_element(starts, _INT(lane)) for lane in range(LANES))
    indices = (builder.xor(builder.fptosi(start, flips.type), flips) for start in floats)
    return [_at(builder, pointer, index, _PAIR) for index in indices]


@_primitive(types.UniTuple(_lanes, 2)(_pointer, _lanes, _int))
def gather(builder: Any, pointer: Any, starts: Any, flips: Any) -> tuple:
    """The real and the imaginary parts of a complex number for each lane."""
    parts = [builder.load(pair, align=8) for pair in _pairs(builder, pointer, starts, flips)]
    while len(parts) > 2:
        both = list(range(2 * parts[0].type.count))
        parts = [_shuffle(builder, parts[i], parts[i + 1], both) for i in range(0, len(parts), 2)]
    a, b = parts
    return tuple(_shuffle(builder, a, b, list(range(part, 2 * LANES, 2))) for part in (0, 1))


@_primitive(types.none(_pointer, _lanes, _int, _lanes, _lanes))
def scatter(builder: Any, pointer: Any, starts: Any, flips: Any, real: Any, imaginary: Any) -> None:
    """The reverse of `gather`."""
    for lane, pair in enumerate(_pairs(builder, pointer, starts, flips)):
        builder.store(_shuffle(builder, real, imaginary, [lane, LANES + lane]), pair, align=8)


@_primitive(_int(_int))
def trailing_zeros(builder: Any, number: Any) -> Any:
    return builder.cttz(number, cgutils.true_bit)


@_primitive(_int(_int))
def bit_count(builder: Any, number: Any) -> Any:
    return builder.ctpop(number)
