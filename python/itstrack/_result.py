"""What a reconstruction gives."""

import html
import json
from collections.abc import Iterable
from functools import cached_property
from typing import Any, Literal

import pyarrow as pa
from numpy.typing import ArrayLike, NDArray

from . import _native
from ._memory import array_at
from ._options import StrPath, file_text, hypothesis
from ._propagate import carried


class Report:
    """The page of plots, with an event display, that `itstrack report` writes. Jupyter shows it in place."""

    def __init__(self, native: _native.Report) -> None:
        self._native = native

    @property
    def html(self) -> str:
        """The whole page, which needs no other file and no network."""
        return self._native.html()

    def write(self, path: StrPath, *, overwrite: bool = False) -> None:
        """Stores the page. An earlier one is replaced, and any other file only with `overwrite`."""
        self._native.write(path, overwrite)

    def _repr_html_(self) -> str:
        # A frame keeps the page's scripts and styles apart from the notebook's.
        return (
            '<iframe title="Tracking report" sandbox="allow-scripts allow-downloads" '
            f'style="width: 100%; height: 800px; border: 0" srcdoc="{html.escape(self.html)}"></iframe>'
        )


class Result:
    """The tracks and vertices of one time frame. Jupyter shows its report, and it can be pickled."""

    def __init__(self, native: _native.Outcome) -> None:
        self._native = native

    @cached_property
    def tracks(self) -> pa.Table:
        """What `tracks.parquet` would hold. `cluster0` and so on are positions among the input's rows, or -1."""
        return pa.Table.from_batches([self._native.tracks()])

    @cached_property
    def vertices(self) -> pa.Table:
        """What `vertices.parquet` would hold. A track's `vertex` is a row of it, or -1."""
        return pa.Table.from_batches([self._native.vertices()])

    @cached_property
    def clusters(self) -> pa.Table | None:
        """What `clusters.parquet` would hold if the input was pixels, and else None. The tracks name its rows."""
        made = self._native.clusters()
        return None if made is None else pa.Table.from_batches([made])

    @cached_property
    def hits(self) -> pa.Table | None:
        """What `hits.parquet` would hold with the setting `hits`, and else None: each `track`'s every `cluster`."""
        made = self._native.hits()
        return None if made is None else pa.Table.from_batches([made])

    @cached_property
    def v0s(self) -> pa.Table | None:
        """What `v0s.parquet` would hold with the setting `v0`, and else None. `pdg` is the default selection."""
        made = self._native.v0s()
        return None if made is None else pa.Table.from_batches([made])

    def view(self, name: str) -> NDArray[Any]:
        """A field such as "tracks.pt", where the back end has left it. Nothing is copied, and it cannot be written.

        `docs/libraries.md` lists the names, and so does the ValueError for a wrong one.
        """
        return array_at(self._native, *self._native.view(name), writeable=False)

    @property
    def run(self) -> dict[str, Any]:
        """What `run.json` would hold: the device, the beam, counts, times, and the settings that held."""
        record: dict[str, Any] = json.loads(self._native.run())
        return record

    @property
    def warnings(self) -> list[str]:
        """What was issued as `DataWarning`."""
        return self._native.warnings

    @property
    def cut_short(self) -> list[dict[str, Any]]:
        """The readout frames that reached `work_limit`, and so lack tracks, as `run.json` lists them."""
        return list(self.run["cut_short"])

    def write(
        self, folder: StrPath, *, format: Literal["parquet", "arrow", "csv"] = "parquet", overwrite: bool = False
    ) -> None:
        """Stores it as `itstrack reco` does, whole or not at all.

        Raises:
            FileExistsError: The folder has a result already, and `overwrite` is not set.
        """
        self._native.write(folder, format, overwrite)

    def quality(self) -> dict[str, Any]:
        """The figures of `itstrack evaluate`. Efficiencies and resolutions need an input file with truth."""
        figures: dict[str, Any] = json.loads(self._native.quality())
        return figures

    def report(self, rofs: Iterable[int] = ()) -> Report:
        """Its report. The event display shows `rofs`, or else the busiest readout frame and a few typical ones."""
        return Report(self._native.report(list(rofs)))

    def propagate(
        self,
        *,
        radius: ArrayLike | None = None,
        point: ArrayLike | None = None,
        z: ArrayLike | None = None,
        start: Literal["inner", "outer"] = "inner",
    ) -> pa.Table:
        """`itstrack.propagate` of its tracks, in the field that they were fitted in."""
        field = _native.Field.of_text(file_text(self.run["detector"]), self.run["settings"]["bz"])
        return carried(self.tracks, field, radius, point, z, start)

    def refit(self, particle: str | None = None, *, mass: float | None = None, charge: int | None = None) -> "Result":
        """The same tracks in the same rows, each fitted as another kind of particle, with no new search.

        Args:
            particle: "electron", "muon", "pion", "kaon", "proton", "deuteron", "triton", "helium3" or "helium4".
            mass: Or its mass, in GeV/c².
            charge: And the size of its charge, by default 1. `pt` is the rigidity times that.
        """
        return Result(self._native.refit(*hypothesis(particle, mass, charge)))

    def __reduce__(self) -> tuple[type["Result"], tuple[_native.Outcome]]:
        # Without the cached tables, which would be there twice.
        return Result, (self._native,)

    def __repr__(self) -> str:
        return f"<itstrack.Result of {len(self.tracks):,} tracks and {len(self.vertices):,} vertices>"

    def _repr_html_(self) -> str | None:
        return self.report()._repr_html_() if self._native.has_clusters else None
