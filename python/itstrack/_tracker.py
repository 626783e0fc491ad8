"""From clusters to a result."""

import inspect
import numbers
import os
import tomllib
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Any, Literal, NamedTuple

from . import _native, _options
from ._alignment import AlignedDetector, AlignmentRound
from ._frames import ChipTables, Frame, Pending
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
    graphs: bool = True,
) -> _native.Tracker:
    """The compiled half of a `Tracker`, which describes the arguments."""
    if not isinstance(device, numbers.Integral):
        raise TypeError(f"device is {device!r}, but must be one device's number; itstrack.dask uses several")
    if device < 0:
        raise ValueError(f"device is {device}, but devices are numbered from 0")
    if backend.lower() == "opencl":
        prepare_pocl()
    how = {"kernels": kernels, "cache": cache, "specialise": specialise, "block_size": block_size, "profile": profile}
    return _native.Tracker(settings, backend, device, {**how, "graphs": graphs})


class Tracker:
    """Settings and an open device, kept from frame to frame. Threads may share one.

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
        graphs: Whether frames in flight together replay their launches as graphs.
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
        graphs: bool = True,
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
            graphs=graphs,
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
        clusters: StrPath | TableLike | Frame,
        *,
        detector: StrPath | None = None,
        field: StrPath | None = None,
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
        """Finds the vertices and tracks of one time frame: it is `submit`, and then the wait.

        Ctrl-C returns at once. The frame then ends in the background, and the tracker stays usable.

        Args:
            clusters: A path, as `itstrack reco` takes it, an Arrow table, a pandas or Polars frame, a dict of NumPy
                arrays, an awkward array, or a TTree or RNTuple, either from uproot or as the path of its `.root` file.
                It needs the columns `x`, `y` and `z`, and may have `rof`, `layer`, `alpha` and others. With `chip`,
                `row` and `col` in place of a position it is pixels or, with `pattern_id` too, compact clusters. It may
                also be a `Frame`, which takes no keyword from `detector` to `patterns`.
            detector: A preset's name or a detector file. By default the one in `set.json`, or else "its2".
            field: A map of the field, in place of the detector's own: a grid of `r`, `z` (cm), `br` and `bz` (T).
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
        about_input = {name: value for name, value in locals().items() if name in _INPUT_KEYWORDS}
        return self.submit(clusters, artefacts=artefacts, **about_input, **settings).wait()

    def new_frame(
        self,
        rows: int,
        rofs: int = 1,
        *,
        kind: Literal["clusters", "pixels", "compact"] = "clusters",
        alpha: bool = False,
        errors: bool = False,
        chip: bool = False,
        pattern_bytes: int = 0,
        chip_tables: ChipTables | None = None,
        detector: StrPath | None = None,
        field: StrPath | None = None,
    ) -> Frame:
        """Arrays for one time frame, which the device reads where they lie. Fill them, and `submit` the frame.

        Their memory goes round, so a new frame for each time frame costs next to nothing.

        Args:
            rows: The number of its clusters, pixels or compact clusters.
            rofs: The number of its readout frames. Some may stay empty.
            kind: What its rows are.
            alpha: Whether clusters have the array `alpha`.
            errors: Whether they have the array `errors`.
            chip: Whether they have the array `chip`.
            pattern_bytes: The length of compact clusters' `patterns`.
            chip_tables: The chips' places and faults, which pixels and compact clusters need.
            detector: A preset's name or a detector file. By default that of `chip_tables`, or else "its2".
            field: A map of the field, in place of the detector's own.
        """
        counts = {"rows": rows, "rofs": rofs, "pattern_bytes": pattern_bytes}
        for name, count in counts.items():
            if not 0 <= count < 2**63:
                raise ValueError(f"{name} is {count}, which is no number of things in a frame")
        tables = None if chip_tables is None else chip_tables._native
        layout = {**counts, "kind": kind, "alpha": alpha, "errors": errors, "chip": chip, "chip_tables": tables}
        return Frame(self._native.new_frame(layout, _options.reading(detector, field=field)), self._settings.threads)

    @property
    def frames_in_flight(self) -> int:
        """The number of frames that have to be in flight to keep the device busy. More wait for their turn."""
        return self._native.frames_in_flight()

    def submit(
        self,
        clusters: StrPath | TableLike | Frame,
        *,
        tables: bool = True,
        keep_clusters: bool | None = None,
        artefacts: bool = False,
        **options: Any,
    ) -> Pending:
        """Starts on a time frame, and returns at once. It is read, checked and reconstructed beside other frames.

        Args:
            clusters: What `reconstruct` takes. Its arrays must not be written until the frame is done.
            tables: Whether `tracks` and `vertices` are made at once, in the background, or only when they are asked for.
                `Result.view` needs neither.
            keep_clusters: Whether the result keeps its clusters, which `report`, `quality`, `refit` and pickling need.
                By default it does, unless they are a `Frame`, which would have to be copied.
            artefacts: As for `reconstruct`.
            **options: The other keywords of `reconstruct`, settings included.
        """
        about_input = {name: options.pop(name) for name in _INPUT_KEYWORDS if name in options}
        _refuse_keywords_of(Tracker, options)
        settings = _options.changed(self._settings, options) if options else self._settings
        keeps = not isinstance(clusters, Frame) if keep_clusters is None else keep_clusters
        extras = {"artefacts": artefacts, "tables": tables, "keep_clusters": keeps}
        if isinstance(clusters, Frame):
            for name, value in about_input.items():
                if value is not _INPUT_KEYWORDS[name]:
                    raise TypeError(f"{name} does not go with a Frame, which has what new_frame() was given")
            return Pending(self._native.submit_frame(clusters._native, settings, extras))
        vertices = about_input.pop("vertices", None)
        given = None if vertices is None else as_source(vertices, "vertices")
        vertex_file, vertex_table = (given, None) if isinstance(given, str) else (None, given)
        reading = _options.reading(vertices=vertex_file, **about_input)
        return Pending(self._native.submit(as_source(clusters, "clusters"), vertex_table, reading, settings, extras))

    def stream(self, inputs: Iterable[StrPath | TableLike | Frame], **options: Any) -> Iterator[Result]:
        """The result of each input in turn, with as many in flight as keep the device busy.

        The keywords are those of `submit`. An input is drawn before earlier ones are done, so each needs its own arrays.
        """
        in_flight: deque[Pending] = deque()
        most = self.frames_in_flight
        for clusters in inputs:
            in_flight.append(self.submit(clusters, **options))
            if len(in_flight) >= most:
                yield in_flight.popleft().wait()
        while in_flight:
            yield in_flight.popleft().wait()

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


# The keywords that say how an input is read, with their defaults.
_INPUT_KEYWORDS = {
    each.name: each.default
    for each in inspect.signature(Tracker.reconstruct).parameters.values()
    if each.kind is each.KEYWORD_ONLY and each.name != "artefacts"
}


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
