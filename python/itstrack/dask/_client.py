"""What runs where the user is: handing out the frames, and gathering the summary."""

import os
import uuid
from collections.abc import Iterable, Iterator
from typing import Any, Literal

import pyarrow as pa
from distributed import Client, Future, KilledWorker, as_completed, get_client
from tqdm.auto import tqdm

from .. import _native, _options
from .._options import StrPath
from .._tracker import Tracker, open_device, take_keywords
from . import _worker
from ._worker import Job

_SUMMARY = pa.schema(
    [
        *((name, pa.string()) for name in ("input", "result", "status")),
        *((name, pa.int64()) for name in ("clusters", "rofs", "cut_rofs", "vertices", "tracks")),
        ("milliseconds", pa.float64()),
        ("backend", pa.string()),
        ("device", pa.int32()),
        ("worker", pa.string()),
        ("seconds", pa.float64()),
        ("warnings", pa.list_(pa.string())),
        ("error", pa.string()),
    ]
)


def reconstruct(
    inputs: Iterable[StrPath],
    output: StrPath,
    *,
    client: Client | None = None,
    format: Literal["parquet", "arrow", "csv"] = "parquet",
    overwrite: bool = False,
    progress: bool = True,
    **options: Any,
) -> pa.Table:
    """Reconstructs files on a Dask cluster, into the folders that `itstrack reco INPUT... -o OUTPUT --resume` gives.

    The workers read and write the files themselves, so all must see the same paths. Each keeps one tracker, on one of
    its machine's GPUs. A lost worker's frames are redone, and a frame whose whole result is there is skipped. An input
    that fails stops no other: it is marked in the summary, with one `DataWarning` for all.

    Args:
        inputs: Cluster files or folders, one time frame each.
        output: The folder in which each gets a folder of its name.
        client: By default the current one.
        format: Of the tables.
        overwrite: Whether to replace a result that was made from other clusters or with other settings.
        progress: Whether to show a bar.
        **options: Those of `itstrack.reconstruct`, but for `device`. `vertices` must be a path. `threads` is by default
            the number that each worker has.

    Returns:
        A row for each input, in their order: `input`, `result`, `status` ("done", "skipped" or "failed"), the counts
        `clusters`, `rofs`, `cut_rofs`, `vertices` and `tracks`, the reconstruction's `milliseconds`, `backend` and
        `device`, the `worker` and the `seconds` that it spent, `warnings` and `error`.
    """
    if isinstance(inputs, str | os.PathLike):
        raise TypeError("inputs is one path, but must be a list of them")
    job = plan(format, overwrite, options)
    sources = [os.path.abspath(source) for source in inputs]
    folders = [str(folder) for folder in _native.result_folders(sources, os.path.abspath(output))]
    rows = [{"input": source, "result": folder} for source, folder in zip(sources, folders, strict=True)]
    tally = {"skipped": 0, "failed": 0}
    with tqdm(total=len(rows), unit="frame", disable=not progress) as bar:
        for place, row in _outcomes(client or get_client(), job, list(zip(sources, folders, strict=True))):
            rows[place] |= row
            if row["status"] in tally:
                tally[row["status"]] += 1
                bar.set_postfix(tally, refresh=False)
            bar.update()
    if errors := [row["error"] for row in rows if row["status"] == "failed"]:
        _options.warn([f"{len(errors)} of {len(rows)} inputs failed; the first: {errors[0]}"])
    return pa.Table.from_pylist(rows, _SUMMARY)


def plan(format: str, overwrite: bool, options: dict[str, Any]) -> Job:
    """Checks the options here, so that a wrong one is one error and not a failure of every frame."""
    if "device" in options:
        raise TypeError("device cannot be given: each worker takes one of its machine's devices")
    backend = options.pop("backend", "auto")
    _native.check_choices(backend, format)
    kernels, reading = take_keywords(options, open_device), take_keywords(options, Tracker.reconstruct)
    artefacts = reading.pop("artefacts", False)
    if not isinstance(reading.get("vertices"), str | os.PathLike | None):
        raise TypeError("vertices must be a path, since the workers read it")
    # A worker has another working folder. A detector may also be a preset's name.
    for paths, key in (
        (kernels, "kernels"),
        *((reading, key) for key in ("vertices", "chips", "alignment", "detector")),
    ):
        if paths.get(key) not in (None, "none") and (key != "detector" or os.path.isfile(paths[key])):
            paths[key] = os.path.abspath(paths[key])
    _options.reading(**reading)
    filed, config_key_values = _native.Settings(options.pop("config", None)), options.pop("config_key_values", "")
    settings = _options.changed(filed, options, config_key_values)
    return Job(settings.to_toml(), backend, kernels, reading, artefacts, format, overwrite)


def _outcomes(client: Client, job: Job, tasks: list[tuple[str, str]]) -> Iterator[tuple[int, dict[str, Any]]]:
    """Each task's place and row, as it ends."""
    suspects = []
    for place, outcome in _gather(client, job, dict(enumerate(tasks))):
        if isinstance(outcome, KilledWorker):
            suspects.append(place)
        else:
            yield place, _as_row(outcome, tasks[place][0])
    # Dask blames every task that a dying worker held. Alone, only the one that kills it fails again.
    for suspect in suspects:
        for place, outcome in _gather(client, job, {suspect: tasks[suspect]}):
            yield place, _as_row(outcome, tasks[place][0])


def _gather(client: Client, job: Job, tasks: dict[int, tuple[str, str]]) -> Iterator[tuple[int, Any]]:
    """Each task's place, and its row or its exception. What has not ended when this is left is cancelled."""
    run = uuid.uuid4().hex
    places = {f"itstrack-{run}-{place}": place for place in tasks}
    sources, folders = ([task[part] for task in tasks.values()] for part in (0, 1))
    futures: list[Future[Any]] = client.map(_worker.run, sources, folders, key=list(places), job=job)
    try:
        for future, outcome in as_completed(futures, with_results=True, raise_errors=False):
            # Or Dask would do it again on losing the worker that holds its row.
            future.release()
            yield places[future.key], outcome[1] if isinstance(outcome, tuple) else outcome
    finally:
        for future in futures:
            future.release()


def _as_row(outcome: Any, source: str) -> dict[str, Any]:
    if isinstance(outcome, dict):
        return outcome
    if isinstance(outcome, KilledWorker):
        return {"status": "failed", "error": f"{source}: each worker that took it died; does it need more memory?"}
    return {"status": "failed", "error": f"{source}: {outcome!r}"}
