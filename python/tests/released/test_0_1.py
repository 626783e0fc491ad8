"""A user of the package at version 0.1, with every public name and keyword. Never change it to make it pass."""

import inspect
import json
import subprocess
import sysconfig
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import uproot
from distributed import Client

import itstrack
import itstrack.dask
import itstrack.root

KNOWN = {"bz": 0.5, "beam": (0.03, -0.02)}
PARAMETERS = ["y", "z", "sin_phi", "tan_lambda", "q_over_pt"]
STATE = ["alpha", "x", *PARAMETERS, *(f"cov_{a}_{b}" for n, b in enumerate(PARAMETERS) for a in PARAMETERS[: n + 1])]


def command(program, *arguments):
    subprocess.run([Path(sysconfig.get_path("scripts")) / program, *map(str, arguments)], check=True)


@pytest.fixture(scope="module")
def frame(tmp_path_factory):
    folder = tmp_path_factory.mktemp("released") / "frame"
    command("itstrack", "simulate", "-o", folder, "--rofs", 4)
    return folder


@pytest.fixture(scope="module")
def result(frame):
    return itstrack.reconstruct(frame, 0.5, "async", "cpu")


def test_a_result_has_its_tables_and_records(result, tmp_path):
    assert isinstance(result, itstrack.Result) and isinstance(itstrack.__version__, str)
    reals = [
        "pt",
        "eta",
        "phi",
        "dca_xy",
        "z",
        "chi2",
        *(f"{end}_{name}" for end in ("inner", "outer") for name in STATE),
    ]
    wholes = ["rof", "charge", "ndf", "vertex", "pass", *(f"cluster{layer}" for layer in range(7))]
    assert all(result.tracks[name].type == pa.float32() for name in reals)
    assert all(pa.types.is_integer(result.tracks[name].type) for name in wholes)
    assert result.tracks["spans_rofs"].type == pa.bool_()
    assert {"rof", "x", "y", "z", "cov_x_x", "cov_z_z", "contributors", "chi2"} <= set(result.vertices.column_names)
    assert result.run["counts"]["tracks"] == len(result.tracks) > 20
    assert result.run["settings"]["bz"] == 0.5 and result.warnings == [] and result.cut_short == []
    assert result.quality()["efficiency"] > 0.9

    result.write(tmp_path / "out")
    assert pq.read_table(tmp_path / "out/tracks.parquet").equals(result.tracks)
    with pytest.raises(FileExistsError):
        result.write(folder=tmp_path / "out")
    result.write(tmp_path / "out", format="csv", overwrite=True)
    assert (tmp_path / "out/vertices.csv").exists()

    report = result.report(rofs=[0, 1])
    report.write(path=tmp_path / "report.html", overwrite=False)
    assert isinstance(report, itstrack.Report) and (tmp_path / "report.html").read_text() == report.html
    assert "<iframe" in report._repr_html_() and "<iframe" in result._repr_html_()


def test_a_tracker_takes_its_keywords(frame, result, tmp_path):
    backend, number, name = device = itstrack.devices(backend="cpu")[0]
    assert device == itstrack.Device(backend=backend, number=number, name=name)
    (tmp_path / "settings.toml").write_text("format_version = 1\nshared_clusters = 0\n")
    tracker = itstrack.Tracker(
        mode="async",
        backend=backend,
        device=number,
        config=tmp_path / "settings.toml",
        config_key_values="ITSCATrackerParam.deltaRof=0",
        kernels=None,
        cache=False,
        specialise=False,
        block_size=None,
        profile=False,
        threads=1,
        max_memory="1G",
        **KNOWN,
    )
    assert tracker.device.backend == "cpu" and tracker.settings["threads"] == 1

    table = pq.read_table(frame / "clusters.parquet")
    arrays = {name: table[name].to_numpy() for name in table.column_names}
    for clusters in (str(frame), frame / "clusters.parquet", table, table.to_pandas(), arrays):
        assert tracker.reconstruct(clusters=clusters).tracks["pt"].equals(result.tracks["pt"])

    foreign = {axis: 10 * arrays[axis] for axis in "xyz"} | {"layer": arrays["layer"] + 1, "shot": arrays["rof"]}
    found = tracker.reconstruct(
        foreign | {"det": np.zeros(len(table), int)},
        detector="its2",
        columns={"rof": "shot", "alpha": None},
        units="mm",
        where={"det": [0, 1]},
        first_layer=1,
        vertices=pa.table({"rof": result.vertices["rof"]} | {a: 10 * result.vertices[a].to_numpy() for a in "xyz"}),
        artefacts=True,
        fit_mass=0.14,
    )
    assert len(found.tracks) > 0.9 * len(result.tracks)


def test_tracks_are_propagated(result):
    moved = result.propagate(radius=1.9)
    assert {*STATE, "global_x", "global_y", "global_z"} <= set(moved.column_names)
    assert np.allclose(np.hypot(moved["global_x"].drop_null(), moved["global_y"].drop_null()), 1.9, atol=1e-4)
    near = itstrack.propagate(tracks=result.tracks.to_pandas(), bz=0.5, point=(0.03, -0.02, 0), start="inner")
    assert np.allclose(np.abs(near["dca_xy"]), np.abs(result.tracks["dca_xy"]), atol=1e-4)
    assert len(result.propagate(point=(0, 0, 0), start="outer")["dca_z"]) == len(result.tracks)


def test_failures_and_warnings_keep_their_classes(frame):
    for kind, clusters, options in [
        (ValueError, frame, {"no_such_setting": 1}),
        (TypeError, frame, {"columns": "rof"}),
        (OSError, frame / "no_such_file.parquet", {}),
        (MemoryError, frame, {"max_memory": 1000}),
        (RuntimeError, frame, {"device": 3}),
    ]:
        with pytest.raises(kind):
            itstrack.reconstruct(clusters, backend="cpu", **options)
    with pytest.warns(itstrack.DataWarning):
        cut = itstrack.reconstruct(frame, backend="cpu", work_limit=0.001).cut_short
    assert {"rof", "stage", "finished_passes"} <= set(cut[0]) and issubclass(itstrack.DataWarning, UserWarning)


def test_root_files_are_written(result, tmp_path):
    itstrack.root.write(result=result, path=tmp_path / "tracks.root", overwrite=False)
    with uproot.open(tmp_path / "tracks.root") as file:
        assert np.array_equal(file["tracks"]["pt"].array(), result.tracks["pt"])
        assert json.loads(file["run"])["counts"]["vertices"] == file["vertices"].num_entries
    files = {"path": "", "matrices": "", "dictionary": "", "entries": [0]}
    inspect.signature(itstrack.root.read_clusters).bind(**files)
    inspect.signature(itstrack.root.convert).bind(**files, output="", bz=0.5, overwrite=True)
    inspect.signature(itstrack.root.read_hits).bind(path="")


def test_dask_shares_frames_out(frame, result, tmp_path):
    with Client(n_workers=1, threads_per_worker=1, processes=False, dashboard_address=None) as client:
        summary = itstrack.dask.reconstruct(
            [frame], tmp_path, client=client, format="parquet", overwrite=False, progress=False, backend="cpu", **KNOWN
        )
    columns = "input result status error warnings clusters rofs vertices tracks cut_rofs backend device milliseconds"
    assert {*columns.split(), "worker", "seconds"} <= set(summary.column_names)
    assert summary["status"].to_pylist() == ["done"] and summary["tracks"].to_pylist() == [len(result.tracks)]
    assert pq.read_table(tmp_path / "frame/tracks.parquet").equals(result.tracks)
