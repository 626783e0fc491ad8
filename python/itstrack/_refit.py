"""Fitting a stored result's tracks again as another kind of particle."""

from typing import Any

from . import _native, _options
from ._options import StrPath
from ._result import Result
from ._tables import TableLike, as_source


def refit(
    clusters: StrPath | TableLike,
    folder: StrPath,
    particle: str | None = None,
    *,
    mass: float | None = None,
    charge: int | None = None,
    **reading: Any,
) -> Result:
    """`Result.refit` of a stored result, with the same bits as `itstrack refit`.

    Args:
        clusters: What the result was made from, as `Tracker.reconstruct` takes it.
        folder: Where the result is stored.
        particle: As for `Result.refit`, as are `mass` and `charge`.
        **reading: The keywords of `Tracker.reconstruct` that the clusters were read with, such as `detector`, `columns`
            or `alignment`.
    """
    source, options = as_source(clusters, "clusters"), _options.reading(**reading)
    result = Result(_native.refit_stored(source, folder, options, *_options.hypothesis(particle, mass, charge)))
    _options.warn(result.warnings)
    return result
