"""Vertices and fitted tracks from the clusters of a silicon tracker, with the same bits on GPUs and CPUs.

    result = itstrack.reconstruct("clusters.parquet", bz=0.5)
    result.tracks.to_pandas()

Lengths are in cm, momenta in GeV/c and the field in T; z runs along the beam. `itstrack.root` reads O2's ROOT files,
and `itstrack.dask` spreads many files over a cluster.
"""

from ._alignment import AlignedDetector, AlignmentRound
from ._calibrate import FaultMaps, calibrate
from ._frames import ChipTables, Frame, Pending
from ._native import VERSION as __version__
from ._options import DataWarning
from ._propagate import propagate
from ._refit import refit
from ._result import Report, Result
from ._tracker import Device, Tracker, align, devices, reconstruct

__all__ = [
    "AlignedDetector",
    "AlignmentRound",
    "ChipTables",
    "DataWarning",
    "Device",
    "FaultMaps",
    "Frame",
    "Pending",
    "Report",
    "Result",
    "Tracker",
    "__version__",
    "align",
    "calibrate",
    "devices",
    "propagate",
    "reconstruct",
    "refit",
]
