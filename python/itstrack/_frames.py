"""Frames that are filled in place, and frames in flight."""

import _thread
import os
import threading
from collections import deque
from contextlib import suppress
from queue import SimpleQueue
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from . import _native, _options
from ._memory import array_at
from ._options import StrPath
from ._result import Result

_PIXEL = [("chip", np.uint16), ("row", np.uint16), ("col", np.uint16)]
_MOST_COPIERS = 4
_PIECE_BYTES = 1 << 20


class ChipTables:
    """The tables that go with a detector's chips, read once for many frames from `Tracker.new_frame`.

    The arguments are the keywords of `Tracker.reconstruct` that have these names.
    """

    def __init__(
        self,
        chips: StrPath,
        *,
        detector: StrPath | None = None,
        field: StrPath | None = None,
        alignment: StrPath | None = None,
        dead_chips: StrPath | None = None,
        hot_pixels: StrPath | None = None,
        dictionary: StrPath | None = None,
    ) -> None:
        reading = _options.reading(
            detector,
            field=field,
            chips=chips,
            alignment=alignment,
            dead_chips=dead_chips,
            hot_pixels=hot_pixels,
            dictionary=dictionary,
        )
        self._native = _native.ChipTables(reading)


class _Column:
    """One of a frame's arrays. Assigning to it copies the values in."""

    def __init__(self, dtype: DTypeLike, width: int = 1) -> None:
        self._dtype, self._width = np.dtype(dtype), width

    def __set_name__(self, owner: type, name: str) -> None:
        self._name = name

    def __get__(self, frame: "Frame | None", owner: type | None = None) -> NDArray[Any]:
        if frame is None:
            raise AttributeError(self._name)
        address, rows = frame._native.column(self._name)
        return array_at(frame._native, address, self._dtype, rows, self._width, None, writeable=True)

    def __set__(self, frame: "Frame", values: ArrayLike) -> None:
        column, given = self.__get__(frame), np.asarray(values)
        if given.ndim and len(given) != len(column):
            raise ValueError(f"{self._name} has room for {len(column)} rows, but {len(given)} are given")
        if given.dtype.names or column.dtype.names:
            if not (given.dtype.names and column.dtype.names):
                raise TypeError(f"{self._name} holds {column.dtype}; fill each field, or give such records")
            for name in column.dtype.names:
                _copy(f"{self._name}[{name!r}]", column[name], given[name], frame._threads)
        else:
            _copy(self._name, column, given, frame._threads)


def _copy(name: str, column: NDArray[Any], given: NDArray[Any], threads: int) -> None:
    """One thread copies a large column more slowly than a GPU reconstructs it. NumPy lets several work at once."""
    count = column.nbytes // _PIECE_BYTES
    if min(threads, count) < 2 or given.shape != column.shape or np.may_share_memory(column, given):
        _copy_piece(name, column, given)
        return
    pieces = deque(zip(np.array_split(column, count), np.array_split(given, count), strict=True))
    outcomes: SimpleQueue[Exception | None] = SimpleQueue()

    def copy() -> None:
        with suppress(IndexError):
            while piece := pieces.popleft():
                try:
                    _copy_piece(name, *piece)
                    outcomes.put(None)
                except Exception as error:  # noqa: BLE001  # The caller raises it.
                    outcomes.put(error)

    # The cores may be busy with other frames, so nobody waits for a thread to start, as `threading` would.
    with suppress(RuntimeError):  # The interpreter is ending, or the job may have no more threads.
        for _ in range(min(threads, count, _MOST_COPIERS) - 1):
            _thread.start_new_thread(copy, ())
    copy()
    for error in [outcomes.get() for _ in range(count)]:
        if error is not None:
            raise error


def _copy_piece(name: str, column: NDArray[Any], given: NDArray[Any]) -> None:
    with np.errstate(invalid="ignore"):
        column[...] = given
    # NumPy wraps whole numbers round, and cuts fractions off, without a word.
    if column.dtype.kind != "f" and not np.can_cast(given.dtype, column.dtype) and (column != given).any():
        raise ValueError(f"{name} holds {column.dtype}, which some of the given values do not fit")


class Frame:
    """The columns of one time frame as NumPy arrays, from `Tracker.new_frame`. For a GPU they are pinned.

    The rows of the first readout frame come first, then those of the second, and so on. Write into an array, or assign
    to it, which copies. An array that the frame was made without is empty. None may be written from `Tracker.submit`
    until the frame is done; it may then be filled and submitted again.

    Attributes:
        rof_numbers: Each readout frame's number. They start as 0, 1, 2 and so on.
        rof_sizes: Each readout frame's count of rows. They must add up to the frame's.
        layer: A cluster's layer, from 0.
        x, y, z: Its global position (cm).
        alpha: The azimuth of its sensor's outward normal (rad).
        errors: Its own errors, across the beam and along it (cm).
        chip: Its chip, by which an alignment moves it.
        pixels: Records of `chip`, `row` and `col`. They are quickest in that order within each readout frame.
        compact: The same with `pattern_id`. They are quickest in order of their chips within each readout frame.
        patterns: The bytes that O2 stores for them, in their order.
    """

    __slots__ = ("_native", "_threads")

    rof_numbers = _Column(np.int64)
    rof_sizes = _Column(np.uint32)
    layer = _Column(np.uint8)
    x = _Column(np.float32)
    y = _Column(np.float32)
    z = _Column(np.float32)
    alpha = _Column(np.float32)
    errors = _Column(np.float32, 2)
    chip = _Column(np.uint32)
    pixels = _Column(_PIXEL)
    compact = _Column([*_PIXEL, ("pattern_id", np.uint16)])
    patterns = _Column(np.uint8)

    def __init__(self, native: _native.Frame, threads: int = 1) -> None:
        self._native = native
        self._threads = threads or os.cpu_count() or 1


class Pending:
    """A frame in flight, from `Tracker.submit`. If it is dropped before the frame has begun, the frame is skipped."""

    def __init__(self, native: _native.Pending) -> None:
        self._native = native
        self._lock = threading.Lock()
        self._outcome: Result | Exception | None = None

    def done(self) -> bool:
        """Whether `wait` would return at once."""
        return self._native.is_done()

    def wait(self) -> Result:
        """The frame's result, or what `Tracker.reconstruct` would raise. The first call issues its warnings.

        It does not hold the interpreter lock. Ctrl-C returns at once, and leaves the frame in flight.
        """
        with self._lock:
            if self._outcome is None:
                self._native.wait()
                try:
                    self._outcome = Result(self._native.take())
                except (ValueError, OSError, MemoryError, RuntimeError) as error:
                    self._outcome = error
                else:
                    _options.warn(self._outcome.warnings)
        if isinstance(self._outcome, Exception):
            raise self._outcome
        return self._outcome
