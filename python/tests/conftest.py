import os
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from support import reference

import itstrack


@pytest.fixture(scope="session")
def shared() -> Path:
    if "ITSTRACK_SHARED" not in os.environ:
        pytest.skip("needs the shared data: set ITSTRACK_SHARED")
    return Path(os.environ["ITSTRACK_SHARED"]).resolve(strict=True)


@pytest.fixture(scope="session")
def frame(tmp_path_factory: pytest.TempPathFactory) -> Path:
    """A small simulated time frame, with truth."""
    folder = tmp_path_factory.mktemp("input") / "frame"
    reference("simulate", "-o", folder, "--rofs", 6)
    return folder


@pytest.fixture(scope="session")
def stored(frame: Path) -> Path:
    """What the command makes of `frame`."""
    reference("reco", frame, "-o", frame.parent / "out", "--backend", "cpu")
    return frame.parent / "out"


@pytest.fixture(scope="session")
def clusters(frame: Path) -> pa.Table:
    return pq.read_table(frame / "clusters.parquet")


@pytest.fixture(scope="session")
def tracker() -> itstrack.Tracker:
    """One that is told what the `set.json` of `frame` says."""
    return itstrack.Tracker(bz=0.5, beam=(0.03, -0.02), backend="cpu")


@pytest.fixture(scope="session")
def result(frame: Path) -> itstrack.Result:
    return itstrack.reconstruct(frame, backend="cpu")
