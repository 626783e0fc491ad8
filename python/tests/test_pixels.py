"""Pixels from tables in memory, and O2's compact clusters on their way to the device."""

import json
import pickle
from pathlib import Path

import numpy as np
import pyarrow.parquet as pq
import pytest
from o2_files import Cluster, Rof, branches, write_tree
from support import run

import itstrack


@pytest.fixture(scope="module")
def operated(tmp_path_factory: pytest.TempPathFactory) -> Path:
    folder = tmp_path_factory.mktemp("pixels") / "frame"
    run("simulate", "-o", folder, "--rofs", "8", "--operated")
    return folder


def reconstruct_pixels(operated: Path, **options: object) -> itstrack.Result:
    facts = json.loads((operated / "set.json").read_text())
    beam = (facts["beam_x"], facts["beam_y"])
    pixels = pq.read_table(operated / "pixels.parquet")
    return itstrack.reconstruct(pixels, 0.5, backend="cpu", beam=beam, chips=operated / "chips.csv.gz", **options)


def test_pixels_in_memory_give_the_commands_tables(operated: Path, tmp_path: Path) -> None:
    maps = {"dead_chips": operated / "dead_chips.csv", "hot_pixels": operated / "hot_pixels.csv"}
    result = reconstruct_pixels(operated, **maps)
    flags = [
        "--chips",
        operated / "chips.csv.gz",
        "--dead-chips",
        maps["dead_chips"],
        "--hot-pixels",
        maps["hot_pixels"],
    ]
    beam = "{},{}".format(*result.run["settings"]["beam"])
    run("reco", operated / "pixels.parquet", "-o", tmp_path / "out", "--bz=0.5", f"--beam={beam}", *flags)
    for copy in (result, pickle.loads(pickle.dumps(result))):
        assert len(copy.tracks) > 50 and copy.tracks.equals(pq.read_table(tmp_path / "out/tracks.parquet"))
        assert copy.clusters is not None and copy.clusters.equals(pq.read_table(tmp_path / "out/clusters.parquet"))
        assert copy.quality()["tracks"] == len(result.tracks) and "<html" in copy.report().html


def test_a_root_file_gives_the_tracks_of_its_pixels_and_keeps_its_rows(operated: Path, tmp_path: Path) -> None:
    with pytest.warns(itstrack.DataWarning, match="repeated in the next readout frame"):
        alone = reconstruct_pixels(operated, delta_rof=0, artefacts=True)
    alone.write(tmp_path / "alone")
    pixels = pq.read_table(operated / "pixels.parquet").to_pydict()
    owners = pq.read_table(tmp_path / "alone/pixel_clusters.parquet")["cluster"].to_pylist()
    rofs, clusters = [Rof(1, 198 * rof, []) for rof in range(8)], {}
    for owner, rof, chip, row, col in zip(
        owners, *(pixels[name] for name in ("rof", "chip", "row", "col")), strict=True
    ):
        if owner not in clusters:
            rofs[rof].clusters.append(clusters.setdefault(owner, Cluster(chip, [])))
        clusters[owner].pixels.append((row, col))
    file = write_tree(tmp_path / "o2clus_its.root", [branches(rofs)])
    command = ["convert", file, "-o", tmp_path / "run", "--bz", "0.5", "--chips", operated / "chips.csv.gz"]
    folder = Path(run(*command, program="itstrack-root").stdout.strip())

    expected = reconstruct_pixels(operated)
    found = itstrack.reconstruct(folder, backend="cpu", beam=expected.run["settings"]["beam"])
    assert found.run["counts"]["compact_clusters"] == len(clusters)
    assert len(found.tracks) > 50 and found.tracks["pt"].equals(expected.tracks["pt"])
    assert found.quality()["tracks"] == len(found.tracks)
    rows, places = found.tracks["cluster0"].to_numpy(), expected.tracks["cluster0"].to_numpy()
    given, made = pq.read_table(folder / "clusters.parquet"), expected.clusters
    assert made is not None
    for name in ("rof", "chip"):
        assert np.array_equal(given[name].to_numpy()[rows[rows >= 0]], made[name].to_numpy()[places[places >= 0]])
