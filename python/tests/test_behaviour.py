"""Errors, warnings, threads, signals and the report."""

import html
import json
import multiprocessing
import os
import pickle
import re
import signal
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from support import SCRIPTS, assert_is_stored, reference, run

import itstrack

GOOD = {"rof": [0, 0], "x": [2.3, 3.1], "y": [0.0, 0.0], "z": [0.0, 1.0]}


@pytest.mark.parametrize(
    "change",
    [
        {"x": [23.0, 31.0]},
        {"z": [0.0, np.inf]},
        {"y": [0.0, None]},
        {"rof": [0.0, 0.5]},
        {"layer": [0, 9]},
        {"X": [1, 2]},
    ],
)
def test_a_bad_table_gets_the_message_of_a_bad_file(
    change: dict[str, Any], tracker: itstrack.Tracker, tmp_path: Path
) -> None:
    pq.write_table(pa.table(GOOD | change), tmp_path / "bad")
    printed = reference("reco", tmp_path / "bad", "-o", tmp_path / "out", status=1).stderr.splitlines()[-1]
    with pytest.raises(ValueError) as raised:
        tracker.reconstruct(GOOD | change)
    assert f"error: {raised.value}" == printed.replace(str(tmp_path / "bad"), "clusters")


@pytest.mark.parametrize(
    ("clusters", "keywords", "kind", "message"),
    [
        ("absent.parquet", {}, FileNotFoundError, "absent.parquet"),
        (np.zeros((5, 3)), {}, TypeError, "must be an Arrow table"),
        ({}, {}, ValueError, "no column x"),
        (GOOD | {"z": [0.0]}, {}, ValueError, "column z has 1 values, but rof has 2"),
        (GOOD | {"rof": 0}, {}, ValueError, "column rof must be an array of one dimension"),
        (GOOD | {"x": [2.3, "far"]}, {}, ValueError, "row 1, column x: `far` is not a number"),
        (GOOD, {"detla_rof": 1}, ValueError, "did you mean `delta_rof`"),
        (GOOD, {"bz": float("nan")}, ValueError, "bz is NaN"),
        (GOOD, {"min_pt": object()}, TypeError, "min_pt holds"),
        (GOOD, {"backend": "metal"}, ValueError, "one of auto, cpu"),
        (GOOD, {"backend": "cpu", "device": 3}, RuntimeError, "no usable device 3"),
        (GOOD, {"device": "all"}, TypeError, "device is 'all', but must be one device's number"),
        (GOOD, {"units": "inch"}, ValueError, "one of cm, mm, m"),
        (GOOD, {"detector": "its9"}, ValueError, "its9"),
        (GOOD, {"where": {"rof": []}}, ValueError, "no value for rof"),
    ],
)
def test_errors_are_ordinary_exceptions(
    clusters: Any, keywords: dict[str, Any], kind: type[Exception], message: str
) -> None:
    with pytest.raises(kind, match=re.escape(message)):
        itstrack.reconstruct(clusters, **keywords)


def test_a_misplaced_keyword_is_told_where_it_belongs(tracker: itstrack.Tracker) -> None:
    with pytest.raises(TypeError, match=re.escape("detector is a keyword of Tracker.reconstruct()")):
        itstrack.Tracker(detector="its1")
    with pytest.raises(TypeError, match=re.escape("backend is a keyword of Tracker()")):
        tracker.reconstruct(GOOD, backend="cpu")


def test_a_stream_that_fails_is_an_error_and_not_half_a_frame(clusters: pa.Table, tracker: itstrack.Tracker) -> None:
    def batches() -> Any:
        yield from clusters.to_batches()
        raise KeyError("the source broke")

    with pytest.raises(ValueError, match="the source broke"):
        tracker.reconstruct(pa.RecordBatchReader.from_batches(clusters.schema, batches()))


@pytest.mark.filterwarnings("ignore::itstrack.DataWarning")
def test_no_clusters_give_empty_tables(clusters: pa.Table, tracker: itstrack.Tracker, result: itstrack.Result) -> None:
    empty = tracker.reconstruct(clusters[:0])
    assert empty.tracks.equals(result.tracks[:0]) and empty.vertices.equals(result.vertices[:0])
    assert len(empty.propagate(radius=3)) == len(empty.propagate(point=(0, 0, 0))) == 0
    assert "This result is empty" in empty.report().html


def test_too_little_memory_is_a_memory_error(frame: Path, tracker: itstrack.Tracker, stored: Path) -> None:
    with pytest.raises(MemoryError, match="max_memory"):
        tracker.reconstruct(frame, max_memory=1000)
    assert_is_stored(tracker.reconstruct(frame, max_memory="1G", work_limit=1e6), stored)


def test_readout_frames_that_are_cut_short_are_listed(frame: Path, result: itstrack.Result) -> None:
    with pytest.warns(itstrack.DataWarning):
        cut = itstrack.reconstruct(frame, work_limit=0.001)
    assert result.cut_short == [] and len(cut.tracks) < len(result.tracks)
    assert {each["rof"] for each in cut.cut_short} & set(result.tracks["rof"].to_pylist())


def test_warnings_point_at_the_callers_line(clusters: pa.Table) -> None:
    with pytest.warns(itstrack.DataWarning, match="field") as issued:
        result = itstrack.reconstruct(clusters)
    assert [(str(each.message), each.filename) for each in issued] == [(text, __file__) for text in result.warnings]


def test_an_earlier_result_is_replaced_only_on_request(result: itstrack.Result, tmp_path: Path) -> None:
    result.write(tmp_path)
    with pytest.raises(FileExistsError, match="exists already"):
        result.write(tmp_path, format="csv")
    result.write(tmp_path, format="csv", overwrite=True)
    assert {file.name for file in tmp_path.iterdir()} == {"run.json", "tracks.csv", "vertices.csv"}


def test_threads_may_share_a_tracker(frame: Path, tracker: itstrack.Tracker, stored: Path) -> None:
    with ThreadPoolExecutor(4) as pool:
        results = list(pool.map(lambda mode: tracker.reconstruct(frame, mode=mode), ["async", "sync"] * 4))
    for result in results[::2]:
        assert_is_stored(result, stored)
    assert {result.run["settings"]["mode"] for result in results[1::2]} == {"sync"}


def test_python_runs_during_a_call_and_ctrl_c_ends_it(
    frame: Path, tracker: itstrack.Tracker, stored: Path, tmp_path: Path
) -> None:
    # The call cannot end by itself while the pipe is open, and only Python code can open it or send the signal.
    pipe, has_ended = tmp_path / "pipe", threading.Event()
    os.mkfifo(pipe)

    def interrupt() -> bool:
        with open(pipe, "wb"):
            os.kill(os.getpid(), signal.SIGINT)
            return has_ended.wait(60)

    usual = signal.signal(signal.SIGINT, signal.default_int_handler)
    with ThreadPoolExecutor(1) as pool:
        ended_while_open = pool.submit(interrupt)
        with pytest.raises(KeyboardInterrupt):
            tracker.reconstruct(pipe)
        has_ended.set()
    signal.signal(signal.SIGINT, usual)
    assert ended_while_open.result()
    assert_is_stored(tracker.reconstruct(frame), stored)


@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
def test_a_forked_process_makes_its_own_tracker(
    frame: Path, tracker: itstrack.Tracker, result: itstrack.Result, stored: Path, tmp_path: Path
) -> None:
    def child() -> None:
        with pytest.raises(RuntimeError, match="fork"):
            tracker.reconstruct(frame)
        itstrack.reconstruct(frame, backend="cpu").write(tmp_path / "own")
        result.write(tmp_path / "inherited")

    process = multiprocessing.get_context("fork").Process(target=child, daemon=True)
    process.start()
    process.join(120)
    assert process.exitcode == 0
    for folder in ("own", "inherited"):
        reference("compare", stored, tmp_path / folder)


FORK_AFTER_OPENCL = """
import os, sys, itstrack
tracker = itstrack.Tracker(backend="opencl")
result = tracker.reconstruct(sys.argv[1])
if os.fork() == 0:
    for attempt in (lambda: tracker.reconstruct(sys.argv[1]), lambda: itstrack.Tracker(backend="opencl")):
        try:
            attempt()
        except RuntimeError as error:
            print(error)
    print(itstrack.reconstruct(sys.argv[1]).tracks.equals(result.tracks), flush=True)
    del tracker, result
    os._exit(0)
sys.exit(os.wait()[1])
"""


def test_a_child_that_is_forked_after_opencl_gets_errors_and_the_cpu(frame: Path) -> None:
    if not any(device.backend == "opencl" for device in itstrack.devices()):
        pytest.skip("needs an OpenCL device")
    command = [sys.executable, "-c", FORK_AFTER_OPENCL, frame]
    ended = subprocess.run(command, check=True, capture_output=True, text=True, timeout=600)
    inherited, own, is_same = ended.stdout.splitlines()
    assert "fork" in inherited and "forked" in own and is_same == "True"


@pytest.mark.filterwarnings("ignore::itstrack.DataWarning")
@pytest.mark.parametrize("format", ["parquet", "csv"])
def test_an_unpickled_result_does_what_the_original_does(format: Any, frame: Path, tmp_path: Path) -> None:
    original = itstrack.reconstruct(frame, backend="cpu", where={"rof": [1, 2, 4]}, artefacts=format == "csv")
    copy = pickle.loads(pickle.dumps(pickle.loads(pickle.dumps(original))))
    assert copy.tracks.equals(original.tracks) and copy.vertices.equals(original.vertices) and len(copy.tracks) > 20
    assert (copy.run, copy.warnings, copy.quality()) == (original.run, original.warnings, original.quality())
    assert "efficiency" in copy.quality() and copy.report().html == original.report().html
    for name, result in (("original", original), ("copy", copy)):
        result.write(tmp_path / name, format=format)
    theirs, ours = (
        {file.name: file.read_bytes() for file in (tmp_path / name).iterdir()} for name in ("original", "copy")
    )
    assert ours == theirs


def page_data(page: str) -> Any:
    found = re.search(r'<script type="application/json" id="data">(.*?)</script>', page, re.DOTALL)
    assert found
    return json.loads(found[1])


def test_the_report_and_the_figures_are_the_commands(
    frame: Path, stored: Path, result: itstrack.Result, tmp_path: Path
) -> None:
    assert result.quality() == json.loads(reference("evaluate", frame, stored, "--json").stdout)
    reference("report", frame, stored, "-o", tmp_path / "command.html", "--rofs", "1-2")
    result.report(range(1, 3)).write(tmp_path / "python.html")
    theirs, ours = (page_data((tmp_path / f"{name}.html").read_text()) for name in ("command", "python"))
    assert all(ours[part] == theirs[part] for part in ("headlines", "display", "tables"))


def test_jupyter_gets_the_report_of_a_table_in_memory(clusters: pa.Table, tracker: itstrack.Tracker) -> None:
    result = tracker.reconstruct(clusters)
    shown = re.fullmatch(r'<iframe [^>]*srcdoc="([^"]*)"></iframe>', result._repr_html_())
    assert shown
    headlines = {each["title"]: each["value"] for each in page_data(html.unescape(shown[1]))["headlines"]}
    assert (headlines["Tracks"], headlines["Clusters"]) == (len(result.tracks), len(clusters))


def test_the_wheels_command_has_the_exit_statuses(tmp_path: Path) -> None:
    assert run("--version").stdout == f"itstrack {itstrack.__version__}\n"
    assert "Usage: itstrack reco" in run("reco", status=2).stderr
    assert "No such file" in run("reco", tmp_path / "absent", "-o", tmp_path / "out", status=1).stderr


def test_ctrl_c_ends_the_wheels_command(tmp_path: Path) -> None:
    os.mkfifo(tmp_path / "pipe")
    usual = signal.signal(signal.SIGINT, signal.default_int_handler)
    process = subprocess.Popen([SCRIPTS / "itstrack", "reco", tmp_path / "pipe", "-o", tmp_path / "out"])
    signal.signal(signal.SIGINT, usual)
    with open(tmp_path / "pipe", "wb"):
        process.send_signal(signal.SIGINT)
        assert process.wait(60) == -signal.SIGINT


@pytest.mark.parametrize(("extra", "package"), [("root", "uproot"), ("dask", "distributed")])
def test_a_missing_extra_is_named(extra: str, package: str) -> None:
    code = f"import sys; sys.modules['{package}'] = None; from itstrack._commands import {extra}; sys.exit({extra}())"
    ended = subprocess.run([sys.executable, "-c", code], check=False, capture_output=True, text=True)
    assert ended.returncode == 1
    assert ended.stderr.startswith("error: ") and f"itstrack[{extra}]" in ended.stderr
