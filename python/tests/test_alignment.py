from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from support import reference

import itstrack

KNOWN = {"bz": 0.5, "beam": (0.03, -0.02), "backend": "cpu"}


@pytest.fixture(scope="module")
def shifted(tmp_path_factory) -> Path:
    """A cluster file whose layer 4 is reported 300 µm too far along z."""
    folder = tmp_path_factory.mktemp("alignment")
    reference("simulate", "-o", folder / "frame", "--rofs", 3, "--multiplicity", 200, "--pt", "0.3,3")
    table = pq.read_table(folder / "frame" / "clusters.parquet")
    z = table["z"].to_numpy() + np.float32(0.03) * (table["layer"].to_numpy() == 4)
    pq.write_table(table.set_column(table.column_names.index("z"), "z", pa.array(z)), folder / "shifted.parquet")
    return folder / "shifted.parquet"


def test_align_finds_a_shifted_layer_and_writes_the_commands_file(shifted, tmp_path):
    rounds = []
    aligned = itstrack.align(pq.read_table(shifted), progress=rounds.append, **KNOWN)
    assert rounds == aligned.rounds and rounds[-1].widening == 0
    dz = aligned.table["dz"].to_numpy()
    assert dz[4] - (2 * dz[3] + dz[5]) / 3 == pytest.approx(-0.03, abs=0.001)
    assert aligned.residuals["z_after"][4].as_py() < 0.01
    assert not {mode["name"]: mode["is_decided"] for mode in aligned.weak_modes.to_pylist()}["shift in z"]
    assert "Shift of each layer" in aligned.report().html

    aligned.write(tmp_path / "python.csv")
    reference("align", shifted, "-o", tmp_path / "command.csv", "--bz", 0.5, "--beam", "0.03,-0.02", "--backend", "cpu")
    assert (tmp_path / "python.csv").read_bytes() == (tmp_path / "command.csv").read_bytes()
    with pytest.raises(FileExistsError):
        aligned.write(tmp_path / "python.csv")
    tracks = itstrack.reconstruct(shifted, alignment=tmp_path / "python.csv", **KNOWN).tracks
    assert np.median(tracks["chi2"].to_numpy() / tracks["ndf"].to_numpy()) < 1.1


def test_align_passes_on_what_goes_wrong(shifted):
    with pytest.raises(ValueError, match="not converged"):
        itstrack.align([shifted, shifted], max_rounds=1, **KNOWN)
    with pytest.raises(ValueError, match="no level `ladder`"):
        itstrack.align(shifted, survey={"ladder": 0.01}, **KNOWN)
    with pytest.raises(ZeroDivisionError):
        itstrack.align(shifted, progress=lambda _: 1 / 0, **KNOWN)
