"""A stand-in for the `cython` module that runs the kernels as plain Python, with checked pointers.

Every access through a pointer is checked against the buffer or the arena allocation that it came
from, and every stored value against its C type. Local variables are Python integers, so a kernel that
relies on wrap-around says so with `cython.cast`.
"""

import contextlib
import importlib
import math
import struct as binary
import sys
import threading
import types


class Scalar:
    def __init__(self, code):
        self.codec = binary.Struct(code)
        self.size = self.alignment = self.codec.size
        self.code = code

    def __getitem__(self, length):
        """An array, which kernels use only as padding."""

    def load(self, memory, offset):
        return self.codec.unpack_from(memory, offset)[0]

    def store(self, memory, offset, value):
        self.codec.pack_into(memory, offset, value)

    def convert(self, value):
        if self.code in "fd":
            return float(value)
        bits = 8 * self.size
        value = int(value) & ((1 << bits) - 1)
        return value - (1 << bits) if self.code.islower() and value >> (bits - 1) else value


class PointerType:
    """In memory a pointer is a number, which `stored` turns back into the checked pointer."""

    size = alignment = 8
    codec = binary.Struct("Q")
    stored = [None]  # noqa: RUF012

    def __init__(self, target):
        self.target = target

    def load(self, memory, offset):
        return self.convert(self.stored[self.codec.unpack_from(memory, offset)[0]])

    def store(self, memory, offset, value):
        with Pointer.lock:
            self.stored.append(value)
            self.codec.pack_into(memory, offset, len(self.stored) - 1)

    def convert(self, value):
        return value and Pointer(self.target, value._memory, value._offset, value._low, value._high)


class Struct:
    def __init__(self, **fields):
        self.fields = {}
        self.alignment = max(kind.alignment for kind in fields.values())
        end = 0
        for name, kind in fields.items():
            start = -(-end // kind.alignment) * kind.alignment
            self.fields[name] = (kind, start)
            end = start + kind.size
        self.size = -(-end // self.alignment) * self.alignment

    def __call__(self, *values, **named):
        record = Record(self, bytearray(self.size), None)
        for name, value in [*zip(self.fields, values, strict=False), *named.items()]:
            setattr(record, name, value)
        return record

    def load(self, memory, offset):
        return Record(self, bytearray(memory[offset : offset + self.size]), (memory, offset))

    def store(self, memory, offset, value):
        memory[offset : offset + self.size] = value._bytes


class Record:
    """A struct's value. Reads see a copy, as in C; `array[i].field = x` also reaches the array."""

    def __init__(self, kind, copy, origin):
        vars(self).update(_kind=kind, _bytes=copy, _origin=origin)

    def __getattr__(self, name):
        kind, start = self._kind.fields[name]
        return kind.load(self._bytes, start)

    def __setattr__(self, name, value):
        kind, start = self._kind.fields[name]
        kind.store(self._bytes, start, value)
        if self._origin:
            kind.store(self._origin[0], self._origin[1] + start, value)


class Pointer:
    __slots__ = ("_high", "_low", "_memory", "_offset", "_target")
    lock = threading.Lock()

    def __init__(self, target, memory, offset, low, high):
        assign = object.__setattr__
        assign(self, "_target", target)
        assign(self, "_memory", memory)
        assign(self, "_offset", offset)
        assign(self, "_low", low)
        assign(self, "_high", high)

    def _checked(self, offset, size):
        if size and not self._low <= offset <= self._high - size:
            raise IndexError(
                f"{size} bytes at {offset - self._low} of an allocation of {self._high - self._low}"
            )
        return offset

    def _span(self, size):
        return self._memory[self._checked(self._offset, size) : self._offset + size]

    def limited_to(self, size):
        self._checked(self._offset, size)
        return Pointer(self._target, self._memory, self._offset, self._offset, self._offset + size)

    def expire(self):
        """Spoils memory that has moved, so that a stale pointer to it does harm at once."""
        self._memory[:] = b"\xa5" * len(self._memory)

    def __getitem__(self, index):
        if isinstance(index, slice):
            return bytes(self._span(index.stop)[index.start :])
        size = self._target.size
        return self._target.load(self._memory, self._checked(self._offset + index * size, size))

    def __setitem__(self, index, value):
        size = self._target.size
        self._target.store(self._memory, self._checked(self._offset + index * size, size), value)

    def __getattr__(self, name):
        kind, start = self._target.fields[name]
        return kind.load(self._memory, self._checked(self._offset + start, kind.size))

    def __setattr__(self, name, value):
        kind, start = self._target.fields[name]
        kind.store(self._memory, self._checked(self._offset + start, kind.size), value)

    def __add__(self, count):
        return Pointer(
            self._target, self._memory, self._offset + count * self._target.size, self._low, self._high
        )

    def __sub__(self, other):
        if isinstance(other, Pointer):
            return (self._offset - other._offset) // self._target.size
        return self + -other

    def __eq__(self, other):
        return other is not None and self._memory.obj is other._memory.obj and self._offset == other._offset

    def __lt__(self, other):
        return self._offset < other._offset

    def __le__(self, other):
        return self._offset <= other._offset


class Subscript:
    def __init__(self, function):
        self.function = function

    def __getitem__(self, argument):
        return self.function(argument)


BYTE = Scalar("B")


def get_buffer(view):
    memory = view.cast("B")
    return types.SimpleNamespace(buf=Pointer(BYTE, memory, 0, 0, len(memory)), len=len(memory))


def as_long_long(number, overflow):
    overflow[0] = not -(2**63) <= number < 2**63
    return -1 if overflow[0] else number


def as_utf8(text, size):
    size[0] = len(text.encode())
    return get_buffer(memoryview(text.encode() + bytes(8 - size[0] % 8))).buf


def memmove(target, source, size):
    target._span(size)[:] = source[:size] if isinstance(source, bytes) else bytes(source._span(size))


def memset(target, value, size):
    target._span(size)[:] = bytes([value]) * size


def memcmp(left, right, size):
    left, right = bytes(left._span(size)), bytes(right._span(size))
    return (left > right) - (left < right)


def memchr(start, value, size):
    index = bytes(start._span(size)).find(value)
    return start + index if index >= 0 else None


def cclass(cls):
    """C attributes start as zero or NULL."""
    for name, kind in cls.__annotations__.items():
        setattr(cls, name, 0 if isinstance(kind, Scalar) else None)
    return cls


class Gil(contextlib.nullcontext):
    """`nogil` and `gil` serve as decorators and in `with` statements."""

    def __call__(self, function):
        return function


def unchanged(value):
    return value


def module(name, **contents):
    made = types.ModuleType(name)
    vars(made).update(contents, __path__=[])
    return made


SCALARS = {"char": "b", "schar": "b", "uchar": "B", "short": "h", "ushort": "H"}
SCALARS |= {"int": "i", "uint": "I", "bint": "i"}
SCALARS |= {"longlong": "q", "ulonglong": "Q", "Py_ssize_t": "q", "size_t": "Q", "float": "f", "double": "d"}

MODULES = [
    module(
        "cython",
        **{name: Scalar(code) for name, code in SCALARS.items()},
        **dict.fromkeys(["cfunc", "ccall", "inline", "final", "typedef", "with_gil"], unchanged),
        **dict.fromkeys(["likely", "unlikely"], unchanged),
        compiled=False,
        NULL=None,
        void=None,
        p_char=PointerType(BYTE),
        p_const_char=PointerType(BYTE),
        cclass=cclass,
        nogil=Gil(),
        gil=Gil(),
        exceptval=lambda *_, **__: unchanged,
        struct=Struct,
        fused_type=lambda *_: None,
        pointer=Subscript(PointerType),
        const=Subscript(unchanged),
        volatile=Subscript(unchanged),
        restrict=Subscript(unchanged),
        cast=lambda kind, value: kind.convert(value) if hasattr(kind, "convert") else value,
        sizeof=lambda kind: kind.size,
        declare=lambda kind, value=0, **_: value,
    ),
    module("cython.cimports"),
    module("cython.cimports.cpython"),
    module(
        "cython.cimports.cpython.list",
        PyList_New=lambda size: [None] * size,
        PyList_SET_ITEM=list.__setitem__,
    ),
    module("cython.cimports.cpython.ref", Py_INCREF=unchanged),
    module("cython.cimports.cpython.memoryview", PyMemoryView_GET_BUFFER=get_buffer),
    module("cython.cimports.cpython.long", PyLong_AsLongLongAndOverflow=as_long_long),
    module("cython.cimports.cpython.unicode", PyUnicode_AsUTF8AndSize=as_utf8),
    module("cython.cimports.libc"),
    module(
        "cython.cimports.libc.math", **{k: v for k, v in vars(math).items() if k[0] != "_"}, INFINITY=math.inf
    ),
    module(
        "cython.cimports.libc.string",
        memcpy=memmove,
        memmove=memmove,
        memset=memset,
        memcmp=memcmp,
        memchr=memchr,
    ),
]


def interpret(files):
    """One namespace with the contents of a unit's files, each imported as an ordinary module."""
    sys.modules.update({each.__name__: each for each in MODULES})
    names = ["ssp_engine.kernels." + file.removesuffix(".py").replace("/", ".") for file in files]
    return types.SimpleNamespace(
        **{k: v for name in names for k, v in vars(importlib.import_module(name)).items()}
    )
