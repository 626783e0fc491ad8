"""From keywords to the library's settings and reading options, and from its warnings to Python's."""

import json
import numbers
import os
import sys
import warnings
from collections.abc import Iterable, Mapping
from types import FrameType
from typing import Any, TypeAlias

import numpy as np

from . import _native

StrPath: TypeAlias = str | os.PathLike[str]


class DataWarning(UserWarning):
    """What the command would print as a warning: skipped rows, a field that the data contradict, and the like."""


def warn(messages: Iterable[str]) -> None:
    """Issues each message from the nearest line of code that is not this package's."""
    package = os.path.dirname(__file__) + os.sep
    frame: FrameType | None = sys._getframe()
    level = 1
    while frame and frame.f_code.co_filename.startswith(package):
        frame, level = frame.f_back, level + 1
    for message in messages:
        warnings.warn(message, DataWarning, stacklevel=level)


def describe(error: Exception) -> str:
    """An error in the command's words."""
    return f"{error.filename}: {error.strerror}" if isinstance(error, OSError) and error.filename else str(error)


def changed(settings: _native.Settings, changes: Mapping[str, Any], config_key_values: str = "") -> _native.Settings:
    """`settings` with O2's string applied, and then each keyword that is not None."""
    changes = {key: value for key, value in changes.items() if value is not None}
    if isinstance(beam := changes.get("beam"), str) and beam == "auto":
        del changes["beam"]
        changes["estimate_beam"] = True
    elif beam is not None:
        changes.setdefault("estimate_beam", False)
    texts = [(key, value if isinstance(value, str) else _as_toml(key, value)) for key, value in changes.items()]
    settings, messages = settings.changed(config_key_values, texts)
    warn(messages)
    return settings


def file_text(keys: Mapping[str, Any]) -> str:
    """The text of a TOML file with these keys."""
    return "".join(f"{key} = {_as_toml(key, value)}\n" for key, value in keys.items())


def _as_toml(key: str, value: object) -> str:
    match value:
        case np.ndarray() | np.generic():
            return _as_toml(key, value.tolist())
        case bool() | str():
            return json.dumps(value, ensure_ascii=False)
        case numbers.Integral():
            return str(int(value))
        case numbers.Real():
            return repr(float(value))
        case Mapping():
            pairs = (f"{_as_toml(key, name)} = {_as_toml(key, each)}" for name, each in value.items())
            return "{" + ", ".join(pairs) + "}"
        case list() | tuple() | range():
            return "[" + ", ".join(_as_toml(key, each) for each in value) + "]"
    raise TypeError(f"{key} holds a {type(value).__name__}, but settings are made of numbers, text, lists and dicts")


def reading(
    detector: StrPath | None = None,
    columns: Mapping[str, str | None] | None = None,
    units: str | None = None,
    where: Mapping[str, Any] | None = None,
    first_layer: int = 0,
    vertices: StrPath | None = None,
    chips: StrPath | None = None,
    alignment: StrPath | None = None,
    dead_chips: StrPath | None = None,
    hot_pixels: StrPath | None = None,
    dictionary: StrPath | None = None,
    patterns: StrPath | None = None,
    field: StrPath | None = None,
) -> _native.Reading:
    """The reading options that `Tracker.reconstruct` describes."""
    for keyword, value in (("columns", columns), ("where", where)):
        if not isinstance(value, Mapping | None):
            raise TypeError(f"{keyword} is a {type(value).__name__}, but must be a dict")
    if not 0 <= first_layer <= 255:
        raise ValueError(f"first_layer is {first_layer}, but must be from 0 to 255")
    names = [(ours, "" if theirs is None else str(theirs)) for ours, theirs in (columns or {}).items()]
    filters = []
    for column, wanted in (where or {}).items():
        values = list(wanted) if isinstance(wanted, Iterable) and not isinstance(wanted, str) else [wanted]
        if not values:
            raise ValueError(f"where gives no value for {column}, so no row would be kept")
        filters += [(column, str(value)) for value in values]
    tables = {"chips": chips, "alignment": alignment, "dead_chips": dead_chips, "hot_pixels": hot_pixels}
    tables |= {"dictionary": dictionary, "patterns": patterns, "field": field}
    return _native.Reading(detector, names, units, filters, first_layer, vertices).with_tables(tables)


def hypothesis(particle: str | None, mass: float | None, charge: int | None) -> tuple[float, int]:
    """The mass and the size of the charge that `Result.refit` is given, in either of its ways."""
    if particle is not None and mass is None and charge is None:
        return _native.species(particle)
    if particle is not None or mass is None:
        raise TypeError("give either a particle, or a mass and perhaps a charge")
    if charge is not None and charge < 1:
        raise ValueError(f"charge is {charge}, but must be 1 or more; the fit finds its sign")
    return mass, charge or 1
