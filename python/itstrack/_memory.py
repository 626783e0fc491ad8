"""NumPy arrays over the library's own memory."""

from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray


class _Memory:
    """An array keeps this as its base, and this keeps the owner."""

    def __init__(self, owner: object, interface: dict[str, Any]) -> None:
        self.owner = owner
        self.__array_interface__ = interface


def array_at(
    owner: object, address: int, dtype: DTypeLike, rows: int, width: int, stride: int | None, *, writeable: bool
) -> NDArray[Any]:
    """The array at `address`, which lives as long as `owner`. Without a `stride` its rows are side by side."""
    kind = np.dtype(dtype)
    shape = (rows,) if width == 1 else (rows, width)
    if rows == 0:
        return np.empty(shape, kind)
    strides = None if stride is None else (stride, kind.itemsize)[: len(shape)]
    interface = {"version": 3, "shape": shape, "strides": strides, "typestr": kind.str, "descr": kind.descr}
    return np.asarray(_Memory(owner, {**interface, "data": (address, not writeable)}))
