from pathlib import Path

import pyarrow.csv
import pytest
from support import reference

import itstrack


def test_calibrate_gives_the_commands_maps(tmp_path: Path) -> None:
    frame = tmp_path / "frame"
    reference("simulate", "-o", frame, "--rofs", 20, "--operated")
    reference("calibrate", frame, "-o", tmp_path / "theirs")
    with pytest.warns(itstrack.DataWarning, match="silent chips"):
        maps = itstrack.calibrate(frame)
    maps.write(tmp_path / "ours")
    for name, table in [("dead_chips.csv", maps.dead_chips), ("hot_pixels.csv", maps.hot_pixels)]:
        assert (tmp_path / "ours" / name).read_bytes() == (tmp_path / "theirs" / name).read_bytes()
        assert table is not None and len(table) > 8
        stored = pyarrow.csv.read_csv(tmp_path / "theirs" / name)
        assert table.to_pydict() == stored.select(table.column_names).to_pydict()

    with pytest.raises(ValueError, match="--chips"):
        itstrack.calibrate([frame / "clusters.parquet"])
