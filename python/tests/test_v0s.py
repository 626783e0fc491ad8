"""The tables of V0s and of hits."""

import pickle
from pathlib import Path

import pyarrow.parquet as pq
from support import assert_same_bits, reference

import itstrack


def test_v0s_and_hits_are_the_commands_and_survive_a_pickle(frame: Path, tmp_path: Path) -> None:
    reference("reco", frame, "-o", tmp_path / "out", "--backend", "cpu", "--v0", "--set", "hits=true")
    made = itstrack.reconstruct(frame, backend="cpu", v0=True, hits=True)
    for result in (made, pickle.loads(pickle.dumps(made))):
        for name, table in (("v0s", result.v0s), ("hits", result.hits)):
            assert table is not None
            assert len(table) > 3
            assert_same_bits(table, pq.read_table(tmp_path / "out" / f"{name}.parquet"))
        assert result.quality()["v0s"][0]["selected"] > 0


def test_they_are_none_unless_asked_for(result: itstrack.Result) -> None:
    assert result.v0s is None
    assert result.hits is None
