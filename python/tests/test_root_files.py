"""Simulated hits from a real file, damaged files, and results as trees."""

import json
import random
from pathlib import Path

import numpy as np
import pyarrow.parquet as pq
import pytest
import uproot
from o2_files import write_tree
from support import reference, run

import itstrack.root


@pytest.fixture
def pions(shared: Path) -> Path:
    return shared / "public/o2sim-pions"


def test_hits_match_the_parquet_file_of_the_same_events(pions: Path, tmp_path: Path) -> None:
    run("convert", pions / "o2sim_HitsITS.root", "-o", tmp_path, "--bz", -0.5, program="itstrack-root")
    assert pq.read_table(tmp_path / "clusters.parquet").equals(itstrack.root.read_hits(pions / "o2sim_HitsITS.root"))
    names = ["rof", "layer", "x", "y", "z"]
    order = [(name, "ascending") for name in names]
    ours, theirs = (pq.read_table(folder / "clusters.parquet", columns=names) for folder in (tmp_path, pions))
    assert len(ours) == 1769 and ours.sort_by(order).equals(theirs.sort_by(order))
    assert itstrack.reconstruct(tmp_path).tracks["pt"].equals(itstrack.reconstruct(pions).tracks["pt"])


def test_a_damaged_file_is_an_error_that_names_it(pions: Path, tmp_path: Path) -> None:
    sound, damaged, choose = (pions / "o2sim_HitsITS.root").read_bytes(), tmp_path / "damaged.root", random.Random(3)
    cuts = [sound[:length] for length in (0, 3, 40, 1000, len(sound) // 2)]
    holes = [sound[:place] + bytes(2000) + sound[place + 2000 :] for place in choose.sample(range(len(sound)), 20)]
    refusals = 0
    for content in cuts + holes:
        damaged.write_bytes(content)
        try:
            hits = itstrack.root.read_hits(damaged)
        except ValueError as error:
            assert str(error).startswith(str(damaged))
            refusals += 1
        else:
            assert hits.equals(itstrack.root.read_hits(pions / "o2sim_HitsITS.root"))
    assert refusals > len(cuts)


def test_another_kind_of_file_is_named(frame: Path, tmp_path: Path) -> None:
    with pytest.raises(ValueError, match="not a ROOT file"):
        itstrack.root.read_hits(frame / "clusters.parquet")
    with pytest.raises(ValueError, match="neither ITSHit nor ITSClusterComp; the branches are .*TPCHit"):
        itstrack.root.convert(write_tree(tmp_path / "tpc.root", [{"TPCHit.mE": np.ones(3)}]), tmp_path / "out")
    with pytest.raises(ValueError, match="itstrack-root convert"):
        itstrack.reconstruct(tmp_path / "tpc.root")
    assert (
        "absent.root: No such file"
        in run("convert", "absent.root", "-o", "x", program="itstrack-root", status=1).stderr
    )


def assert_holds(path: Path, result: itstrack.Result) -> None:
    with uproot.open(path) as file:
        assert json.loads(file["run"])["counts"]["tracks"] == len(result.tracks)
        for name, table in (("tracks", result.tracks), ("vertices", result.vertices)):
            assert file[name].classname == "TTree" and file[name].keys() == table.column_names
            for column, values in file[name].arrays(library="np").items():
                expected = table[column].to_numpy()
                np.testing.assert_array_equal(values, np.nan_to_num(expected) if column == "charge" else expected)


@pytest.mark.parametrize("format", ["parquet", "csv"])
def test_a_stored_result_becomes_trees(format: str, frame: Path, result: itstrack.Result, tmp_path: Path) -> None:
    reference("reco", frame, "-o", tmp_path / "out", "--format", format)
    run("export", tmp_path / "out", "-o", tmp_path / "tracks.root", program="itstrack-root")
    assert_holds(tmp_path / "tracks.root", result)


@pytest.mark.filterwarnings("ignore::itstrack.DataWarning")
def test_nulls_and_empty_results_become_trees(frame: Path, tracker: itstrack.Tracker, tmp_path: Path) -> None:
    straight, empty = tracker.reconstruct(frame, bz=0), tracker.reconstruct(frame, max_rof_clusters=1)
    assert straight.tracks["pt"].null_count > 0 and len(empty.tracks) == 0
    itstrack.root.write(straight, tmp_path / "tracks.root")
    with pytest.raises(FileExistsError):
        itstrack.root.write(empty, tmp_path / "tracks.root")
    assert_holds(tmp_path / "tracks.root", straight)
    itstrack.root.write(empty, tmp_path / "tracks.root", overwrite=True)
    assert_holds(tmp_path / "tracks.root", empty)
    assert [file.name for file in tmp_path.iterdir()] == ["tracks.root"]


@pytest.mark.filterwarnings("ignore::itstrack.DataWarning")
@pytest.mark.parametrize("name", ["run.json", "tracks.parquet", "vertices.parquet"])
def test_an_export_never_replaces_the_result_that_it_reads(
    frame: Path, tracker: itstrack.Tracker, tmp_path: Path, name: str
) -> None:
    tracker.reconstruct(frame).write(tmp_path / "out")
    (tmp_path / "link").symlink_to(tmp_path / "out")
    before = (tmp_path / "out" / name).read_bytes()
    with pytest.raises(FileExistsError, match="is the input"):
        itstrack.root.write(tmp_path / "out", tmp_path / "link" / name, overwrite=True)
    assert (tmp_path / "out" / name).read_bytes() == before
