"""The few things that the filters need of NumPy, CuPy and PyTorch, and that differ among them."""

from __future__ import annotations

import contextlib
import functools
import math
import sys
from collections.abc import Sequence
from typing import Any

import numpy as np

from ._core import Context


def instance_of(value: object, module: str, name: str) -> bool:
    """Without importing the module: if nobody has, the value cannot be one."""
    return isinstance(value, getattr(sys.modules.get(module), name, ()))


def is_lazy(array: Any) -> bool:
    return instance_of(array, "dask.array", "Array")


class NumPy:
    """Types go by NumPy's names, and strides are in values."""

    module: Any = np
    on_device = False

    def adopt(self, array: Any) -> Any:
        """Any array as one of this library's, on the image's device. A masked value is NaN."""
        if type(array) is np.ndarray:
            return array
        if library_of(array).on_device:
            raise ValueError("The image is in host memory, so its other arrays must be too.")
        if instance_of(array, "torch", "Tensor"):
            array = array.detach()
        if np.ma.is_masked(array) and array.dtype.kind in "biufc":
            return array.astype(np.result_type(array, "f4")).filled(np.nan)
        return np.asarray(array)

    def type_of(self, array: Any) -> str:
        return _name(array.dtype)

    def is_plain(self, array: Any) -> bool:
        """Whether the core can address its values as they lie."""
        in_step = array.flags.forc or not any(step % array.itemsize for step in array.strides)
        return bool(in_step and array.flags.aligned and array.dtype.isnative)

    def is_writable(self, array: Any) -> bool:
        return isinstance(array, np.ndarray) and array.flags.writeable

    def mark_as_changed(self, array: Any) -> None:
        """Tells the library that the core is about to write into the array."""

    def convert(self, array: Any, name: str) -> Any:
        return array.astype(name)

    def permute(self, array: Any, order: Sequence[int]) -> Any:
        return array.transpose(order)

    def empty(self, shape: tuple[int, ...], name: str, context: Context) -> Any:
        dtype = np.dtype(name)
        return context.take_result(shape, dtype, math.prod(shape) * dtype.itemsize)

    def address_of(self, array: Any) -> int:
        return int(array.ctypes.data)

    def strides_of(self, array: Any) -> list[int]:
        return [stride // array.itemsize for stride in array.strides]

    def is_dense(self, array: Any) -> bool:
        return bool(array.flags.c_contiguous)

    def overlap(self, first: Any, second: Any) -> bool:
        return bool(self.module.may_share_memory(first, second))

    def on_its_device(self) -> contextlib.AbstractContextManager[Any]:
        return contextlib.nullcontext()

    def stream(self) -> int:
        return 0


@functools.cache
def _name(dtype: np.dtype[Any]) -> str:
    """NumPy takes several microseconds to spell a name."""
    return dtype.name


class CuPy(NumPy):
    on_device = True

    def __init__(self, array: Any) -> None:
        self.module, self.device = sys.modules["cupy"], array.device

    def adopt(self, array: Any) -> Any:
        return self.module.asarray(array if library_of(array).on_device else _NUMPY.adopt(array))

    def is_plain(self, array: Any) -> bool:
        return not any(step % array.itemsize for step in (array.data.ptr, *array.strides))

    def is_writable(self, array: Any) -> bool:
        return isinstance(array, self.module.ndarray) and array.device == self.device

    def empty(self, shape: tuple[int, ...], name: str, context: Context) -> Any:
        return self.module.empty(shape, name)

    def address_of(self, array: Any) -> int:
        return int(array.data.ptr)

    def on_its_device(self) -> Any:
        return self.module.cuda.Device(self.device.id)

    def stream(self) -> int:
        return int(self.module.cuda.get_current_stream().ptr)


class PyTorch(NumPy):
    def __init__(self, tensor: Any) -> None:
        self.module, self.device = sys.modules["torch"], tensor.device
        self.on_device = tensor.is_cuda
        if self.device.type not in ("cpu", "cuda") or tensor.layout != self.module.strided:
            raise ValueError("A tensor must be dense, and on the CPU or a CUDA device.")

    def adopt(self, array: Any) -> Any:
        if not library_of(array).on_device and not isinstance(array, self.module.Tensor):
            array = _NUMPY.adopt(array).copy()  # PyTorch takes no negative strides
        tensor = self.module.as_tensor(array, device=self.device)
        return tensor.detach().resolve_conj().resolve_neg()

    def type_of(self, array: Any) -> str:
        return str(array.dtype).removeprefix("torch.")

    def is_plain(self, array: Any) -> bool:
        return not (array.is_conj() or array.is_neg())

    def mark_as_changed(self, array: Any) -> None:
        """Raises the tensor's version by an empty write, so that autograd refuses to use it."""
        if not array.is_inference():  # such a tensor has none
            array[:0].zero_()

    def is_writable(self, array: Any) -> bool:
        is_tensor = isinstance(array, self.module.Tensor)
        return is_tensor and array.device == self.device and not array.requires_grad

    def convert(self, array: Any, name: str) -> Any:
        return array.to(getattr(self.module, name))

    def permute(self, array: Any, order: Sequence[int]) -> Any:
        return array.permute(*order)

    def empty(self, shape: tuple[int, ...], name: str, context: Context) -> Any:
        return self.module.empty(shape, dtype=getattr(self.module, name), device=self.device)

    def address_of(self, array: Any) -> int:
        return int(array.data_ptr())

    def strides_of(self, array: Any) -> list[int]:
        return list(array.stride())

    def is_dense(self, array: Any) -> bool:
        return bool(array.is_contiguous())

    def overlap(self, first: Any, second: Any) -> bool:
        """PyTorch has no such test. Its strides are never negative."""
        starts = first.data_ptr(), second.data_ptr()
        ends = (t.data_ptr() + t.element_size() * _reach(t) for t in (first, second))
        return bool(max(starts) <= min(ends))

    def stream(self) -> int:
        return int(self.on_device and self.module.cuda.current_stream(self.device).cuda_stream)


def _reach(tensor: Any) -> int:
    return int(sum((length - 1) * stride for length, stride in zip(tensor.shape, tensor.stride())))


_NUMPY = NumPy()


def library_of(array: Any) -> NumPy:
    if instance_of(array, "cupy", "ndarray"):
        return CuPy(array)
    return PyTorch(array) if instance_of(array, "torch", "Tensor") else _NUMPY
