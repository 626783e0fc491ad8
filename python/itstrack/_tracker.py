"""From clusters to a result."""

import inspect
import numbers
import os
import tomllib
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

from . import _native, _options
from ._alignment import AlignedDetector, AlignmentRound
from ._options import StrPath
from ._result import Result
from ._tables import TableLike, as_source


class Device(NamedTuple):
    """A processor that a `Tracker` can run on."""

    backend: str
    number: int
    name: str


def devices(backend: str = "auto") -> list[Device]:
    """The devices of a back end, or for "auto" of all. A back end that cannot be used raises RuntimeError."""
    prepare_pocl()
    return [Device(*device) for device in _native.devices(backend)]


def prepare_pocl() -> None:
    """Keeps PoCL from compiling each kernel again at its first launch, even one from the cache."""
    os.environ.setdefault("POCL_WORK_GROUP_SPECIALIZATION", "0")


def open_device(
    settings: _native.Settings,
    backend: str,
    device: int,
    *,
    kernels: StrPath | None = None,
    cache: bool = True,
    specialise: bool = False,
    block_size: int | None = None,
    profile: bool = False,
) -> _native.Tracker:
    """The compiled half of a `Tracker`, which describes the arguments."""
    if not isinstance(device, numbers.Integral):
        raise TypeError(f"device is {device!r}, but must be one device's number; itstrack.dask uses several")
    if device < 0:
        raise ValueError(f"device is {device}, but devices are numbered from 0")
    if backend.lower() == "opencl":
        prepare_pocl()
    how = {"kernels": kernels, "cache": cache, "specialise": specialise, "block_size": block_size, "profile": profile}
    return _native.Tracker(settings, backend, device, how)


class Tracker:
    """Settings and an open device, kept from frame to frame. Threads may share one, and then take turns on it.

    Args:
        bz: The field along z in T, signed; 0 for straight tracks. By default that of the input's `set.json`, or else
            the detector's, with a warning.
        mode: "async", the default, "sync", "sync-misaligned" or "cosmics".
        backend: "auto" takes a usable GPU, or else the CPU. "cpu", "hip", "cuda" and "opencl" insist.
        device: Which of the back end's devices, as `devices` numbers them.
        config: A file of settings, such as `itstrack settings` prints.
        config_key_values: O2's string of KEY=VALUE pieces, applied after `config`.
        kernels: A bundle from `itstrack kernels build`, to run with no compiler.
        cache: Whether compiled kernels are kept between runs.
        specialise: Whether the detector, the field and the cuts are compiled into the kernels.
        block_size: Threads in a GPU's block.
        profile: Whether `Result.run` gets each kernel's time and each buffer's size.
        **settings: Any setting that `itstrack settings` lists, such as `threads=4` or `beam=(0.03, -0.02)`. These
            are applied last. None leaves a setting as it is, and "default" restores it.

    Raises:
        ValueError: A setting is unknown, or its value is wrong.
        RuntimeError: The back end or the device is not there.
    """

    def __init__(
        self,
        bz: float | None = None,
        mode: str | None = None,
        backend: str = "auto",
        *,
        device: int = 0,
        config: StrPath | None = None,
        config_key_values: str = "",
        kernels: StrPath | None = None,
        cache: bool = True,
        specialise: bool = False,
        block_size: int | None = None,
        profile: bool = False,
        **settings: Any,
    ) -> None:
        _refuse_keywords_of(Tracker.reconstruct, settings)
        changes = {"bz": bz, "mode": mode, **settings}
        self._settings = _options.changed(_native.Settings(config), changes, config_key_values)
        self._native = open_device(
            self._settings,
            backend,
            device,
            kernels=kernels,
            cache=cache,
            specialise=specialise,
            block_size=block_size,
            profile=profile,
        )

    @property
    def device(self) -> Device:
        """What it runs on."""
        return Device(*self._native.device)

    @property
    def settings(self) -> dict[str, Any]:
        """Its settings, without those that are unset."""
        settings = tomllib.loads(self._settings.to_toml())
        del settings["format_version"]
        return settings

    def reconstruct(
        self,
        clusters: StrPath | TableLike,
        *,
        detector: StrPath | None = None,
        columns: Mapping[str, str | None] | None = None,
        units: str | None = None,
        where: Mapping[str, Any] | None = None,
        first_layer: int = 0,
        vertices: StrPath | TableLike | None = None,
        chips: StrPath | None = None,
        alignment: StrPath | None = None,
        dead_chips: StrPath | None = None,
        hot_pixels: StrPath | None = None,
        dictionary: StrPath | None = None,
        patterns: StrPath | None = None,
        artefacts: bool = False,
        **settings: Any,
    ) -> Result:
        """Finds the vertices and tracks of one time frame, without holding the interpreter lock.

        Ctrl-C returns at once. The frame then ends in the background, and the tracker stays usable.

        Args:
            clusters: A path, as `itstrack reco` takes it, an Arrow table, a pandas or Polars frame, a dict of NumPy
                arrays, an awkward array, or a TTree or RNTuple, either from uproot or as the path of its `.root` file.
                It needs the columns `x`, `y` and `z`, and may have `rof`, `layer`, `alpha` and others. With `chip`,
                `row` and `col` in place of a position it is pixels or, with `pattern_id` too, compact clusters.
            detector: A preset's name or a detector file. By default the one in `set.json`, or else "its2".
            columns: The table's names for ours, such as `{"rof": "trigger"}`; `{"alpha": None}` ignores a column.
            units: Of positions and errors: "cm", "mm" or "m". By default cm, unless the columns' names say otherwise.
            where: The value, or the values, that a row must have in a column, such as `{"det": 0}`.
            first_layer: The number that the table gives the innermost layer.
            vertices: A path or a table of vertices to seed tracks from, in place of the vertexer's.
            chips: A table of the chips' ideal places, or "none". By default that of the input's folder.
            alignment: A table of where the chips really are, such as `align` finds. Each cluster is moved there.
            dead_chips: A table of the chips that give nothing, or "none". By default that of the input's folder.
            hot_pixels: The same for the pixels to mask.
            dictionary: The same for the shapes that compact clusters name.
            patterns: The same for the bytes of their patterns.
            artefacts: Whether `Result.write` is also to store what each stage made.
            **settings: Settings to change for this frame alone. The threads stay as they are.

        Raises:
            ValueError: The clusters or an option cannot be used. The message is the command's, and where it names a
                flag, the keyword has the same name.
            OSError: A file cannot be read.
            MemoryError: The frame does not fit the memory of the device, or `max_memory`.
            RuntimeError: The device has failed.
        """
        _refuse_keywords_of(Tracker, settings)
        given = None if vertices is None else as_source(vertices, "vertices")
        vertex_file, vertex_table = (given, None) if isinstance(given, str) else (None, given)
        tables = (chips, alignment, dead_chips, hot_pixels, dictionary, patterns)
        reading = _options.reading(detector, columns, units, where, first_layer, vertex_file, *tables)
        source = as_source(clusters, "clusters")
        chosen = _options.changed(self._settings, settings) if settings else self._settings
        result = Result(self._native.reconstruct(source, vertex_table, reading, chosen, artefacts))
        _options.warn(result.warnings)
        return result

    def align(
        self,
        inputs: StrPath | TableLike | Sequence[StrPath | TableLike],
        *,
        survey: Mapping[str, float | tuple[float, float]] | None = None,
        max_rounds: int | None = None,
        scattering_constraint: bool = True,
        progress: Callable[[AlignmentRound], object] | None = None,
        detector: StrPath | None = None,
        columns: Mapping[str, str | None] | None = None,
        units: str | None = None,
        where: Mapping[str, Any] | None = None,
        first_layer: int = 0,
        chips: StrPath | None = None,
        alignment: StrPath | None = None,
        dead_chips: StrPath | None = None,
        hot_pixels: StrPath | None = None,
        dictionary: StrPath | None = None,
        patterns: StrPath | None = None,
        **settings: Any,
    ) -> AlignedDetector:
        """Finds where the sensors are from the tracks, as `itstrack align` does.

        The keywords from `detector` on are those of `reconstruct`. An `alignment` is where it starts from.

        Args:
            inputs: What `reconstruct` takes, or a list of such. Files are read one at a time, in each round.
            survey: How well each kind of body is placed beforehand (cm): in both barrels, or in the inner and the
                outer one, such as `{"stave": (0.02, 0.05), "chip": 0.001}`.
            max_rounds: The most times that it reconstructs and fits; 12 by default.
            scattering_constraint: Whether to fix the curl by demanding that both charges scatter alike.
            progress: Is called after each round, from another thread.

        Raises:
            ValueError: An input or an option cannot be used, the tracks are too few, or it does not converge.
        """
        _refuse_keywords_of(Tracker, settings)
        tables = (chips, alignment, dead_chips, hot_pixels, dictionary, patterns)
        reading = _options.reading(detector, columns, units, where, first_layer, None, *tables)
        sources = [as_source(each, "clusters") for each in (inputs if isinstance(inputs, list | tuple) else [inputs])]
        errors = (survey or {}).items()
        how = {
            "survey": [(body, *(each if isinstance(each, Sequence) else (each, each))) for body, each in errors],
            "max_rounds": max_rounds,
            "scattering_constraint": scattering_constraint,
            "progress": (lambda done: progress(AlignmentRound(*done))) if progress else None,
        }
        chosen = _options.changed(self._settings, settings) if settings else self._settings
        aligned = AlignedDetector(self._native.align(sources, reading, chosen, how))
        _options.warn(aligned.warnings)
        return aligned

    def __repr__(self) -> str:
        return "<itstrack.Tracker on {} {} ({})>".format(*self.device)


def _refuse_keywords_of(other: Callable[..., Any], settings: Mapping[str, Any]) -> None:
    """Says where a keyword belongs that would otherwise be taken for an unknown setting."""
    for name in settings:
        if name not in ("bz", "mode", "self", "settings") and name in inspect.signature(other).parameters:
            raise TypeError(f"{name} is a keyword of {other.__qualname__}(), and must be given there")


def take_keywords(options: dict[str, Any], function: Callable[..., Any]) -> dict[str, Any]:
    """Removes from `options`, and returns, those that `function` names as keyword-only."""
    parameters = inspect.signature(function).parameters.values()
    names = [each.name for each in parameters if each.kind is each.KEYWORD_ONLY]
    return {name: options.pop(name) for name in names if name in options}


def reconstruct(
    clusters: StrPath | TableLike,
    bz: float | None = None,
    mode: str | None = None,
    backend: str = "auto",
    **options: Any,
) -> Result:
    """Finds the vertices and tracks of one time frame, with the same bits as `itstrack reco`.

    `clusters` is a path or any table that `Tracker.reconstruct` takes. The other arguments are those of `Tracker` and
    of `Tracker.reconstruct`. For many frames keep a `Tracker`, which opens its device once.
    """
    about_input = take_keywords(options, Tracker.reconstruct)
    return Tracker(bz, mode, backend, **options).reconstruct(clusters, **about_input)


def align(
    inputs: StrPath | TableLike | Sequence[StrPath | TableLike],
    bz: float | None = None,
    mode: str | None = None,
    backend: str = "auto",
    **options: Any,
) -> AlignedDetector:
    """Finds where the sensors are from the tracks, with the same bits as `itstrack align`.

    The other arguments are those of `Tracker` and of `Tracker.align`.
    """
    about_inputs = take_keywords(options, Tracker.align)
    return Tracker(bz, mode, backend, **options).align(inputs, **about_inputs)
