"""On real clusters of two worker processes, on this machine."""

import os
import shutil
import signal
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from typing import Any

import psutil
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from distributed import Client
from support import reference, run

import itstrack.dask

KNOWN = {"bz": 0.5, "beam": (0.03, -0.02), "progress": False}


def cluster(**keywords: Any) -> Client:
    return Client(n_workers=2, threads_per_worker=1, processes=True, dashboard_address="127.0.0.1:0", **keywords)


@pytest.fixture(scope="module")
def client() -> Iterator[Client]:
    with cluster() as client:
        yield client


@pytest.fixture(scope="module")
def frames(tmp_path_factory: pytest.TempPathFactory) -> list[Path]:
    """20 different time frames."""
    folder = tmp_path_factory.mktemp("frames")
    reference("simulate", "-o", folder / "all", "--rofs", 80)
    table = pq.read_table(folder / "all/clusters.parquet")
    files = [folder / f"frame{nth:02}.parquet" for nth in range(20)]
    for nth, file in enumerate(files):
        pq.write_table(table.filter(table["rof"].to_numpy() // 4 == nth), file)
    return files


@pytest.fixture(scope="module")
def serial(frames: list[Path]) -> Path:
    output = frames[0].parent / "serial"
    reference("reco", *frames, "-o", output, "--bz", 0.5, "--beam", "0.03,-0.02", "--threads", 1)
    return output


def assert_is_serial(summary: pa.Table, frames: list[Path], output: Path, serial: Path) -> None:
    assert summary["input"].to_pylist() == list(map(str, frames))
    for row, frame in zip(summary.to_pylist(), frames, strict=True):
        assert row["result"] == str(output / frame.stem) and row["error"] is None
        assert row["tracks"] == pq.read_metadata(serial / frame.stem / "tracks.parquet").num_rows > 0
        for name in ("tracks.parquet", "vertices.parquet"):
            assert (output / frame.stem / name).read_bytes() == (serial / frame.stem / name).read_bytes()


def test_two_workers_give_the_serial_results_and_a_rerun_skips_them(
    client: Client, frames: list[Path], serial: Path, tmp_path: Path
) -> None:
    def trackers() -> Any:
        return client.run(lambda: id(__import__("itstrack.dask").dask._worker._kept._tracker))

    summary = itstrack.dask.reconstruct(frames, tmp_path, client=client, **KNOWN)
    assert_is_serial(summary, frames, tmp_path, serial)
    assert set(summary["status"].to_pylist()) == {"done"} and len(summary["worker"].unique()) == 2
    opened = trackers()

    shutil.rmtree(tmp_path / "frame03")
    (tmp_path / "frame11/tracks.parquet").write_bytes(b"cut")
    summary = itstrack.dask.reconstruct(frames, tmp_path, client=client, **KNOWN)
    assert_is_serial(summary, frames, tmp_path, serial)
    assert summary["status"].to_pylist() == ["done" if nth in (3, 11) else "skipped" for nth in range(20)]
    assert trackers() == opened


def reader_of(pipe: Path) -> int:
    """Waits until one of the processes that this one started has the pipe open."""
    while True:
        for child in psutil.Process().children():
            with suppress(OSError):
                if any(os.readlink(link) == str(pipe) for link in Path(f"/proc/{child.pid}/fd").iterdir()):
                    return child.pid


def test_the_frames_of_a_worker_that_is_killed_midway_are_redone(
    client: Client, frames: list[Path], serial: Path, tmp_path: Path
) -> None:
    # One input is a pipe at first, which holds its worker in the middle of that frame.
    pipe, output = tmp_path.resolve() / frames[10].name, tmp_path / "out"
    os.mkfifo(pipe)
    inputs = [*frames[:10], pipe, *frames[11:]]
    with ThreadPoolExecutor(1) as pool:
        running = pool.submit(itstrack.dask.reconstruct, inputs, output, client=client, **KNOWN)
        with open(pipe, "wb"):
            victim = reader_of(pipe)
            os.replace(shutil.copy(frames[10], tmp_path / "whole"), pipe)
            os.kill(victim, signal.SIGKILL)
            summary = running.result(300)
    assert_is_serial(summary, inputs, output, serial)
    assert not summary["worker"][10].as_py().endswith(f":{victim}")
    client.wait_for_workers(2, timeout=120)


@pytest.mark.filterwarnings("ignore:1 of 7 inputs failed")
def test_a_frame_that_kills_every_worker_fails_alone(frames: list[Path], tmp_path: Path) -> None:
    pipe = tmp_path.resolve() / "deadly"
    os.mkfifo(pipe)
    with cluster(scheduler_kwargs={"allowed_failures": 0}) as client, ThreadPoolExecutor(1) as pool:
        running = pool.submit(itstrack.dask.reconstruct, [pipe, *frames[:6]], tmp_path, client=client, **KNOWN)
        for _ in range(2):
            with open(pipe, "wb"):
                victim = psutil.Process(reader_of(pipe))
                victim.kill()
                while victim.is_running():
                    time.sleep(0.01)
        summary = running.result(300)
    assert "each worker that took it died" in summary["error"][0].as_py()
    assert summary["error"][1:].null_count == 6


def test_a_bad_input_and_another_result_fail_alone(client: Client, frames: list[Path], tmp_path: Path) -> None:
    itstrack.dask.reconstruct(frames[:1], tmp_path, client=client, mode="sync", **KNOWN)
    with pytest.warns(itstrack.DataWarning, match="2 of 3 inputs failed"):
        summary = itstrack.dask.reconstruct([*frames[:2], tmp_path / "absent.csv"], tmp_path, client=client, **KNOWN)
    other, sound, absent = summary.to_pylist()
    assert "holds another result: the setting mode was" in other["error"] and "No such file" in absent["error"]
    assert (other["status"], sound["status"]) == ("failed", "done")
    summary = itstrack.dask.reconstruct(frames[:2], tmp_path, client=client, overwrite=True, **KNOWN)
    assert summary["status"].to_pylist() == ["done", "skipped"]


def test_wrong_options_are_refused_before_any_work(client: Client, frames: list[Path], tmp_path: Path) -> None:
    for inputs, options, message in [
        (frames, {"mode": "fast"}, "expected one of"),
        (frames, {"backend": "metal"}, "one of auto"),
        (frames, {"detector": "its9"}, "its9"),
        (frames[:1] * 2, {}, "would both be written"),
    ]:
        with pytest.raises(ValueError, match=message):
            itstrack.dask.reconstruct(inputs, tmp_path, client=client, **options)
    assert not list(tmp_path.iterdir())


def test_each_worker_keeps_to_a_device_of_its_own(frames: list[Path], serial: Path, tmp_path: Path) -> None:
    if not any(device.backend == "opencl" for device in itstrack.devices()):
        pytest.skip("needs PoCL")
    with cluster(env={"POCL_DEVICES": "pthread pthread", "TMPDIR": str(tmp_path)}) as client:
        summary = itstrack.dask.reconstruct(frames[:6], tmp_path / "out", client=client, backend="opencl", **KNOWN)
    assert_is_serial(summary, frames[:6], tmp_path / "out", serial)
    pairs = {(row["worker"], row["device"]) for row in summary.to_pylist()}
    assert sorted(device for _, device in pairs) == [0, 1] and len({worker for worker, _ in pairs}) == 2


def test_the_command(client: Client, frames: list[Path], serial: Path, tmp_path: Path) -> None:
    (tmp_path / "list").write_text("".join(f"{frame}\r\n\n" for frame in frames[1:3]))
    output = tmp_path / "out"
    command = [frames[0], "--list", tmp_path / "list", "-o", output, "--bz", 0.5, "--beam", "0.03,-0.02"]
    ended = run(*command, "--scheduler", client.scheduler.address, program="itstrack-dask")
    assert "3/3" in ended.stderr and "3 done, 0 skipped, 0 failed" in ended.stderr
    assert_is_serial(pq.read_table(output / "summary.parquet"), frames[:3], output, serial)

    ended = run(tmp_path / "absent", *command, "--workers", 1, program="itstrack-dask", status=1)
    assert [line.split()[0] for line in ended.stdout.splitlines()] == ["status", "failed", *["skipped"] * 3]
    assert "did you mean" in run(*command, "--workers", 1, "--set", "min_p=1", program="itstrack-dask", status=2).stderr
