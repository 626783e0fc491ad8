"""What an alignment gives."""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import pyarrow as pa

from . import _native
from ._options import StrPath
from ._result import Report


class AlignmentRound(NamedTuple):
    """One reconstruction of all inputs, and the fit that follows it.

    `widening` is the share of the survey's errors that was added to the clusters', and `step` how far the fit has moved
    the sensors, in units of their statistical errors.
    """

    number: int
    widening: float
    tracks: int
    vertices: int
    chi2_per_ndf: float
    step: float


def _table(names: str, rows: Iterable[Sequence[Any]]) -> pa.Table:
    return pa.Table.from_pylist([dict(zip(names.split(), row, strict=True)) for row in rows])


class AlignedDetector:
    """Where the sensors are, and how well that is known. Jupyter shows its report."""

    def __init__(self, native: _native.Aligned) -> None:
        self._native = native

    @property
    def table(self) -> pa.Table:
        """What `write` stores: the chips' real places, or the movements of the layers and modules."""
        return pa.Table.from_batches([self._native.table()])

    @property
    def rounds(self) -> list[AlignmentRound]:
        """The rounds that it took."""
        return [AlignmentRound(*each) for each in self._native.rounds()]

    @property
    def residuals(self) -> pa.Table:
        """The widths of each layer's residuals in the first round and in the last (cm)."""
        rows = ((layer, *widths) for layer, widths in enumerate(self._native.residuals()))
        return _table("layer rphi_before rphi_after z_before z_after", rows)

    @property
    def weak_modes(self) -> pa.Table:
        """The movements that tracks can hardly tell: their sizes and errors (cm), and whether the data decided them."""
        return _table("name size error survey_error survey_share is_decided", self._native.weak_modes())

    @property
    def warnings(self) -> list[str]:
        """What was issued as `DataWarning`."""
        return self._native.warnings()

    def write(self, path: StrPath, *, overwrite: bool = False) -> None:
        """Stores the file for `alignment=`: Parquet if its name ends in `.parquet`, and else CSV.

        Raises:
            FileExistsError: It is there already, and `overwrite` is not set.
        """
        self._native.write(path, overwrite)

    def report(self) -> Report:
        """The page with the residuals and the movements."""
        return Report(self._native.report())

    def __repr__(self) -> str:
        return f"<itstrack.AlignedDetector of {len(self.table):,} sensors>"

    def _repr_html_(self) -> str:
        return self.report()._repr_html_()
