"""Calls the kernels of a library that is built from ptoas's host file.

Arrays are NumPy arrays or torch tensors, and are never copied. A
ctypes.c_void_p is passed on unchecked.
"""

from __future__ import annotations

import ctypes as _ctypes
import math as _math
import operator as _operator
import os as _os
import struct as _struct
import typing as _typing
from builtins import max as _max, min as _min


class _NumPyArray(_typing.Protocol):
    @property
    def __array_interface__(self) -> _typing.Any: ...


class _TorchTensor(_typing.Protocol):
    def data_ptr(self) -> int: ...


Array = _typing.Union[_NumPyArray, _TorchTensor, _ctypes.c_void_p]
Stream = _typing.Union[int, _ctypes.c_void_p, None]

_library: _ctypes.CDLL | None = None
# The sizes of recent launches, which need not be checked again.
_passed: set[tuple[object, ...]] = set()


def load(path: str | _os.PathLike[str] | None = None) -> None:
    """Chooses the library. For NAME.py it is by default libNAME.so beside it.

    The first call of a kernel loads that one, unless another has been chosen.
    """
    global _library
    if path is None:
        folder, name = _os.path.split(__file__)
        path = _os.path.join(folder, f"lib{_os.path.splitext(name)[0]}.so")
    _library = _ctypes.CDLL(_os.path.abspath(path))


def _unsigned(value: int, bits: int) -> int:
    return value & ((1 << bits) - 1)


def _wrap(value: int, bits: int) -> int:
    half = 1 << (bits - 1)
    return _unsigned(value + half, bits) - half


def _divide(a: int, b: int) -> int:
    """Rounds towards zero."""
    return a // b if (a < 0) == (b < 0) else -(-a // b)


def _ends(start: int, stop: int, step: int) -> list[int]:
    """The first and the last value of a loop's counter."""
    if start >= stop or step <= 0:
        return []
    return [start, start + (stop - start - 1) // step * step]


def _every(count: int) -> list[int]:
    """The indices of blocks or cores; of very many, those at both ends."""
    return [*range(_min(count, 512)), *range(_max(512, count - 512), count)]


class _Call:
    """Checks the arguments of one launch, and makes it if none is refused."""

    def __init__(self, kernel: str, signature: str, blocks: int,
                 stream: Stream) -> None:
        if _library is None:
            load()
        self.kernel = kernel
        try:
            describe = getattr(_library, f"ptoas_signature_{kernel}")
        except AttributeError:
            raise RuntimeError(f"{kernel}: {_library} lacks it") from None
        describe.restype = _ctypes.c_char_p
        self.device, _, built = describe().decode().partition(": ")
        if built != signature:
            raise RuntimeError(
                f"{kernel}: the library and this module come from different "
                "inputs or chips; build both again, and restart Python")
        self.blocks = self.within("blocks", blocks, 1, 2**32 - 1)
        address = getattr(stream, "value", stream) or 0
        self.values: list[object] = [
            _ctypes.c_uint32(self.blocks),
            _ctypes.c_void_p(self.within("stream", address, 0, 2**64 - 1))]
        # By position: the name, and the bytes of an element and of the whole.
        self.arrays: dict[int, tuple[str, int, int]] = {}
        # By position: the bytes that the kernel reaches.
        self.needs: dict[int, int] = {}
        self.integers: list[int] = []
        # These may own the memory that the kernel is given.
        self.interfaces: list[dict[str, _typing.Any]] = []

    def __enter__(self) -> _Call:
        return self

    def __exit__(self, kind: object, error: object, trace: object) -> None:
        if isinstance(error, ZeroDivisionError):
            raise ValueError(f"{self.kernel}: these arguments make the kernel "
                             "divide by zero") from None
        if error is not None:
            return
        for position, (name, size, held) in self.arrays.items():
            need = self.needs.get(position, 0)
            if need > held:
                raise ValueError(self.say(
                    name, f"at least {-(-need // size)} elements",
                    held // size))
        if len(_passed) > 1000:
            _passed.clear()
        _passed.add(self.sizes())
        entry = getattr(_library, f"launch_{self.kernel}")
        entry.restype = None
        entry(*self.values)

    def sizes(self) -> tuple[object, ...]:
        """All that the checks of sizes depend on."""
        return self.kernel, self.blocks, *self.integers, *self.arrays.values()

    def has_new_sizes(self) -> bool:
        return self.sizes() not in _passed

    def say(self, name: str, wanted: str, found: object) -> str:
        return f"{self.kernel}: '{name}' expects {wanted}, found {found}"

    def within(self, name: str, value: _typing.Any, low: int,
               high: int) -> int:
        try:
            number = _operator.index(value)
        except TypeError:
            raise TypeError(
                self.say(name, "an integer", type(value).__name__)) from None
        if not low <= number <= high:
            raise ValueError(
                self.say(name, f"an integer from {low} to {high}", number))
        return number

    def integer(self, name: str, value: int, bits: int, signed: bool) -> int:
        low = -(1 << (bits - 1)) if signed else 0
        number = self.within(name, value, low, low + (1 << bits) - 1)
        width = _max(8, 1 << (bits - 1).bit_length())
        held = getattr(_ctypes, f"c_{'' if signed else 'u'}int{width}")
        self.values.append(held(number))
        self.integers.append(number)
        return number

    def flag(self, name: str, value: _typing.Any) -> bool:
        if str(getattr(value, "dtype", "")) == "bool" and value.ndim == 0:
            value = bool(value)  # NumPy's is no integer.
        return bool(self.integer(name, value, 1, signed=False))

    def real(self, name: str, value: float, kind: str) -> None:
        try:
            # `float` alone would parse text, and drop an imaginary part.
            if (isinstance(value, str) or not hasattr(value, "__float__")
                    or "complex" in str(getattr(value, "dtype", ""))):
                raise TypeError
            self.values.append(self.encode(float(value), kind))
        except TypeError:
            raise TypeError(
                self.say(name, "a number", type(value).__name__)) from None
        except OverflowError:
            raise ValueError(
                self.say(name, f"a number that fits {kind}", value)) from None

    @staticmethod
    def encode(number: float, kind: str) -> object:
        if kind == "f64":
            return _ctypes.c_double(number)
        if kind == "bf16" and _math.isfinite(number) and number != 0:
            # To 8 bits, in one step: going through f32 would round twice.
            unit = _math.ldexp(1, _max(_math.frexp(number)[1], -125) - 8)
            number = _math.copysign(round(number / unit) * unit, number)
        packed = _struct.pack("<e" if kind == "f16" else "<f", number)
        if kind == "f32":
            return _ctypes.c_float(number)
        return _ctypes.c_uint16(int.from_bytes(packed[-2:], "little"))

    def array(self, name: str, value: _typing.Any, types: str, size: int,
              written: bool) -> None:
        """`types` are the element types that will do, each of `size` bytes."""
        if isinstance(value, _ctypes.c_void_p):
            self.values.append(value)
            return
        if hasattr(value, "data_ptr"):
            device, count = value.device.type, value.numel()
            dense = (str(value.layout) == "torch.strided"
                     and value.is_contiguous() and not value.is_neg())
            address, frozen = value.data_ptr() if dense else 0, False
        elif hasattr(value, "__array_interface__") and hasattr(value, "flags"):
            device, count, dense = "cpu", value.size, value.flags.c_contiguous
            self.interfaces.append(value.__array_interface__)
            address = self.interfaces[-1]["data"][0]
            frozen = not value.flags.writeable
        else:
            raise TypeError(self.say(name, "a NumPy array or a torch tensor",
                                     type(value).__name__))
        element = str(value.dtype).rpartition(".")[2]
        if element not in types.split():
            raise TypeError(self.say(
                name, "elements of " + " or ".join(types.split()), element))
        for holds, wanted, found in (
            (device == self.device, f"an array on the {self.device}",
             f"one on the {device}"),
            (dense, "a contiguous array", "one with gaps or in another order"),
            (address % size == 0, "an aligned array", f"one at {address:#x}"),
            (not (written and frozen), "an array that the kernel may write",
             "a read-only one"),
        ):
            if not holds:
                raise ValueError(self.say(name, wanted, found))
        self.arrays[len(self.values) - 2] = (name, size, count * size)
        self.values.append(_ctypes.c_void_p(address))

    def reach(self, position: int, start: int, unit: int, shape: list[int],
              strides: list[int]) -> None:
        """An array must hold a view of `unit`-byte elements from `start`."""
        if _min(shape, default=1) <= 0:
            return
        end = start + unit
        for extent, stride in zip(shape, strides):
            end += _max(0, (extent - 1) * stride * unit)
        self.needs[position] = _max(end, self.needs.get(position, 0))
