"""Whatever form the clusters and the options come in, the tables are the command's."""

import json
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from support import assert_is_stored, reference, run

import itstrack
from itstrack._tables import as_arrow


def arrays(table: pa.Table) -> dict[str, Any]:
    return {name: table[name].to_numpy() for name in table.column_names}


def untidy_pandas(table: pa.Table) -> pd.DataFrame:
    frame = table.to_pandas().rename(columns={"rof": "Event ID", "x": "X"}).astype({"layer": "category", "y": object})
    frame["notes"] = [1, "two", 3.0, None] * (len(frame) // 4) + [object()] * (len(frame) % 4)
    return frame.set_index("Event ID")


FORMS: dict[str, Callable[[pa.Table], Any]] = {
    "arrow": lambda table: table,
    "chunks": lambda table: pa.concat_tables([table[:7], table[7:7], table[7:]]),
    "reader": lambda table: pa.RecordBatchReader.from_batches(table.schema, iter(table.to_batches(500))),
    "pandas": lambda table: table.to_pandas(),
    "untidy pandas": untidy_pandas,
    "polars": lambda table: pl.DataFrame(table).with_columns(pl.lit("text").cast(pl.Categorical).alias("note")),
    "numpy": arrays,
    "doubles": lambda table: {name: values.astype(float) for name, values in arrays(table).items()},
    "big-endian": lambda table: {name: each.astype(each.dtype.newbyteorder()) for name, each in arrays(table).items()},
    "strided records": lambda table: table.to_pandas().to_records(index=False),
    "lists": lambda table: table.to_pydict(),
}


@pytest.mark.parametrize("form", FORMS)
def test_every_kind_of_table(form: str, clusters: pa.Table, tracker: itstrack.Tracker, stored: Path) -> None:
    assert_is_stored(tracker.reconstruct(FORMS[form](clusters)), stored)


def test_a_folder_brings_its_field_and_beam(result: itstrack.Result, stored: Path) -> None:
    assert_is_stored(result, stored)
    assert result.run["settings"] == json.loads((stored / "run.json").read_text())["settings"]


@pytest.mark.parametrize("mode", ["async", "sync"])
def test_lead_collisions(mode: str, shared: Path, tmp_path: Path) -> None:
    file = shared / "data/pbpb/clusters.parquet"
    reference("reco", file, "-o", tmp_path, "--bz", 0.5, "--mode", mode)
    assert_is_stored(itstrack.reconstruct(pq.read_table(file), bz=0.5, mode=mode, backend="auto"), tmp_path)


@pytest.mark.parametrize(
    ("keywords", "flags"),
    [
        ({"mode": "sync", "bz": -0.5}, "--mode sync --bz -0.5"),
        ({"beam": "auto", "min_pt": np.float64(0.3), "follower": False}, "--beam auto --set min_pt=.3;follower=false"),
        ({"systematic_error_z": np.arange(7) * 1e-3}, "--set systematic_error_z=0,1e-3,2e-3,3e-3,4e-3,5e-3,6e-3"),
        ({"config_key_values": "ITSCATrackerParam.useDiamond=true"}, "--set diamond=true"),
        (
            {"passes": [{"seedings": [{"layers": (3, 4, 5, 6), "min_pt": 0.2}]}]},
            "--set passes=[{seedings=[{layers=[3,4,5,6],min_pt=0.2}]}]",
        ),
        (
            {"columns": {"alpha": None}, "where": {"rof": range(1, 4)}},
            "--columns alpha= --where rof=1 --where rof=2 --where rof=3",
        ),
    ],
)
@pytest.mark.filterwarnings("ignore::itstrack.DataWarning")
def test_keywords_mean_what_flags_do(
    keywords: dict[str, Any], flags: str, frame: Path, result: itstrack.Result, tmp_path: Path
) -> None:
    reference("reco", frame, "-o", tmp_path, *flags.split())
    changed = itstrack.reconstruct(frame, **keywords)
    assert_is_stored(changed, tmp_path)
    assert not changed.tracks.equals(result.tracks)


def test_every_setting_is_a_keyword(frame: Path, result: itstrack.Result, stored: Path) -> None:
    expanded = result.run["settings"]
    assert len(expanded) > 20
    assert_is_stored(itstrack.reconstruct(frame, **expanded), stored)


def test_units_layers_and_vertices_in_memory(
    clusters: pa.Table, result: itstrack.Result, tracker: itstrack.Tracker, tmp_path: Path
) -> None:
    hits, vertices = clusters.to_pandas(), result.vertices.select(["rof", "x", "y", "z"]).to_pandas()
    for table, name in ((hits, "hits"), (vertices, "vertices")):
        table[["x", "y", "z"]] *= 10
        table["layer"] = table.get("layer", 0) + 1
        table.to_parquet(tmp_path / name)
    flags = ["--bz", "0.5", "--beam", "0.03,-0.02", "--units", "mm", "--first-layer", "1", "--vertices"]
    reference("reco", tmp_path / "hits", "-o", tmp_path / "out", *flags, tmp_path / "vertices")
    for given in (vertices, tmp_path / "vertices"):
        assert_is_stored(tracker.reconstruct(hits, units="mm", first_layer=1, vertices=given), tmp_path / "out")


@pytest.mark.filterwarnings("ignore::itstrack.DataWarning")
def test_a_setting_for_one_frame_does_not_stay(frame: Path, tracker: itstrack.Tracker, stored: Path) -> None:
    assert tracker.reconstruct(frame, bz=0).run["settings"]["bz"] == 0
    assert_is_stored(tracker.reconstruct(frame), stored)
    assert tracker.settings["bz"] == 0.5


@pytest.mark.parametrize(("keywords", "flags"), [({}, []), ({"format": "csv"}, ["--format", "csv"])])
def test_write_stores_what_the_command_stores(
    keywords: dict[str, Any], flags: list[str], frame: Path, tmp_path: Path
) -> None:
    reference("reco", frame, "-o", tmp_path / "command", "--artefacts", *flags)
    itstrack.reconstruct(frame, artefacts=True).write(tmp_path / "python", **keywords)
    names = {file.name for file in (tmp_path / "command").iterdir()} - {"run.json"}
    assert len(names) > 2
    for name in names:
        assert (tmp_path / "python" / name).read_bytes() == (tmp_path / "command" / name).read_bytes()


def test_opencl_from_python_and_from_the_wheels_command(frame: Path, stored: Path, tmp_path: Path) -> None:
    if not any(device.backend == "opencl" for device in itstrack.devices()):
        pytest.skip("needs PoCL")
    tracker = itstrack.Tracker(backend="opencl")
    assert tracker.device.backend == "opencl"
    assert_is_stored(tracker.reconstruct(frame), stored)
    run("reco", frame, "-o", tmp_path, "--backend", "opencl")
    run("compare", stored, tmp_path)


@pytest.mark.parametrize("form", ["numpy", "pandas"])
def test_arrays_reach_arrow_without_a_copy(form: str, clusters: pa.Table) -> None:
    given = FORMS[form](clusters)
    viewed = pa.table(as_arrow(given, "clusters"))
    for name in clusters.column_names:
        assert viewed[name].chunk(0).buffers()[1].address == np.asarray(given[name]).ctypes.data
