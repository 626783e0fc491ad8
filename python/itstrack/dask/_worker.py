"""What runs on a worker: one time frame, from its files to those of its result."""

import json
import os
import threading
import time
from dataclasses import dataclass
from typing import Any

from distributed import get_worker

from .. import _native, _options
from .._result import Result
from .._tracker import open_device
from ._pinning import own_device


@dataclass(frozen=True)
class Job:
    """What is the same for every frame. The settings travel as text, so that a worker needs no file of them."""

    settings: str
    backend: str
    kernels: dict[str, Any]
    reading: dict[str, Any]
    artefacts: bool
    format: str
    overwrite: bool


class _Kept:
    """A worker's one tracker, which its threads share."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._purpose: object = None
        self._tracker: _native.Tracker | None = None

    def tracker(self, job: Job, settings: _native.Settings) -> _native.Tracker:
        """The tracker, which is opened anew only for another device, other kernels or other threads."""
        with self._lock:
            purpose = (job.backend, job.kernels, settings.threads)
            if self._tracker is None or purpose != self._purpose:
                self._tracker = None
                self._tracker = open_device(settings, job.backend, own_device(job.backend), **job.kernels)
                self._purpose = purpose
            return self._tracker


_kept = _Kept()


def run(source: str, folder: str, job: Job) -> dict[str, Any]:
    """Reconstructs one input, unless its result is there, and gives its row of the summary."""
    start = time.perf_counter()
    try:
        row = _run(job, source, folder)
    except (ValueError, OSError, RuntimeError, MemoryError) as error:
        row = {"status": "failed", "error": _options.describe(error)}
    return row | {"worker": f"{os.uname().nodename}:{os.getpid()}", "seconds": time.perf_counter() - start}


def _run(job: Job, source: str, folder: str) -> dict[str, Any]:
    settings, reading = _native.Settings.from_toml(job.settings), _options.reading(**job.reading)
    if settings.threads == 0:
        settings = _options.changed(settings, {"threads": get_worker().state.nthreads})

    def progress() -> tuple[str, str]:
        return _native.progress(source, folder, settings, reading, job.format, job.artefacts)

    state, detail = progress()
    if state == "done":
        return _row("skipped", json.loads(detail))
    if state == "different" and not job.overwrite:
        raise FileExistsError(f"{folder} holds another result: {detail}; pass --overwrite to replace it")
    extras = {"artefacts": job.artefacts, "tables": False, "keep_clusters": False}
    pending = _kept.tracker(job, settings).submit(source, None, reading, settings, extras)
    pending.wait()
    outcome = pending.take()
    try:
        outcome.write(folder, job.format, job.overwrite or state == "damaged")
    except OSError:
        # A worker that was given up for lost may have finished the frame after all.
        if progress()[0] != "done":
            raise
    redone = [f"{folder} was not whole, and is redone: {detail}"] if state == "damaged" else []
    return _row("done", Result(outcome).run) | {"warnings": redone + outcome.warnings}


def _row(status: str, run: dict[str, Any]) -> dict[str, Any]:
    counts = {name: run["counts"][name] for name in ("clusters", "rofs", "cut_rofs", "vertices", "tracks")}
    device = {"backend": run["backend"], "device": run["device"]["number"]}
    return {"status": status, **counts, **device, "milliseconds": run["milliseconds"], "warnings": run["warnings"]}
